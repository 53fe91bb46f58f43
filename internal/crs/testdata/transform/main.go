// Command transform answers for package crs in the sweep of integration/test_crs.py,
// which has too many systems to start polyslab for each. It reads and writes JSON lines.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/polyslab/polyslab/internal/crs"
)

type question struct {
	From, To  string
	Extent    crs.Extent
	X, Y      []float64
	Spellings []string // of To
}

type answer struct {
	Refusal string
	X, Y    []float64
	Equal   []bool
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var q question
		if err := in.Decode(&q); err != nil {
			log.Fatal(err)
		}
		var a answer
		if alignment, err := crs.Align(crs.Points{Given: q.From}, q.To, q.Extent); err != nil {
			a.Refusal = err.Error()
		} else {
			a.X, a.Y = alignment.Apply(q.X, q.Y, q.X, q.Y, nil)
		}
		for _, spelling := range q.Spellings {
			a.Equal = append(a.Equal, crs.Equal(q.To, spelling))
		}
		if err := out.Encode(a); err != nil {
			log.Fatal(err)
		}
	}
}
