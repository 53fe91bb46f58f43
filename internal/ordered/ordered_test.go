package ordered

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// numbers yields 0 to n-1, counting them in alive, and then whatever end does.
func numbers(n int, alive *atomic.Int64, end func() error) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := range n {
			if alive.Add(1); !yield(i, nil) {
				return
			}
		}
		if err := end(); err != nil {
			yield(0, err)
		}
	}
}

func TestOrderErrorsAndRelease(t *testing.T) {
	const items = 200
	fine, quiet := func(int) error { return nil }, func() error { return nil }
	for _, tc := range []struct {
		work      func(int) error // for items 50 and up
		end       func() error
		wantUsed  int
		wantError string
	}{
		{fine, quiet, items, "<nil>"},
		{func(i int) error { return fmt.Errorf("failed at %d", i) }, quiet, 50, "failed at 50"},
		{func(i int) error { panic(i) }, quiet, 50, "damaged: 50"},
		{fine, func() error { return errors.New("truncated") }, items, "truncated"},
		{fine, func() error { panic("reader") }, items, "damaged: reader"},
	} {
		for _, workers := range []int{1, 2, 9} {
			synctest.Test(t, func(t *testing.T) {
				var alive atomic.Int64
				run := Map[int, int]{
					Workers: workers,
					Work: func(_ context.Context, i int) (int, error) {
						if time.Sleep(time.Duration(rand.New(rand.NewPCG(1, uint64(i))).IntN(1000))); i < 50 {
							return -i, nil
						}
						return -i, tc.work(i)
					},
					Release: func(int, int) { alive.Add(-1) },
				}.Start(t.Context(), numbers(items, &alive, tc.end))
				used := 0
				for ; run.Next(); used++ {
					if held := alive.Load(); run.Result() != -used || held > int64(workers+2) {
						t.Errorf("%d workers: result %d came in place %d, with %d in memory", workers, run.Result(), used, held)
					}
				}
				run.Close()
				if fmt.Sprint(run.Err()) != tc.wantError || used != tc.wantUsed || alive.Load() != 0 {
					t.Errorf("%s, %d workers: error %v, %d used, %d not released", tc.wantError, workers, run.Err(), used, alive.Load())
				}
			})
		}
	}
}

func TestAbandonDoesNotWaitForASilentSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var alive atomic.Int64
		silence := make(chan error)
		run := Map[int, int]{
			Workers: 3,
			Work:    func(_ context.Context, i int) (int, error) { return i, nil },
			Release: func(int, int) { alive.Add(-1) },
		}.Start(t.Context(), numbers(3, &alive, func() error { return <-silence }))
		run.Next()
		run.Abandon()
		close(silence)
		if synctest.Wait(); alive.Load() != 0 {
			t.Errorf("%d not released", alive.Load())
		}
	})
}

func TestEachStopsAtTheErrorOfUse(t *testing.T) {
	full, last := errors.New("full"), 0
	err := Each(numbers(100, new(atomic.Int64), nil), 2, func(i int) (int, error) { return i, nil }, func(i int) error {
		if last = i; i == 7 {
			return full
		}
		return nil
	})
	if err != full || last != 7 {
		t.Errorf("stopped at %d with %v", last, err)
	}
}
