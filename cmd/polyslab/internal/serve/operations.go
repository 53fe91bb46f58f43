package serve

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/internal/coords"
)

// run is the progress through one input, which may take many requests.
type run struct {
	classifier *polyslab.Classifier
	rows       int
}

func (s *session) newRun(r request) *run {
	return &run{classifier: s.classifier.WithColumns(r.X, r.Y, r.Geometry)}
}

func (s *session) describe(r request) (h header, err error) {
	err = s.withStream(func(points stream) error {
		results, err := s.newRun(r).classifier.ResultSchema(points.schema)
		if err != nil {
			return err
		}
		columns, err := coords.Find(points.schema, coords.Names{X: r.X, Y: r.Y, Geometry: r.Geometry})
		if err != nil {
			return err
		}
		h.Paths = columns.Paths
		return ipc.NewWriter(&s.body, ipc.WithSchema(arrow18.SchemaFromV15(results))).Close()
	})
	return h, err
}

func (s *session) classify(ctx context.Context, r request) error {
	run := s.runs[r.Run]
	if run == nil {
		run = s.newRun(r)
	}
	delete(s.runs, r.Run)
	err := s.withStream(func(points stream) error {
		results, err := run.classifier.ResultSchema(points.schema)
		if err != nil {
			return err
		}
		return s.transform(ctx, r, run, points, results, run.classifier.Results)
	})
	switch {
	case err != nil:
		return err
	case r.Last:
		return run.classifier.Check()
	}
	s.runs[r.Run] = run
	return nil
}

func (s *session) contains(ctx context.Context, r request) error {
	run := s.newRun(r)
	results := arrow15.NewSchema([]arrow15.Field{{Name: "inside", Type: arrow15.FixedWidthTypes.Boolean, Nullable: true}}, nil)
	return s.withStream(func(points stream) error {
		return s.transform(ctx, r, run, points, results, func(ctx context.Context, batch arrow15.Record) (arrow15.Record, error) {
			inside, err := run.classifier.Classify(ctx, batch)
			if err != nil {
				return nil, err
			}
			defer inside.Release()
			return array15.NewRecord(results, []arrow15.Array{inside}, batch.NumRows()), nil
		})
	})
}
