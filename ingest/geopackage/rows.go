package geopackage

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/features"
)

// run is some records, one after another.
type run struct {
	data *features.Buffer
	rows []row
}

type row struct {
	id  int64
	end int // of its record
}

func (t *table) runs(yield func(*features.Run, error) bool) {
	tree, chains := pager{pages: t.pages, window: features.NewBuffer()}, pager{pages: t.pages, window: features.NewBuffer()}
	defer tree.window.Release()
	defer chains.window.Release()
	var (
		r     = run{data: features.NewBuffer()}
		first int
		last  int64 = math.MinInt64
		// Records that shared their pages could multiply them without bound.
		unread = t.pages.count * int64(t.pages.size)
	)
	flush := func() bool {
		full := r
		r, first = run{features.NewBuffer(), make([]row, 0, len(r.rows))}, first+len(r.rows)
		decode := func(rows *features.Rows) error { return t.decode(full, rows) }
		return yield(&features.Run{First: first - len(full.rows), Len: len(full.rows), Decode: decode}, nil)
	}
	stopped := io.EOF
	err := tree.leaves(t.root, 0, func(leaf node) error {
		for i := range leaf.cells() {
			start := len(r.data.Data)
			id, err := chains.appendRow(r.data, leaf.cell(i), unread)
			if err != nil {
				return err
			}
			if id <= last && first+len(r.rows) > 0 {
				return errors.New("its table is damaged: the rows are out of order")
			}
			last, unread = id, unread-int64(len(r.data.Data)-start)
			r.rows = append(r.rows, row{id, len(r.data.Data)})
			if (len(r.data.Data) >= features.RunBytes || len(r.rows) == t.RunRows()) && !flush() {
				return stopped
			}
		}
		return nil
	})
	switch {
	case err == nil && len(r.rows) > 0:
		flush()
	case err != nil && err != stopped:
		yield(nil, fmt.Errorf("feature %d: %w", first+len(r.rows), err))
	}
}

func (t *table) decode(r run, rows *features.Rows) error {
	defer r.data.Release()
	start := 0
	for _, row := range r.rows {
		geometry, err := t.decodeRow(row.id, r.data.Data[start:row.end], rows)
		if err != nil {
			return rows.Failed(err)
		}
		rows.Add(geometry)
		start = row.end
	}
	return nil
}

func (t *table) decodeRow(id int64, data []byte, rows *features.Rows) (geometry []byte, err error) {
	r, err := parseRecord(data)
	if err != nil {
		return nil, err
	}
	for i := range t.columns {
		c := &t.columns[i]
		var v attrs.Value
		if len(r.types) > 0 {
			v, err = r.next()
		} else if c.fallback != nil { // the column was added after the row
			v, err = c.fallback(id)
		}
		if c.isID {
			v = attrs.Int(id)
		}
		switch {
		case err != nil:
		case c.field < 0:
			geometry, err = unwrap(v)
		case rows.Columns[c.field] != nil:
			if err = appendValue(rows.Columns[c.field], v); err != nil {
				err = fmt.Errorf("attribute %q: %w", t.Fields[c.field].Name, err)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(r.types) == 0 && len(r.values) > 0 {
		return nil, errPages
	}
	return geometry, nil
}
