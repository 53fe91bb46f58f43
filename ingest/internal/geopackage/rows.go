package geopackage

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// run is the values of some rows, as SQLite gave them.
type run struct {
	values []table.Value
	data   *table.Buffer // their text and blobs
}

// Scan takes the next value.
func (r *run) Scan(value any) error {
	v := table.ValueOf(value)
	if v.Kind() == table.KindText { // it is the driver's only until the next row
		own := r.data.Extend(len(v.Text()))
		copy(own, v.Text())
		v = table.Text(own)
	}
	r.values = append(r.values, v)
	return nil
}

func (l *layer) runs(yield func(*features.Run, error) bool) {
	// The plus hides the declared type, by which the driver would parse times itself.
	columns := l.Columns()
	selected := []string{"NULL"}
	if len(columns) > 0 {
		selected = nil
	}
	for _, column := range columns {
		selected = append(selected, "+"+l.columns[column])
	}
	rows, err := l.db.Query(fmt.Sprintf("SELECT %s FROM %s ORDER BY _rowid_", strings.Join(selected, ", "), l.name))
	if err != nil {
		yield(nil, damaged(err))
		return
	}
	defer rows.Close()
	for first := 0; ; {
		r, n, err := l.fetch(rows, len(selected))
		if err != nil {
			err = fmt.Errorf("feature %d: %w", first+n, err)
		} else if n == 0 || l.checked.Load() {
			err = l.check.Wait()
		}
		if err != nil {
			yield(nil, err)
		}
		if err != nil || n == 0 {
			r.data.Release()
			return
		}
		decode := func(to *features.Rows) error { return r.decode(len(selected), columns, to) }
		share := l.Size / max(l.Count, 1) * int64(n)
		if !yield(&features.Run{First: first, Len: n, Size: share, Decode: decode, Data: r.data}, nil) {
			return
		}
		first += n
	}
}

// fetch returns the next run and its number of rows, which is 0 at the end.
func (l *layer) fetch(rows *sql.Rows, width int) (r *run, n int, err error) {
	const mostValues = 1 << 13
	most := min(l.RunRows(), 1+mostValues/width)
	r = &run{values: make([]table.Value, 0, most*width), data: features.NewBuffer()}
	targets := slices.Repeat([]any{r}, width)
	for ; err == nil && n < most && len(r.data.Data) < features.RunBytes && rows.Next(); n++ {
		err = rows.Scan(targets...)
	}
	return r, n, damaged(cmp.Or(err, rows.Err()))
}

func (r *run) decode(width int, columns []int, to *features.Rows) error {
	for row := range slices.Chunk(r.values, width) {
		for i, column := range columns {
			to.Values[column] = row[i]
		}
		if geometry := &to.Values[len(to.Values)-1]; geometry.Kind() != table.KindNull {
			b := unwrap(geometry.Text())
			if b == nil {
				return to.Failed(errors.New("its geometry is damaged, or not in GeoPackage's standard form"))
			}
			*geometry = table.Text(b)
		}
		to.Next()
	}
	return nil
}

// unwrap returns the WKB in a geometry's value, which follows a header and an optional box, or nil.
func unwrap(b []byte) []byte {
	const headerSize, extended, boxSizes = 8, 1 << 5, "\x00\x20\x30\x30\x40"
	if len(b) > headerSize && string(b[:3]) == "GP\x00" && b[3]&extended == 0 {
		if box := int(b[3] >> 1 & 7); box < len(boxSizes) && len(b) > headerSize+int(boxSizes[box]) {
			return b[headerSize+boxSizes[box]:]
		}
	}
	return nil
}
