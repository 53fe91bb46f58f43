package job

import (
	"cmp"
	"context"
	"slices"

	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/attribute"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/value"
)

// The functions here work out which of the points' columns a job reads.

func (j *Job) names() coords.Names {
	o := j.spec.Options
	return coords.Names{X: o.X, Y: o.Y, Geometry: o.Geometry, LatLon: o.LatLon}
}

func (j *Job) findColumns() (err error) {
	if names := j.names(); names.Geometry+names.LatLon != "" {
		j.Points.Assume(names.Geometry, names.LatLon)
	} else {
		j.Points.Assume(cmp.Or(names.X, "x"), cmp.Or(names.Y, "y"))
	}
	j.columns, err = coords.Find(j.Schema(), j.names())
	return j.inPoints(err)
}

// need readies the points for reading some columns beside the coordinates. If the
// schema came from a sample, every row is looked at when one of them has no value there, or on request.
func (j *Job) need(ctx context.Context, names []string, everyRow bool) error {
	if len(names) == 0 && !everyRow {
		return nil
	}
	missing := slices.ContainsFunc(names, func(name string) bool { return j.kindOf(name) == value.Nothing })
	if err := j.Points.Settle(ctx, everyRow || missing); err != nil {
		return err
	}
	j.Points.Assume(names...)
	return j.findColumns()
}

// has reports a missing column with all that the points have, not only those that are read.
func (j *Job) has(names []string) error {
	for _, name := range names {
		if _, err := coords.Lookup(j.Schema(), name); err != nil {
			return err
		}
	}
	return nil
}

// coordinates asks for what the classifier reads, and no more.
func (j *Job) coordinates() ingest.Request { return j.request(nil, nil) }

// request asks for what the classifier reads, and for more columns: some as numbers, and some
// as the file has them, which wins if a column is both. A column of points is needed whole.
func (j *Job) request(numbers, asWritten []string) ingest.Request {
	for _, key := range j.spec.Options.Match {
		asWritten = append(slices.Clip(asWritten), key.Column)
	}
	for _, span := range j.spec.Options.Between {
		// Where types come from a sample, whole numbers may be followed by fractions.
		if j.kindOf(span.Column) == value.Number && !j.isHuge(span.Low) && !j.isHuge(span.High) {
			numbers = append(slices.Clip(numbers), span.Column)
		} else {
			asWritten = append(slices.Clip(asWritten), span.Column)
		}
	}
	r := ingest.Request{Columns: j.columns.Columns(), Numbers: j.columns.Numbers(), Points: j.columns.Paths, BadRowsNull: j.spec.Options.BadRowsNull}
	r.Whole, r.Notations = r.Numbers == nil || len(asWritten) > 0, len(asWritten) > 0
	settled := slices.Clone(r.Numbers)
	for i, name := range slices.Concat(asWritten, numbers) {
		path, err := coords.Lookup(j.Schema(), name)
		if err != nil || slices.ContainsFunc(settled, func(p []int) bool { return slices.Equal(p, path) }) {
			continue // One that is missing has been reported before.
		}
		if settled = append(settled, path); i >= len(asWritten) {
			r.Numbers = append(slices.Clip(r.Numbers), path)
		}
		if at, found := slices.BinarySearch(r.Columns, path[0]); !found {
			r.Columns = slices.Insert(r.Columns, at, path[0])
		}
	}
	return r
}

// kindOf returns the kind of a column, which is Nothing if there is none.
func (j *Job) kindOf(name string) value.Kind {
	field, err := value.Find(j.Schema(), name)
	if err != nil {
		return value.Nothing
	}
	return value.KindOf(field.Type)
}

// isHuge reports whether an attribute has a bound that an integer might cross by being rounded to a float64.
func (j *Job) isHuge(name string) bool {
	a, err := attribute.Find(j.Layer.Attributes, name)
	if err != nil {
		return false
	}
	bounds := make([]value.Scalar, a.Values.Len())
	a.Column().Read(value.Number, bounds, 0)
	return slices.ContainsFunc(bounds, value.Scalar.Huge)
}

// everything asks for all the columns, to be written.
func (j *Job) everything() ingest.Request {
	request := j.coordinates()
	request.Columns, request.Numbers, request.Whole = nil, j.columns.Numbers(), true
	for column := range j.Points.Schema().NumFields() {
		request.Columns = append(request.Columns, column)
	}
	return request
}
