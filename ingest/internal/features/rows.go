package features

import (
	"fmt"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/wkb"
)

// Rows receives the features of a run. Each is given its Values and its
// geometry, and then ended with Next. What it is not given is null.
//
// A geometry is the last of the Values, as WKB, or else comes in WKB's order by
// Start, Point and Vertices. Text and vertices must last as long as the run's
// Data, since they are copied only once.
type Rows struct {
	// Values has the current feature's attributes, and then its geometry.
	Values []table.Value

	first, row int
	columns    []*table.Column // one for each of Values; nil if it is not wanted
	waiting    []table.Value   // of the rows that are not yet in the columns, with Values last
	err        error
	failed     int // the row of err

	areas *areas // nil unless a layer is being read
	wkb   []byte // nil unless the geometry's column is wanted
	start int    // of the current feature in wkb
}

// newRows returns Rows that gather so few values that they stay in the
// first-level cache until each column takes its own, in one short loop.
func newRows(first int, columns []*table.Column, areas *areas) *Rows {
	const values, leastRows = 512, 8
	n := len(columns)
	r := &Rows{first: first, columns: columns, areas: areas, waiting: make([]table.Value, n, n*max(values/n, leastRows))}
	if r.Values = r.waiting; columns[n-1] != nil {
		r.wkb = make([]byte, 0, cap(r.waiting)/n*wkb.PointSize)
	}
	return r
}

// Wants reports whether an attribute is wanted. The values of others are ignored.
func (r *Rows) Wants(attribute int) bool { return r.columns[attribute] != nil }

// WantsAny reports whether any attribute is wanted.
func (r *Rows) WantsAny() bool {
	return slices.ContainsFunc(r.columns[:len(r.columns)-1], func(c *table.Column) bool { return c != nil })
}

// Point gives a point, with whichever of z and m is not NaN.
func (r *Rows) Point(x, y, z, m float64) {
	if r.areas != nil {
		r.areas.point(x, y)
	} else if r.wkb != nil {
		r.wkb = wkb.AppendPointZM(r.wkb, x, y, z, m)
	}
}

// Start starts a geometry of n rings or members, or a line, which has one run of vertices.
func (r *Rows) Start(kind wkb.Type, n int) {
	if r.areas != nil {
		r.areas.start(kind)
	} else if r.wkb != nil {
		if r.wkb = wkb.AppendType(r.wkb, kind); kind != wkb.TypeLineString {
			r.wkb = wkb.AppendCount(r.wkb, n)
		}
	}
}

// Vertices gives a ring or a line as pairs of little-endian numbers.
func (r *Rows) Vertices(xy []byte) {
	if r.areas != nil {
		r.areas.vertices(xy)
	} else if r.wkb != nil {
		r.wkb = append(wkb.AppendCount(r.wkb, len(xy)/wkb.VertexSize), xy...)
	}
}

// Next ends a feature.
func (r *Rows) Next() {
	n := len(r.Values)
	if r.areas != nil {
		if err := r.areas.end(r.Values[n-1].Text()); err != nil {
			r.fail(r.row, err)
		}
	} else if len(r.wkb) > r.start {
		r.Values[n-1], r.start = table.Text(r.wkb[r.start:]), len(r.wkb)
	}
	if r.row++; len(r.waiting) == cap(r.waiting) {
		r.flush(r.waiting)
	}
	at := len(r.waiting)
	r.waiting = r.waiting[:at+n]
	r.Values = r.waiting[at:]
}

// flush moves the values of the last rows to the columns.
func (r *Rows) flush(values []table.Value) {
	n := len(r.columns)
	first := r.row - len(values)/n
	for i, c := range r.columns {
		if c == nil || len(values) == 0 || r.err != nil && r.failed < first {
			continue
		}
		if row, err := c.Add(table.Cells{Values: values[i:], Stride: n, First: first}); err != nil {
			r.fail(row, fmt.Errorf("attribute %q: %w", c.Name, err))
		}
	}
	clear(values)
	r.waiting, r.wkb, r.start = r.waiting[:0], r.wkb[:0], 0
}

// finish completes the columns of the features that have been ended.
func (r *Rows) finish() error {
	r.flush(r.waiting[:len(r.waiting)-len(r.Values)])
	return r.err
}

// Failed ends the run with an error in the current feature, unless an earlier one has had one.
func (r *Rows) Failed(err error) error {
	r.fail(r.row, err)
	return r.finish()
}

// fail keeps the error of the first row that has one.
func (r *Rows) fail(row int, err error) {
	if r.err == nil || row < r.failed {
		r.failed, r.err = row, fmt.Errorf("feature %d: %w", r.first+row, err)
	}
}
