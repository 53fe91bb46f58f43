package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/crs"
)

// The types here are values of flags, which kong fills through UnmarshalText.

// maxWorkers bounds the blocks that are in memory at once.
const maxWorkers = 1024

type workers int

func (w *workers) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if *w = workers(n); err != nil || n < 0 || n > maxWorkers {
		return fmt.Errorf("%q is not a whole number from 1 to %d, or 0 for all cores", text, maxWorkers)
	}
	return nil
}

func finite(text string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

type positive float64

func (p *positive) UnmarshalText(text []byte) error {
	v, ok := finite(string(text))
	if *p = positive(v); !ok || v <= 0 {
		return fmt.Errorf("%q is not a number above 0", text)
	}
	return nil
}

type factor float64

func (f *factor) UnmarshalText(text []byte) error {
	v, ok := finite(string(text))
	if *f = factor(v); !ok || v == 0 {
		return fmt.Errorf("%q is not a number other than 0", text)
	}
	return nil
}

type pair struct{ x, y float64 }

func (p *pair) UnmarshalText(text []byte) error {
	first, second, _ := strings.Cut(string(text), ",")
	x, okX := finite(first)
	y, okY := finite(second)
	if *p = (pair{x, y}); !okX || !okY {
		return fmt.Errorf("%q is not two numbers with a comma between, as in 2.35,48.86", text)
	}
	return nil
}

type condition struct{ name, value string }

func (c *condition) UnmarshalText(text []byte) error {
	name, value, ok := strings.Cut(string(text), "=")
	if *c = (condition{name, value}); !ok || name == "" {
		return fmt.Errorf("%q is not NAME=VALUE, as in continent=Africa", text)
	}
	return nil
}

type key polyslab.Key

func (k *key) UnmarshalText(text []byte) error {
	column, attribute, named := strings.Cut(string(text), "=")
	if *k = (key{Column: column, Attribute: attribute}); column == "" || named && attribute == "" {
		return fmt.Errorf("%q is not COLUMN or COLUMN=ATTRIBUTE, as in map=level", text)
	}
	return nil
}

type span polyslab.Range

func (s *span) UnmarshalText(text []byte) error {
	column, bounds, _ := strings.Cut(string(text), "=")
	low, high, ok := strings.Cut(bounds, ",")
	if *s = (span{Column: column, Low: low, High: high}); !ok || column == "" || low+high == "" {
		return fmt.Errorf("%q is not COLUMN=LOW,HIGH, as in z=floor,ceiling", text)
	}
	return nil
}

type header int

func (h *header) UnmarshalText(text []byte) error {
	line, err := strconv.Atoi(string(text))
	if *h = header(line); strings.EqualFold(string(text), "none") {
		*h = ingest.NoHeader
	} else if err != nil || line < 1 {
		return fmt.Errorf("%q is neither the number of a line, counted from 1, nor none", text)
	}
	return nil
}

type system string

func (s *system) UnmarshalText(text []byte) error {
	*s = system(text)
	_, err := crs.Parse(string(text))
	return err
}

type pointsSystem string

func (s *pointsSystem) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), crs.Same) {
		*s = crs.Same
		return nil
	}
	return (*system)(s).UnmarshalText(text)
}

type (
	polygonsFormat string
	pointsFormat   string
	outputFormat   string
)

func (f *polygonsFormat) UnmarshalText(text []byte) error { return setFormat(f, text, ingest.Polygons) }
func (f *pointsFormat) UnmarshalText(text []byte) error   { return setFormat(f, text, ingest.Points) }
func (f *outputFormat) UnmarshalText(text []byte) error   { return setFormat(f, text, ingest.Output) }

func setFormat[F ~string](f *F, text []byte, role ingest.Role) error {
	*f = F(text)
	return ingest.CheckFormat("", string(text), role)
}
