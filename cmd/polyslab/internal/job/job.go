// Package job runs a classifier over files: the one loop that reads blocks of
// points, works on them in parallel and writes them in order, and the output
// that appears only when it is complete.
//
// It may import polyslab, ingest, ingest/arrow18, the packages of internal and Arrow.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/ordered"
	"github.com/polyslab/polyslab/internal/stage"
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
	target  *ingest.Target
	guarded bool // spreadsheets open the target, so added text must not look like a formula
	guard   formulaGuard
	kept    atomic.Int64
	notes   []error
}

// Open reads the polygons while it opens the points. The caller closes the job.
func Open(spec Spec) (_ *Job, err error) {
	workers := ordered.Workers(spec.Options.Workers)
	spec.Options.Workers, spec.Read.Workers, spec.Polygons.Read.Workers = workers, workers, workers
	j := &Job{spec: spec}

	// A mistake in the points is told at once, without waiting for a large map.
	layer := sync.OnceValues(j.spec.Polygons.ReadLayer)
	go layer()
	if j.Points, err = ingest.OpenPoints(spec.Points, spec.Read, spec.Output.Path); err != nil {
		return nil, err
	}
	if err := j.prepare(layer); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Job) prepare(layer func() (*polyslab.Layer, error)) (err error) {
	if err := cmp.Or(j.findColumns(), j.chooseTarget()); err != nil {
		return err
	}
	if err := j.need(context.Background(), j.spec.Options.Columns(), false); err != nil {
		return err
	}
	if j.Layer, err = layer(); err != nil {
		return err
	}
	collectSoonerFor(j.Layer.Polygons.Vertices())
	if err := j.spareInputs(); err != nil { // before a survey of the points, which may be long
		return err
	}
	j.spec.Options.Dictionary = j.suitsDictionaries()
	if err := j.has(j.spec.Options.Columns()); err != nil {
		return j.inPoints(err)
	}
	j.Classifier, j.Layer, err = j.spec.Polygons.Index(j.Layer, j.spec.Options, j.Schema())
	if j.Classifier != nil { // and so what is wrong lies in the points
		return j.inPoints(err)
	}
	return err
}

// Close closes the points.
func (j *Job) Close() {
	j.Points.Close() // only read from, so nothing can be lost
}

// Guarded returns the number of texts that were given a leading apostrophe.
func (j *Job) Guarded() int64 { return j.guard.inNames + j.guard.inValues.Load() }

// Notes returns what is worth telling of a run that has succeeded.
func (j *Job) Notes() (notes []error) {
	for _, note := range j.Points.Notes() {
		notes = append(notes, errors.New(note))
	}
	for _, note := range append(j.Classifier.Notes(), j.notes...) {
		notes = append(notes, j.inPoints(note))
	}
	return notes
}

// Kept returns the number of rows that Filter has kept.
func (j *Job) Kept() int64 { return j.kept.Load() }

// Coordinates returns the columns that hold the points, and their system if that is known.
func (j *Job) Coordinates() (*coords.Columns, string) {
	known, _ := j.pointsCRS()
	return j.columns, known
}

// pointsCRS returns the system of the points' numbers as their file has them, or
// else the one that is assumed for a geometry without an SRID. Either may be "".
func (j *Job) pointsCRS() (known, assumed string) {
	o := j.spec.Options
	if (stage.Move{Scale: o.Scale, FlipY: o.FlipY, Offset: o.Offset}).Changes() {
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

// inPoints names the points in an error that names no file.
func (j *Job) inPoints(err error) error {
	if _, named := errors.AsType[*ingest.FileError](err); err == nil || named {
		return err
	}
	return fmt.Errorf("%s: %w", j.Points.Name(), err)
}

// Inputs lists the files that the job reads.
func (j *Job) Inputs() []string { return append(j.spec.Polygons.Paths(), j.Points.Paths()...) }
