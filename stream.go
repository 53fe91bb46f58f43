package polyslab

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"golang.org/x/sync/errgroup"
)

// Stream returns a reader of what Append gives for each batch of points, in order.
// It works on up to Options.Workers batches ahead, and gives each as soon as it
// is done. When Next returns false, Err has any failure, including that of Check.
//
// Only the stream may call points.Next until the stream is released. Releasing
// it early stops the work, and waits for a call of points.Next that is under way.
func (c *Classifier) Stream(ctx context.Context, points array.RecordReader) (array.RecordReader, error) {
	plan, err := c.planFor(points.Schema())
	if err != nil {
		return nil, err
	}
	output, err := plan.output()
	if err != nil {
		return nil, err
	}
	s := &stream{classifier: c, schema: output.appended, queue: make(chan chan outcome, c.opts.Workers)}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.references.Store(1)
	points.Retain()
	s.workers.Go(func() error {
		defer close(s.queue)
		defer points.Release()
		s.readErr = s.feed(points)
		return nil
	})
	return s, nil
}

type stream struct {
	classifier *Classifier
	schema     *arrow.Schema
	references atomic.Int64
	ctx        context.Context
	cancel     context.CancelFunc
	workers    errgroup.Group
	queue      chan chan outcome // one for each batch in flight, in order
	readErr    error             // set before queue is closed

	current arrow.Record
	ended   bool
	err     error
}

type outcome struct {
	record arrow.Record
	err    error
}

func (s *stream) feed(points array.RecordReader) (err error) {
	defer catch(&err)
	for s.ctx.Err() == nil && points.Next() {
		batch, done := points.Record(), make(chan outcome, 1)
		batch.Retain()
		select {
		case s.queue <- done:
		case <-s.ctx.Done():
			batch.Release()
			return s.ctx.Err()
		}
		s.workers.Go(func() error {
			defer batch.Release()
			record, err := s.classifier.Append(s.ctx, batch)
			done <- outcome{record, err}
			return nil
		})
	}
	// Arrow's Parquet reader reports its end as an error.
	if err := points.Err(); err != nil && err != io.EOF {
		return err
	}
	return s.ctx.Err()
}

func (s *stream) Next() bool {
	s.drop()
	if s.ended {
		return false
	}
	if s.err = s.ctx.Err(); s.err == nil {
		select {
		case done, more := <-s.queue:
			if more {
				next := <-done
				s.current, s.err = next.record, next.err
			} else if s.err = s.readErr; s.err == nil {
				s.err = s.classifier.Check()
			}
		case <-s.ctx.Done():
			s.err = s.ctx.Err()
		}
	}
	if s.ended = s.current == nil; s.ended {
		s.cancel()
	}
	return !s.ended
}

func (s *stream) drop() {
	if s.current != nil {
		s.current.Release()
		s.current = nil
	}
}

func (s *stream) Schema() *arrow.Schema { return s.schema }
func (s *stream) Record() arrow.Record  { return s.current }
func (s *stream) Err() error            { return s.err }
func (s *stream) Retain()               { s.references.Add(1) }

func (s *stream) Release() {
	if s.references.Add(-1) != 0 {
		return
	}
	s.cancel()
	s.drop()
	for done := range s.queue {
		s.current = (<-done).record
		s.drop()
	}
	_ = s.workers.Wait() // They report through the queue.
}
