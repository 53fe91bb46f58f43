package serve

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/shapes"
)

// run is the progress through one input, which may take many requests.
type run struct {
	classifier *polyslab.Classifier
	counter    *polyslab.Counter
	rows       int
}

func (s *session) newRun(r request) *run {
	classifier := s.classifier
	if r.Converted {
		classifier = s.converted
	}
	return &run{classifier: classifier.WithColumns(r.X, r.Y, r.Geometry)}
}

// names returns the coordinate columns that a request asks for, as WithColumns takes them.
func (s *session) names(r request) coords.Names {
	if r.X+r.Y+r.Geometry == "" {
		return coords.Names{LatLon: s.Spec.Options.LatLon}
	}
	return coords.Names{X: r.X, Y: r.Y, Geometry: r.Geometry}
}

func (s *session) find(r request) (h header, err error) {
	err = s.withStream(func(points stream) error {
		columns, err := coords.Find(points.schema, s.names(r))
		if err != nil {
			return err
		}
		h.Paths, h.Convert = columns.Paths, s.conversionOf(r, points.schema, columns)
		others := s.Spec.Options.Columns()
		if r.Count != nil {
			numbers, keys := r.Count.Columns(points.schema)
			others = slices.Concat(others, numbers, keys)
		}
		for _, name := range others {
			path, err := coords.Lookup(points.schema, name)
			if err != nil {
				return err
			}
			h.Paths = append(h.Paths, path)
		}
		return nil
	})
	return h, err
}

func (s *session) describe(r request) error {
	return s.withStream(func(points stream) error {
		results, err := s.newRun(r).classifier.ResultSchema(points.schema)
		if err != nil {
			return err
		}
		return ipc.NewWriter(&s.body, ipc.WithSchema(arrow18.SchemaFromV15(results))).Close()
	})
}

// advance takes a run through one request, and checks it after the last.
func (s *session) advance(ctx context.Context, r request, step func(context.Context, request, *run, stream) error) (header, error) {
	run, known := s.runs[r.Run]
	if !known {
		run = s.newRun(r)
	}
	delete(s.runs, r.Run)
	err := s.withStream(func(points stream) error {
		if r.Resumes && !known {
			return errors.New("the process that had the earlier points has ended; try again")
		}
		if err := run.classifier.Expect(ctx, r.Expect); err != nil {
			return err
		}
		return step(ctx, r, run, points)
	})
	if err != nil {
		return header{}, err
	} else if !r.Last {
		s.runs[r.Run] = run
		return header{}, nil
	}
	notes := run.classifier.Notes()
	if run.counter != nil {
		notes = append(notes, job.Discards(run.counter)...)
	}
	return s.noting(notes), run.classifier.Check()
}

func (s *session) classify(ctx context.Context, _ request, run *run, points stream) error {
	schema, err := run.classifier.ResultSchema(points.schema)
	if err != nil {
		return err
	}
	if !s.Spec.Options.Explode {
		return s.transform(run, points, schema, func(batch arrow15.Record) (arrow15.Record, error) {
			return run.classifier.Results(ctx, batch)
		})
	}
	schema = arrow15.NewSchema(append(schema.Fields(), arrow15.Field{Name: "row", Type: arrow15.PrimitiveTypes.Int32}), nil)
	first := run.rows
	return s.transform(run, points, schema, func(batch arrow15.Record) (arrow15.Record, error) {
		results, rows, err := run.classifier.ResultsWithRows(ctx, batch)
		if err != nil {
			return nil, err
		}
		defer results.Release()
		column := array15.NewInt32Builder(memory.DefaultAllocator)
		column.Reserve(len(rows))
		for _, row := range rows {
			column.UnsafeAppend(row + int32(run.rows-first))
		}
		return array15.NewRecord(schema, append(slices.Clip(results.Columns()), column.NewArray()), results.NumRows()), nil
	})
}

func (s *session) contains(ctx context.Context, _ request, run *run, points stream) error {
	schema := arrow15.NewSchema([]arrow15.Field{{Name: "inside", Type: arrow15.FixedWidthTypes.Boolean, Nullable: true}}, nil)
	return s.transform(run, points, schema, func(batch arrow15.Record) (arrow15.Record, error) {
		inside, err := run.classifier.Classify(ctx, batch)
		if err != nil {
			return nil, err
		}
		defer inside.Release()
		return array15.NewRecord(schema, []arrow15.Array{inside}, batch.NumRows()), nil
	})
}

func (s *session) count(ctx context.Context, r request, run *run, points stream) (err error) {
	if run.counter == nil {
		if run.counter, err = run.classifier.NewCounter(r.Count.CountOptions); err != nil {
			return err
		}
	}
	if err = run.each(points, func(batch arrow15.Record) error { return run.counter.Add(ctx, batch) }); err != nil || !r.Last {
		return err
	}
	result, err := run.counter.Result()
	if err != nil {
		return err
	}
	defer result.Release()
	counts := arrow18.FromV15(result)
	defer counts.Release()
	target, err := ingest.NewTarget(job.Stdout, ingest.Options{Format: "arrows"}, nil)
	if err != nil {
		return err
	}
	if !r.Count.Shapes {
		return target.WriteRows(&s.body, counts.Schema(), counts)
	}
	indexed, err := run.classifier.Layer(points.schema)
	if err != nil {
		return err
	}
	layer := *indexed
	if layer.Polygons, err = shapes.Trim(layer.Polygons); err != nil {
		return err
	}
	return target.WriteShapes(&s.body, &layer, counts)
}

// file does what the command would with a file or folder of points.
func (s *session) file(ctx context.Context, r request) (header, error) {
	spec, names := s.Spec, s.names(r)
	spec.Polygons.Loaded, spec.Points, spec.Output = s.layer, []string{r.Points}, job.Output{Path: r.Output, Format: "arrows"}
	spec.Options.X, spec.Options.Y, spec.Options.Geometry, spec.Options.LatLon = names.X, names.Y, names.Geometry, names.LatLon
	j, err := job.Open(spec)
	if err != nil {
		return header{}, err
	}
	defer j.Close()
	if r.Count != nil {
		err = j.Count(ctx, r.Count.CountOptions, r.Count.Shapes)
	} else {
		err = j.Classify(ctx, false)
	}
	return s.noting(j.Notes()), err
}
