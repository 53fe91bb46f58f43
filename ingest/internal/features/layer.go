package features

import (
	"cmp"
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/parallel"
	"github.com/polyslab/polyslab/internal/wkb"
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
	// Copying the vertices takes as long as all the rest, so it has a goroutine of its own.
	layer, runs := &polyslab.Layer{Polygons: new(index.Polygons), CRS: t.CRS}, make(chan decoded, 1)
	group, ctx := errgroup.WithContext(context.Background())
	group.Go(func() error { return t.addPolygons(layer.Polygons, runs) })
	layer.Attributes, err = t.decodeAll(ctx, o.Workers, runs)
	if err = cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	if t.Notes != nil {
		layer.Notes = t.Notes()
	}
	return layer, nil
}

// decoded is a run that has been through a worker.
type decoded struct {
	*Block
	areas      *areas
	attributes arrow.RecordBatch
}

// decodeAll sends the runs in order, closes the channel, and returns the attributes if there are any.
func (t *Table) decodeAll(ctx context.Context, workers int, runs chan<- decoded) (arrow15.Record, error) {
	defer close(runs)
	schema := arrow.NewSchema(t.Fields, nil)
	columns := format.Everything(schema).Columns
	var batches []arrow.RecordBatch
	rows, missing := 0, 0
	err := parallel.InOrder(t.Runs, workers, func(run *Run) (d decoded, err error) {
		d.Block, d.areas = &Block{run, t, columns, schema}, spareAreas.Get().(*areas)
		if d.attributes, err = d.decode(d.areas); err != nil {
			d.Release()
		}
		return d, err
	}, func(d decoded) error {
		batches, rows = append(batches, d.attributes), rows+d.Run.Len
		for _, column := range d.attributes.Columns() {
			if missing += column.NullN(); missing > attrs.MaxMissing {
				return attrs.ErrSparse
			}
		}
		select {
		case runs <- d:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	return concatenate(schema, batches, rows)
}

func (t *Table) addPolygons(to *index.Polygons, runs <-chan decoded) error {
	for d := range runs {
		if err := d.areas.moveTo(to); err != nil {
			return err
		}
		if d.Run.First == 0 && int64(d.Run.Len) != t.Count {
			to.Grow(t.vertices(to.Vertices(), d.Run.Size))
		}
		d.Release()
	}
	return nil
}

// vertices estimates how many there are, from how many the first bytes gave.
func (t *Table) vertices(found int, bytes int64) int {
	const spare, mostAtOnce = 1.25, 1 << 24 // the cap is for a large file's small layer
	return int(min(float64(t.Size)*min(spare*float64(found)/float64(bytes), 1.0/wkb.VertexSize), mostAtOnce))
}

func concatenate(schema *arrow.Schema, batches []arrow.RecordBatch, rows int) (_ arrow15.Record, err error) {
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
	return arrow18.ToV15(array.NewRecordBatch(schema, columns, int64(rows))), nil
}
