package features

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/ordered"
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
	layer.Attributes, err = t.decodeAll(ctx, o, runs)
	if err = cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	layer.Notes = t.Notes()
	return layer, nil
}

// decoded is a run that has been through a worker.
type decoded struct {
	*Block
	areas      *areas
	attributes []arrow.Array
}

// compact decodes the run. It copies the attributes, which are kept to the end, out of buffers several times their size.
func (d decoded) compact() ([]arrow.Array, error) {
	batch, err := d.decode(d.areas)
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	columns := make([]arrow.Array, batch.NumCols())
	for i := 0; i < len(columns) && err == nil; i++ {
		columns[i], err = array.Concatenate(batch.Columns()[i:i+1], memory.DefaultAllocator)
	}
	return columns, err
}

// decodeAll sends the runs in order, closes the channel, and returns the attributes if there are any.
func (t *Table) decodeAll(ctx context.Context, o format.Options, runs chan<- decoded) (arrow15.Record, error) {
	defer close(runs)
	var columns []int
	for i, field := range t.Fields {
		if o.Attributes == nil || o.Attributes(field.Name) {
			columns = append(columns, i)
		}
	}
	t.request.Columns = append(slices.Clip(columns), len(t.Fields))
	schema := t.schemaOf(columns)
	pieces := make([][]arrow.Array, len(columns))
	rows, missing := 0, 0
	err := ordered.Each(t.Runs, o.Workers, func(run *Run) (d decoded, err error) {
		d.Block, d.areas = &Block{run, t, columns, schema}, spareAreas.Get().(*areas)
		if d.attributes, err = d.compact(); err != nil {
			d.Release()
		}
		return d, err
	}, func(d decoded) error {
		rows += d.Run.Len
		for i, column := range d.attributes {
			pieces[i] = append(pieces[i], column)
			if missing += column.NullN(); missing > table.MaxMissing {
				return table.ErrSparse
			}
		}
		select {
		case runs <- d:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return nil, err
	}
	whole := make([]arrow.Array, len(t.Fields))
	for i, column := range columns {
		empty := array.MakeArrayOfNull(memory.DefaultAllocator, t.Fields[column].Type, 0)
		if whole[column], err = array.Concatenate(append(pieces[i], empty), memory.DefaultAllocator); err != nil {
			return nil, fmt.Errorf("attribute %q: %w", t.Fields[column].Name, err)
		}
		pieces[i] = nil
	}
	return table.Attributes(t.Fields, whole, rows), nil
}

func (t *Table) addPolygons(to *index.Polygons, runs <-chan decoded) error {
	room := Room{Bytes: t.Size, LeastVertex: wkb.VertexSize}
	for d := range runs {
		if err := d.areas.moveTo(to); err != nil {
			return err
		}
		room.Expect(to, d.Run.Size)
		d.Release()
	}
	return nil
}

// Room makes space ahead for the vertices of a file, as growing copies them.
// Space that is never filled takes no memory.
type Room struct {
	Bytes       int64 // that hold the geometries, or 0 if unknown
	LeastVertex int64 // bytes

	read     int64
	reserved int
}

// Expect is told how many more bytes have been added to the polygons. It judges
// the rest by all so far, whenever the space is nearly used up.
func (r *Room) Expect(to *index.Polygons, bytes int64) {
	const spare, most = 1.25, 1 << 12 // times the vertices found, lest a few vouch for a huge file
	found := to.Vertices()
	if r.read += bytes; r.read <= 0 || r.read >= r.Bytes || found <= r.reserved-r.reserved/16 {
		return
	}
	left := r.Bytes - r.read
	expected := min(float64(left)*float64(found)/float64(r.read), most*float64(found))
	if found+int(expected) > r.reserved {
		more := int(min(spare*expected, float64(left/r.LeastVertex)))
		to.Grow(more)
		r.reserved = found + more
	}
}
