package apitest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
)

func tryCount(t *testing.T, c *polyslab.Classifier, opts polyslab.CountOptions, batches ...arrow.Record) (arrow.Record, error) {
	counter, err := c.NewCounter(opts)
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(batches))
	var callers sync.WaitGroup
	for i, batch := range batches {
		callers.Go(func() { errs[i] = counter.Add(t.Context(), batch) })
	}
	callers.Wait()
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return counter.Result()
}

func count(t *testing.T, c *polyslab.Classifier, opts polyslab.CountOptions, batches ...arrow.Record) arrow.Record {
	return must(tryCount(t, c, opts, batches...))
}

func TestCountsAndSumsAreExactHoweverTheWorkIsDivided(t *testing.T) {
	const rows = 30_000
	points, x, y := scatter(memory.DefaultAllocator, rows)
	r := rand.New(rand.NewPCG(5, 6))
	values, valid, kinds := make([]float64, rows), make([]bool, rows), make([]float64, rows)
	for i := range rows {
		values[i], valid[i], kinds[i] = math.Ldexp(r.NormFloat64(), r.IntN(120)-60), r.IntN(9) > 0, float64(r.IntN(3))
	}
	batch := recordOf([]string{"x", "y", "v", "kind"}, points.Column(0), points.Column(1),
		floats(memory.DefaultAllocator, values, valid), floats(memory.DefaultAllocator, kinds, nil))

	for _, tc := range []struct {
		pick  polyslab.Pick
		reach float64
		by    []string
	}{{polyslab.First, 0, nil}, {polyslab.Smallest, 4, []string{"kind"}}, {polyslab.All, 0, []string{"kind"}}, {polyslab.All, 4, nil}} {
		counts, sums := map[string]int64{}, map[string]*big.Float{}
		for i := range rows {
			if math.IsNaN(x[i]) {
				continue
			}
			owners, _ := matchesOf(x[i], y[i], tc.pick, tc.reach)
			if owners == nil {
				owners = []int32{polyslab.None}
			}
			for _, owner := range owners {
				key := strings.Replace(fmt.Sprint(owner), "-1", "(null)", 1)
				if tc.by != nil {
					key += fmt.Sprint(" ", kinds[i])
				}
				if counts[key]++; sums[key] == nil {
					sums[key] = new(big.Float).SetPrec(400)
				}
				if valid[i] {
					sums[key].Add(sums[key], big.NewFloat(values[i]))
				}
			}
		}
		for _, split := range []struct{ workers, rows int64 }{{1, 333}, {3, rows}} {
			opts := polyslab.Options{Pick: tc.pick, Workers: int(split.workers), Allocator: checked(t)}
			if tc.reach > 0 {
				opts.Nearest = fmt.Sprint(tc.reach)
			}
			var batches []arrow.Record
			for start := int64(0); start < rows; start += split.rows {
				batches = append(batches, batch.NewSlice(start, min(start+split.rows, rows)))
			}
			result := count(t, must(polyslab.New(roomLayer(), opts)), polyslab.CountOptions{Sum: []string{"v"}, By: tc.by}, batches...)
			found := 0
			for row := range int(result.NumRows()) {
				key, want := result.Column(0).ValueStr(row), 0.0
				if tc.by != nil {
					key += " " + result.Column(1).ValueStr(row)
				}
				if counts[key] > 0 {
					want, _ = sums[key].Float64()
					found++
				}
				n, sum := result.Column(1+len(tc.by)).(*array.Int64).Value(row), result.Column(2+len(tc.by)).(*array.Float64).Value(row)
				if n != counts[key] || sum != want {
					t.Errorf("%+v, %+v: %s has %d and %v, want %d and %v", tc, split, key, n, sum, counts[key], want)
				}
			}
			if result.Release(); found != len(counts) {
				t.Errorf("%+v: %d groups, want %d", tc, found, len(counts))
			}
		}
	}
}

// inHall gives a column points that all lie in the first room.
func inHall(t arrow.DataType, json string) arrow.Record {
	values := fromJSON(t, json)
	twenties := fromJSON(float64s, "[20"+strings.Repeat(",20", values.Len()-1)+"]")
	return recordOf([]string{"x", "y", "v"}, twenties, twenties, values)
}

func TestSumOfEachType(t *testing.T) {
	c := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{Allocator: checked(t)}))
	for _, tc := range []struct {
		t                   arrow.DataType
		json, want, refusal string
	}{
		{float64s, `[1e308, 1e308, -1e308, 1, -1e308]`, "1", ""},
		{float64s, `[5e-324, 5e-324, -0.0, "NaN", null]`, "1e-323", ""},
		{float64s, `[1e308, 1e308]`, "+Inf", ""},
		{float64s, `[1, "-Inf"]`, "-Inf", ""},
		{float64s, `["Inf", "-Inf"]`, "NaN", ""},
		{arrow.PrimitiveTypes.Float32, `[16777216, 1]`, "1.6777217e+07", ""},
		{arrow.PrimitiveTypes.Int8, `[-100, -100, null]`, "-200", ""},
		{arrow.FixedWidthTypes.Boolean, `[true, false, true, null]`, "2", ""},
		{arrow.Null, `[null]`, "0", ""},
		{int64s, `[9223372036854775807, 9223372036854775807, -9223372036854775807]`, "9223372036854775807", ""},
		{&arrow.Decimal128Type{Precision: 4, Scale: 2}, `["99.75", "99.75", "-0.25"]`, "199.25", ""},
		{&arrow.Decimal256Type{Precision: 4, Scale: 2}, `["-99.75", "0.25"]`, "-99.5", ""},
		{int64s, `[9223372036854775807, 1]`, "", "too large for int64"},
		{arrow.PrimitiveTypes.Uint64, `[9223372036854775807, 1]`, "", "too large for int64"},
		{texts, `["1", " 2.5", "NA", "", null, "1,000.25"]`, "1003.75", ""},
		{texts, `["1", "ask"]`, "", `"ask" is not a number`},
		{arrow.FixedWidthTypes.Date32, `[1]`, "", `column "v" holds date32`},
	} {
		result, err := tryCount(t, c, polyslab.CountOptions{Sum: []string{"v"}}, inHall(tc.t, tc.json))
		if tc.refusal != "" {
			wantError(t, err, tc.refusal)
			continue
		}
		if got := must(result, err).Column(2).ValueStr(0); got != tc.want {
			t.Errorf("sum of %v %s = %s, want %s", tc.t, tc.json, got, tc.want)
		}
		result.Release()
	}
}

func TestByEachType(t *testing.T) {
	c := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{Allocator: checked(t)}))
	const words, inOrder = `["b", null, "", "b", "B"]`, `["" "B" "b" (null) (null)]`
	for _, tc := range []struct {
		t                    arrow.DataType
		json, values, counts string
	}{
		{texts, words, inOrder, "[1 1 2 1 0]"},
		{arrow.BinaryTypes.StringView, words, inOrder, "[1 1 2 1 0]"},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int16, ValueType: texts}, words, inOrder, "[1 1 2 1 0]"},
		{int64s, `[256, -1, 2, -300, 2]`, "[-300 -1 2 256 (null)]", "[1 1 2 1 0]"},
		{arrow.PrimitiveTypes.Uint8, `[200, 3]`, "[3 200 (null)]", "[1 1 0]"},
		{float64s, `[0, -0.0, -2.5, -1, "NaN", null]`, "[-2.5 -1 0 (null) (null)]", "[1 1 2 2 0]"},
		{arrow.FixedWidthTypes.Boolean, `[true, false, true]`, "[false true (null)]", "[1 2 0]"},
	} {
		result := count(t, c, polyslab.CountOptions{By: []string{"v"}}, inHall(tc.t, tc.json))
		if values, counts := result.Column(1).String(), result.Column(2).String(); values != tc.values || counts != tc.counts {
			t.Errorf("by %v %s: %s with counts %s, want %s with %s", tc.t, tc.json, values, counts, tc.values, tc.counts)
		}
		result.Release()
	}
	_, err := tryCount(t, c, polyslab.CountOptions{By: []string{"v"}}, inHall(arrow.ListOf(int64s), `[[1]]`))
	wantError(t, err, "Options.By", "cannot be grouped")
	_, err = tryCount(t, c, polyslab.CountOptions{By: []string{"v"}}, inHall(int64s, `[1]`), inHall(texts, `["1"]`))
	wantError(t, err, "one type")
}

func TestCountOfNothingHasEveryRow(t *testing.T) {
	c := must(polyslab.New(roomLayer(), polyslab.Options{Keep: []string{"floor"}, Allocator: checked(t)}))
	wantColumns(t, count(t, c, polyslab.CountOptions{Sum: []string{"v"}, By: []string{"floor"}}),
		"polygon [0 1 2 3 4 (null)]", "polygon_floor [1 2 1 (null) 0 (null)]", "floor [(null) (null) (null) (null) (null) (null)]",
		"count [0 0 0 0 0 0]", "sum_v [0 0 0 0 0 0]")
}

func TestCounterGoesOnAfterAResultButNotAfterAFailure(t *testing.T) {
	counter := must(must(polyslab.New(layerOf(rooms[0]), polyslab.Options{})).NewCounter(polyslab.CountOptions{}))
	points := xy(`[20, 0, null]`, `[20, 0, 0]`)
	for _, want := range []string{"count [1 1]", "count [2 2]"} {
		if err := counter.Add(t.Context(), points); err != nil {
			t.Fatal(err)
		}
		wantColumns(t, must(counter.Result()), "polygon [0 (null)]", want)
	}
	err := counter.Add(cancelAfter(4), spread(10_000))
	if _, again := counter.Result(); !errors.Is(err, context.Canceled) || !errors.Is(again, context.Canceled) {
		t.Errorf("Add gave %v, and Result %v", err, again)
	}
}

func BenchmarkCount(b *testing.B) {
	const rows = 1 << 16
	c, batch := must(polyslab.New(roomLayer(), polyslab.Options{ExpectedPoints: 1e9})), spread(rows)
	for _, opts := range []polyslab.CountOptions{{}, {Sum: []string{"fare"}}, {By: []string{"kind"}}} {
		b.Run(fmt.Sprintf("sum=%d,by=%d", len(opts.Sum), len(opts.By)), func(b *testing.B) {
			counter := must(c.NewCounter(opts))
			b.ReportAllocs()
			for b.Loop() {
				if err := counter.Add(b.Context(), batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/point")
		})
	}
}
