// Package job runs a classifier over files: the one loop that reads blocks of
// points, works on them in parallel and writes them in order, and the output
// that appears only when it is complete.
//
// It may import polyslab, ingest, ingest/internal/format, ingest/arrow18,
// internal/{coords,crs,geometa,option}, errgroup and Arrow.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crs"
)

// Spec says what a job reads and how it classifies.
type Spec struct {
	Polygons Polygons
	Points   []string       // files and folders, or ingest.Stdin
	Read     ingest.Options // for the points
	Options  polyslab.Options
	Output   Output // for Classify, Filter and Count

	// Progress, if set, is told after each block how many rows are done, and an
	// estimate of how many there are, or 0.
	Progress func(done, total int64)
}

// Job is a classifier and the points that wait for it. They are read once, by
// one of Classify, Filter, Count and Each.
type Job struct {
	Layer      *polyslab.Layer
	Classifier *polyslab.Classifier
	Points     *ingest.Table

	spec    Spec
	columns *coords.Columns
	guard   formulaGuard
}

// Open reads the polygons while it opens the points. The caller closes the job.
func Open(spec Spec) (*Job, error) {
	workers := cmp.Or(spec.Options.Workers, runtime.GOMAXPROCS(0))
	spec.Options.Workers = workers
	spec.Read.Workers, spec.Polygons.Read.Workers, spec.Output.workers = workers, workers, workers
	j := &Job{spec: spec}

	// A mistake in the points is told at once, without waiting for a large map.
	layer := sync.OnceValues(j.spec.Polygons.ReadLayer)
	go layer()
	var err error
	if j.Points, err = ingest.OpenPoints(spec.Points, spec.Read, spec.Output.Path); err != nil {
		return nil, err
	}
	if err = j.findColumns(); err == nil {
		j.Layer, err = layer()
	}
	if err == nil {
		j.spec.Options.Dictionary = j.suitsDictionaries()
		j.Classifier, err = polyslab.New(j.Layer, j.spec.Options)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// Close closes the points.
func (j *Job) Close() {
	j.Points.Close() // only read from, so nothing can be lost
}

// Guarded returns the number of texts that were given a leading apostrophe.
func (j *Job) Guarded() int64 { return j.guard.inNames + j.guard.inValues.Load() }

func (j *Job) names() coords.Names {
	o := j.spec.Options
	return coords.Names{X: o.X, Y: o.Y, Geometry: o.Geometry}
}

func (j *Job) findColumns() (err error) {
	if names := j.names(); names.Geometry != "" {
		j.Points.Assume(names.Geometry)
	} else {
		j.Points.Assume(cmp.Or(names.X, "x"), cmp.Or(names.Y, "y"))
	}
	j.columns, err = coords.Find(arrow18.SchemaToV15(j.Points.Schema()), j.names())
	return j.inPoints(err)
}

// survey settles the points' schema from every row, and finds the coordinates in it.
func (j *Job) survey(ctx context.Context) error {
	if err := j.Points.Survey(ctx); err != nil {
		return err
	}
	return j.findColumns()
}

// pointsCRS returns the system of the points' numbers as their file has them, or
// else the one that is assumed for a geometry without an SRID. Either may be "".
func (j *Job) pointsCRS() (known, assumed string) {
	o := j.spec.Options
	if cmp.Or(o.Scale, 1) != 1 || o.FlipY || o.Offset != [2]float64{} {
		return "", "" // the run knows only what they are once moved
	}
	points := crs.Points{Given: o.PointsCRS, Declared: j.columns.CRS}
	if names := j.columns.Names; len(names) == 2 {
		points.X, points.Y = names[0], names[1]
	} else if o.PointsCRS == "" {
		return points.TakenAs(""), j.Layer.CRS
	}
	return points.TakenAs(j.Layer.CRS), ""
}

// coordinates asks for the points' coordinates alone. A column of points is needed whole.
func (j *Job) coordinates() ingest.Request {
	numbers := j.columns.Numbers()
	return ingest.Request{Columns: j.columns.Columns(), Numbers: numbers, Points: j.columns.Paths, Whole: numbers == nil}
}

// inPoints names the points in an error that names no file.
func (j *Job) inPoints(err error) error {
	if _, named := errors.AsType[*ingest.FileError](err); err == nil || named {
		return err
	}
	return fmt.Errorf("%s: %w", j.Points.Name(), err)
}

// Inputs lists the files that the job reads.
func (j *Job) Inputs() []string { return append(j.spec.Polygons.Paths(), j.Points.Paths()...) }
