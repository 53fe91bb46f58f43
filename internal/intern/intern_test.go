package intern

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// Keys of every short length, that differ only in their last byte or in trailing zeros.
func TestFindAllAgreesWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	key := func() string {
		return strings.Repeat("a", r.IntN(18)) + []string{"", "b", "\x00", "\x00\x00", strconv.Itoa(r.IntN(3000))}[r.IntN(5)]
	}
	var table Table
	known := map[string]int32{}
	for range 20_000 {
		k := key()
		known[k] = 1 + table.Add(Hash([]byte(k)), []byte(k))
	}
	var text []byte
	offsets, numbers := []int32{0}, make([]int32, 5000)
	for range numbers {
		text = append(text, key()...)
		offsets = append(offsets, int32(len(text)))
	}
	NewFinder(&table).FindAll(offsets, text, numbers)
	for i, number := range numbers {
		if k := string(text[offsets[i]:offsets[i+1]]); number != known[k]-1 {
			t.Fatalf("%q is number %d, want %d", k, number, known[k]-1)
		}
	}
}
