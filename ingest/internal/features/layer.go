package features

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
)

// Opener opens a layer of a map file.
type Opener func(format.Input, format.Options) (*Table, error)

// Open opens the layer as a source of points.
func (open Opener) Open(in format.Input, o format.Options) (format.Source, error) {
	t, err := open(in, o)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ReadLayer reads the layer as polygons.
func (open Opener) ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	t, err := open(in, o)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	schema, columns := arrow.NewSchema(t.Fields, nil), make([]int, len(t.Fields))
	for i := range columns {
		columns[i] = i
	}
	type piece struct {
		polygons   *index.Polygons
		attributes arrow.RecordBatch
	}
	pieces, err := Collect(t.Runs, o.Workers, func(run *Run) (p piece, err error) {
		p.polygons = new(index.Polygons)
		p.attributes, err = (&Block{run, t, columns, schema}).decode(p.polygons)
		return p, err
	})
	if err != nil {
		return nil, err
	}
	sets, batches := make([]*index.Polygons, len(pieces)), make([]arrow.RecordBatch, len(pieces))
	for i, p := range pieces {
		sets[i], batches[i] = p.polygons, p.attributes
	}
	layer := &polyslab.Layer{CRS: t.CRS}
	if layer.Polygons, err = Join(sets); err != nil {
		return nil, err
	}
	if t.Notes != nil {
		layer.Notes = t.Notes()
	}
	if len(t.Fields) > 0 {
		whole, err := concatenate(schema, batches, layer.Polygons.Len())
		if err != nil {
			return nil, err
		}
		layer.Attributes = arrow18.ToV15(whole)
	}
	return layer, nil
}

func concatenate(schema *arrow.Schema, batches []arrow.RecordBatch, rows int) (_ arrow.RecordBatch, err error) {
	columns := make([]arrow.Array, schema.NumFields())
	for i, field := range schema.Fields() {
		pieces := []arrow.Array{array.MakeArrayOfNull(memory.DefaultAllocator, field.Type, 0)}
		for _, batch := range batches {
			pieces = append(pieces, batch.Column(i))
		}
		if columns[i], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return nil, fmt.Errorf("attribute %q: %w", field.Name, err)
		}
	}
	return array.NewRecordBatch(schema, columns, int64(rows)), nil
}

// Join returns the polygons of all the sets as one.
func Join(sets []*index.Polygons) (*index.Polygons, error) {
	if len(sets) == 1 {
		return sets[0], nil
	}
	all := new(index.Polygons)
	return all, all.Append(sets...)
}

// Workers returns the number of workers that an option asks for.
func Workers(option int) int { return cmp.Or(max(option, 0), runtime.GOMAXPROCS(0)) }

// Collect calls read on each item, on the workers. It returns the results in
// order, or the error of the first item that has one.
func Collect[Item, Result any](items iter.Seq2[Item, error], workers int, read func(Item) (Result, error)) ([]Result, error) {
	type outcome struct {
		result Result
		err    error
	}
	var (
		outcomes []*outcome
		group    errgroup.Group
		failed   atomic.Bool
	)
	group.SetLimit(Workers(workers))
	for item, err := range items {
		o := &outcome{err: err}
		if outcomes = append(outcomes, o); err != nil || failed.Load() {
			break
		}
		group.Go(func() error {
			defer func() {
				// Package ingest can guard only its own goroutine against a library's panic.
				if cause := recover(); cause != nil {
					o.err = fmt.Errorf("damaged: %v", cause)
				}
				failed.CompareAndSwap(false, o.err != nil)
			}()
			o.result, o.err = read(item)
			return nil
		})
	}
	_ = group.Wait() // the errors are in the outcomes
	results := make([]Result, len(outcomes))
	for i, o := range outcomes {
		if o.err != nil {
			return nil, o.err
		}
		results[i] = o.result
	}
	return results, nil
}

// Choose returns the position of the layer that is wanted, or of the only one.
// There must be at least one.
func Choose(names []string, wanted string) (int, error) {
	if i := slices.Index(names, wanted); i >= 0 {
		return i, nil
	}
	list := fmt.Sprintf("%q", names)
	list = strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`)
	alike := func(name string) bool { return wanted == "" || strings.EqualFold(name, wanted) }
	switch i := slices.IndexFunc(names, alike); {
	case i >= 0 && !slices.ContainsFunc(names[i+1:], alike):
		return i, nil
	case wanted == "":
		return 0, option.Errorf("has %d layers; set %v to one of %s", len(names), option.Name("Layer"), list)
	}
	return 0, option.Errorf("has no layer %q; set %v to one of %s", wanted, option.Name("Layer"), list)
}

// CRS picks from the two ways in which a file may give its coordinate system:
// the authority's code if it is one we know, and otherwise the definition.
func CRS(authority string, code int64, definition string) string {
	if code <= 0 || strings.EqualFold(authority, "none") {
		return definition
	}
	name := fmt.Sprintf("%s:%d", strings.ToUpper(authority), code)
	if _, err := crs.Parse(name); err != nil && definition != "" {
		return definition
	}
	return name
}
