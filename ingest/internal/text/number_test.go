package text

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func padded(s string) []byte { return slices.Grow([]byte(s+"\n"), Padding) }

// checkDecimal compares whatever Decimal accepts with strconv, and reports whether it took all of s.
func checkDecimal(t *testing.T, s string) bool {
	got, end, ok := Decimal(padded(s), 0, '.')
	if !ok {
		return false
	}
	if want, err := strconv.ParseFloat(s[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("Decimal(%q) = %x, strconv gives %x, %v", s[:end], got, want, err)
	}
	return end == len(s)
}

func TestDecimalAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300_000 {
		digits := make([]byte, 1+random.IntN(maxDigits))
		for i := range digits {
			digits[i] = "01234567890099"[random.IntN(14)]
		}
		s := "-"[:random.IntN(2)] + string(slices.Insert(digits, random.IntN(len(digits)+1), '.'))
		if !checkDecimal(t, s) {
			t.Fatalf("Decimal refused %q", s)
		}
	}
}

func TestDecimalRoundsAtAndBesideTies(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30_000 {
		// An odd 54-bit number times a power of two lies halfway between two floats.
		tie := new(big.Float).SetUint64(1<<53 | random.Uint64()>>11 | 1)
		tie.SetMantExp(tie, 9-random.IntN(63))
		whole := len(tie.Text('f', 0))
		s := []byte(tie.Text('f', max(maxDigits-whole, 0)))
		for last := byte('0'); last <= '9'; last++ {
			if s[len(s)-1] = last; !checkDecimal(t, string(s)) {
				t.Fatalf("Decimal refused %q", s)
			}
		}
	}
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"-73.98", "0", "-0.0", ".5", "5.", ".", "-", "9007199254740993", "18446744073709551616", "1.5e3", "1.\xb5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) { checkDecimal(t, s) })
}

func BenchmarkDecimal(b *testing.B) {
	data := padded("-73.98765432101234")
	for b.Loop() {
		Decimal(data, 0, '.')
	}
}
