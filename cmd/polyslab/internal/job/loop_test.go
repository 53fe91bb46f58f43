package job

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest"
)

// numbered is a block that takes a random time to decode, and keeps count of those alive.
type numbered struct {
	number int
	alive  *atomic.Int64
}

func (b numbered) Decode() (arrow.RecordBatch, error) {
	time.Sleep(time.Duration(rand.New(rand.NewPCG(1, uint64(b.number))).IntN(1000)))
	return array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 1), nil
}
func (b numbered) Place(int) string { return fmt.Sprint("block ", b.number) }
func (b numbered) Release()         { b.alive.Add(-1) }

func numberedBlocks(n int, alive *atomic.Int64, then func() error) iter.Seq2[ingest.Block, error] {
	return func(yield func(ingest.Block, error) bool) {
		for i := range n {
			if alive.Add(1); !yield(numbered{i, alive}, nil) {
				return
			}
		}
		if err := then(); err != nil {
			yield(nil, err)
		}
	}
}

func TestLoop(t *testing.T) {
	const blocks = 200
	fail := func(number int) error { return fmt.Errorf("failed at %d", number) }
	for _, tc := range []struct {
		name         string
		work         func(number int) error // for blocks 50 and up
		end          error                  // after the last block
		wantFinished int
		wantError    string
	}{
		{"all goes well", func(int) error { return nil }, nil, blocks, "<nil>"},
		{"the first error in row order wins", fail, nil, 50, "failed at 50"},
		{"a panic is an error", func(int) error { panic("out of range") }, nil, 50, "block 50"},
		{"the source fails", func(int) error { return nil }, errors.New("truncated"), blocks, "truncated"},
	} {
		for _, workers := range []int{1, 2, 9} {
			synctest.Test(t, func(t *testing.T) {
				var alive atomic.Int64
				finished := 0
				err := loop(t.Context(), numberedBlocks(blocks, &alive, func() error { return tc.end }), workers, func(_ context.Context, task *task) error {
					number := task.block.(numbered).number
					task.finish = func() error {
						if held := alive.Load(); number != finished || held > int64(workers+3) {
							t.Errorf("%s, %d workers: block %d came in place %d, with %d in memory", tc.name, workers, number, finished, held)
						}
						return nil
					}
					if number < 50 {
						return nil
					}
					return tc.work(number)
				}, func(int64) { finished++ })
				synctest.Wait()
				if !strings.HasPrefix(fmt.Sprint(err), tc.wantError) || finished != tc.wantFinished || alive.Load() != 0 {
					t.Errorf("%s, %d workers: error %v, %d finished, %d not released", tc.name, workers, err, finished, alive.Load())
				}
			})
		}
	}
}

func TestLoopDoesNotWaitForASilentSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var alive atomic.Int64
		silence := make(chan error)
		defer close(silence)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		finished := 0
		err := loop(ctx, numberedBlocks(3, &alive, func() error { return <-silence }), 2, func(context.Context, *task) error { return nil }, func(int64) {
			if finished++; finished == 3 {
				cancel()
			}
		})
		if !errors.Is(err, context.Canceled) || alive.Load() != 0 {
			t.Errorf("error %v, %d blocks not released", err, alive.Load())
		}
	})
}
