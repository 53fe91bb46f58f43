package job

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/coords"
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
	request := ingest.Request{
		Columns: j.columns.Columns(), Numbers: numbers, Points: j.columns.Paths,
		Whole: numbers == nil, BadRowsNull: j.spec.Options.BadRowsNull,
	}
	for _, key := range j.spec.Options.Match {
		j.ask(&request, key.Column, false)
	}
	for _, span := range j.spec.Options.Between {
		// Where types come from a sample, whole numbers may be followed by fractions.
		j.ask(&request, span.Column, coords.IsNumber(j.typeOf(span.Column)))
	}
	return request
}

// ask adds a column to a request, as numbers or else as the file has it. One that
// is missing has been reported before.
func (j *Job) ask(request *ingest.Request, name string, asNumber bool) {
	path, err := coords.Lookup(j.Schema(), name)
	if err != nil {
		return
	}
	if at, found := slices.BinarySearch(request.Columns, path[0]); !found {
		request.Columns = slices.Insert(request.Columns, at, path[0])
	}
	if !asNumber {
		request.Whole = true
	} else if !slices.ContainsFunc(request.Numbers, func(p []int) bool { return slices.Equal(p, path) }) {
		request.Numbers = append(slices.Clip(request.Numbers), path)
	}
}

// typeOf returns the type of a column, which is the null type if there is none.
func (j *Job) typeOf(name string) arrow.DataType {
	path, err := coords.Lookup(j.Schema(), name)
	if err != nil {
		return arrow.Null
	}
	t := j.Schema().Field(path[0]).Type
	for _, field := range path[1:] {
		t = coords.Storage(t).(*arrow.StructType).Field(field).Type
	}
	return t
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
