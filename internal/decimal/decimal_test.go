package decimal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

var number = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

func agreeWithStrconv(t *testing.T, text string) {
	prefix := number.FindString(text)
	want, _ := strconv.ParseFloat(prefix, 64)
	if got, n := Parse([]byte(text)); n != len(prefix) || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("Parse(%q) = %v, %d; want %v, %d", text, got, n, want, len(prefix))
	}
}

func TestParseAgreesWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		digits := fmt.Sprint(r.Uint64() >> r.IntN(16))
		point := r.IntN(len(digits) + 1)
		agreeWithStrconv(t, digits[:point]+"."+digits[point:])
		agreeWithStrconv(t, fmt.Sprint(r.NormFloat64()*100, ","))
		agreeWithStrconv(t, fmt.Sprint("-", digits[:point], ".", digits[point:], r.Uint32()))
		agreeWithStrconv(t, digits)
		// Halfway between two floats, and just to either side.
		for _, fraction := range []string{".5", ".499", ".501", ".5000000000000", ".49999999999999", ".50000000000001"} {
			agreeWithStrconv(t, fmt.Sprint(1<<52+r.Uint64N(1<<52), fraction))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "-", ".", "-0", "+.5]", "1.", "1e", "1e+", "2E-3x", "1e999", "9999999999999999999", "0.00000000000000000001", "9999999999999999999.9", ".99999999999999999999", "0x10", "1_0"} {
		f.Add(seed)
	}
	f.Fuzz(agreeWithStrconv)
}
