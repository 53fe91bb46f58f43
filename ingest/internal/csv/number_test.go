package csv

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

func TestNumbersAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var numbers []string
	for range 20_000 {
		// An odd 54-bit number times a power of two lies halfway between two floats.
		tie := new(big.Float).SetUint64(1<<53 | random.Uint64()>>11 | 1)
		tie.SetMantExp(tie, 9-random.IntN(63))
		numbers = append(numbers, "-"[:random.IntN(2)]+tie.Text("ffffe"[random.IntN(5)], random.IntN(40)))
	}
	content := "x;y\n0.5;" + strings.Join(numbers, "\n0.5;")
	for _, mark := range []string{".", ","} {
		s, request, err := points(strings.ReplaceAll(content, ".", mark), format.Options{})
		if err != nil {
			t.Fatal(err)
		}
		rows, err := formattest.Values(s, request)
		if err != nil || len(rows) != len(numbers) {
			t.Fatalf("%d rows, %v", len(rows), err)
		}
		for i, number := range numbers {
			if want, _ := strconv.ParseFloat(number, 64); rows[i][1] != strconv.FormatFloat(want, 'g', -1, 64) {
				t.Fatalf("%s with the mark %q: got %s, want %v", number, mark, rows[i][1], want)
			}
		}
	}
}
