package apitest

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
)

// pieces reads a batch in slices of changing size, each valid until the next.
type pieces struct {
	batch, current arrow.Record
	at             int64
	given          atomic.Int64
	before         func(n int64) error // called before the nth slice
	err            error
}

func (p *pieces) Next() bool {
	p.Release()
	if p.err = p.before(p.given.Load()); p.err != nil || p.at == p.batch.NumRows() {
		return false
	}
	end := min(p.at+p.given.Add(1)%5*700, p.batch.NumRows())
	p.current, p.at = p.batch.NewSlice(p.at, end), end
	return true
}

func (p *pieces) Release() {
	if p.current != nil {
		p.current.Release()
		p.current = nil
	}
}

func (p *pieces) Retain()               {}
func (p *pieces) Schema() *arrow.Schema { return p.batch.Schema() }
func (p *pieces) Record() arrow.Record  { return p.current }
func (p *pieces) Err() error            { return p.err }

const streamWorkers = 3

func startStream(ctx context.Context, t *testing.T, before func(n int64) error) (*polyslab.Classifier, *pieces, array.RecordReader) {
	mem := checked(t)
	batch, _, _ := scatter(mem, 50_000)
	c := must(polyslab.New(roomLayer(), polyslab.Options{ID: true, Workers: streamWorkers, Allocator: mem}))
	source := &pieces{batch: batch, before: before}
	stream := must(c.Stream(ctx, source))
	t.Cleanup(batch.Release)
	t.Cleanup(stream.Release)
	return c, source, stream
}

func freely(int64) error { return nil }

func TestStreamKeepsOrderAndReadsLittleAhead(t *testing.T) {
	c, source, stream := startStream(t.Context(), t, freely)
	whole := must(c.Append(t.Context(), source.batch))
	defer whole.Release()
	var at, batches int64
	for ; stream.Next(); batches++ {
		want := whole.NewSlice(at, at+stream.Record().NumRows())
		if !array.Equal(stream.Record().Column(3), want.Column(3)) || !stream.Schema().Equal(want.Schema()) {
			t.Errorf("batch %d differs", batches)
		}
		if ahead := source.given.Load() - batches; ahead > streamWorkers+2 {
			t.Errorf("read %d batches ahead", ahead)
		}
		at += want.NumRows()
		want.Release()
	}
	if stream.Err() != nil || at != whole.NumRows() || stream.Next() {
		t.Errorf("ended after %d rows with %v", at, stream.Err())
	}
}

func TestStreamGivesABatchWithoutWaitingForTheNext(t *testing.T) {
	seen := make(chan struct{})
	_, _, stream := startStream(t.Context(), t, func(n int64) error {
		if n > 0 {
			<-seen
		}
		return nil
	})
	if !stream.Next() {
		t.Error(stream.Err())
	}
	close(seen) // The stream is then released early.
}

func TestStreamReportsItsSourceAfterTheGoodBatches(t *testing.T) {
	for want, fail := range map[string]func() error{
		"disk failed":  func() error { return errors.New("disk failed") },
		"reader broke": func() error { panic("reader broke") },
	} {
		_, _, stream := startStream(t.Context(), t, func(n int64) error {
			if n == 7 {
				return fail()
			}
			return nil
		})
		batches := 0
		for stream.Next() {
			batches++
		}
		if wantError(t, stream.Err(), want); batches != 7 {
			t.Errorf("got %d batches before the failure", batches)
		}
	}
}

func TestStreamStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, _, stream := startStream(ctx, t, freely)
	stream.Next()
	cancel()
	if stream.Next() || !errors.Is(stream.Err(), context.Canceled) {
		t.Errorf("went on, or ended with %v", stream.Err())
	}
}
