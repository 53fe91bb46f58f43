package job

import (
	"cmp"
	"context"
	"slices"

	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/coords"
)

// The functions here work out which of the points' columns a job reads.

func (j *Job) names() coords.Names {
	o := j.spec.Options
	return coords.Names{X: o.X, Y: o.Y, Geometry: o.Geometry}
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
// schema came from a sample, every row is looked at when one of them is missing, or on request.
func (j *Job) need(ctx context.Context, names []string, everyRow bool) error {
	if len(names) == 0 && !everyRow {
		return nil
	}
	schema := j.Schema()
	missing := slices.ContainsFunc(names, func(name string) bool {
		_, err := coords.Lookup(schema, name)
		return err != nil
	})
	if err := j.Points.Settle(ctx, everyRow || missing); err != nil {
		return err
	}
	j.Points.Assume(names...)
	return j.findColumns()
}

// coordinates asks for what the classifier reads, and no more. A column of points is needed whole.
func (j *Job) coordinates() ingest.Request {
	numbers := j.columns.Numbers()
	return ingest.Request{
		Columns: j.columns.Columns(), Numbers: numbers, Points: j.columns.Paths,
		Whole: numbers == nil, BadRowsNull: j.spec.Options.BadRowsNull,
	}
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
