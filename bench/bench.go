// Package bench times polyslab, and the classic methods, on any polygons and points.
//
// It may import polyslab, the packages below it and the oracle, and reads no file
// of polygons or points. The peers that need cgo are in the module bench/compare/peers.
package bench

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/kernel"
)

// Job says what to time.
type Job struct {
	Polygons *index.Polygons
	X, Y     []float64
	Rules    index.Options
	Method   Method
	Workers  int  // 0 for all cores
	Owners   bool // time the owner column, not the boolean
	Verify   bool // check a sample against rational arithmetic
	Runs     int  // 0 for as many as fit in about a second, and at least three
}

// Run builds the method's index and times it on all the points, in their order.
func Run(ctx context.Context, job Job) (*Report, error) {
	if len(job.X) == 0 {
		return nil, errors.New("there are no points to time")
	}
	job.Workers = cmp.Or(job.Workers, runtime.GOMAXPROCS(0))
	r := &Report{
		Method: job.Method, Workers: job.Workers, CPU: CPU(),
		Polygons: job.Polygons.Len(), Edges: job.Polygons.Edges(), Points: len(job.X),
	}
	var err error
	if r.Kernel, err = kernel.Active(); err != nil {
		return nil, err
	}

	var built *subject
	build := func() (err error) {
		built, err = job.Method.build(ctx, job)
		return err
	}
	builds, err := Repeat(job.Runs, build, Drop(&built))
	if err != nil {
		return nil, err
	}
	r.BuildMS, r.BuildSpread = Milliseconds(Median(builds)), Spread(builds)

	inside, err := built.classify() // warms the caches too
	if err != nil {
		return nil, err
	}
	var afresh []func() error
	if job.Method == Auto { // Its index goes on growing, so each run has a new one.
		afresh = append(afresh, Drop(&built), build)
	}
	queries, err := Repeat(job.Runs, func() error {
		_, err := built.classify()
		return err
	}, afresh...)
	if err != nil {
		return nil, err
	}
	r.Runs, r.NsPerPoint, r.QuerySpread = len(queries), float64(Median(queries))/float64(len(job.X)), Spread(queries)
	r.JobMS, r.IndexBytes = r.BuildMS+Milliseconds(Median(queries)), built.bytes()
	r.Inside, r.PeakBytes = bitutil.CountSetBits(inside, 0, len(job.X)), peakBytes()

	if job.Method != Auto && job.Method != Cells {
		exact := make([]byte, (len(job.X)+7)/8)
		index.New(job.Polygons, job.Rules).Classify(job.X, job.Y, index.Answers{Inside: exact})
		r.Wrong = new(Differences(exact, inside))
	}
	if job.Verify {
		r.Verified, err = verify(ctx, job, inside)
	}
	return r, err
}

// Repeat times f so many times, or if that is 0 for about a second and at least
// three times. It calls each of before ahead of every run, off the clock.
func Repeat(runs int, f func() error, before ...func() error) (times []time.Duration, err error) {
	for begun := time.Now(); ; {
		for _, prepare := range before {
			if err := prepare(); err != nil {
				return nil, err
			}
		}
		start := time.Now()
		if err := f(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
		if n := len(times); n == runs || runs == 0 && n >= 3 && (n == 101 || time.Since(begun) > time.Second) {
			return times, nil
		}
	}
}

// Drop returns a step for Repeat that frees the last run's result, so that the
// peak memory is that of one.
func Drop[T any](result *T) func() error {
	return func() error {
		var none T
		*result = none
		runtime.GC()
		return nil
	}
}

// Median returns the middle of some times.
func Median(times []time.Duration) time.Duration { return quantile(times, 0.5) }

// Spread returns half the range of the middle half of some times, as a fraction of their median.
func Spread(times []time.Duration) float64 {
	return float64(quantile(times, 0.75)-quantile(times, 0.25)) / 2 / float64(max(Median(times), 1))
}

func quantile(times []time.Duration, q float64) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	at := q * float64(len(sorted)-1)
	i := int(at)
	return sorted[i] + time.Duration((at-float64(i))*float64(sorted[min(i+1, len(sorted)-1)]-sorted[i]))
}

// Milliseconds converts a time.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Batch wraps points, without a copy, as a record with the columns x and y.
func Batch(x, y []float64) arrow.Record {
	column := func(values []float64) arrow.Array {
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Float64Traits.CastToBytes(values))}
		return array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Float64, len(values), buffers, nil, 0, 0))
	}
	fields := []arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Float64}, {Name: "y", Type: arrow.PrimitiveTypes.Float64}}
	return array.NewRecord(arrow.NewSchema(fields, nil), []arrow.Array{column(x), column(y)}, int64(len(x)))
}
