package apitest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	_ "time/tzdata"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/internal/value"
)

func TestMeanMinAndMaxOfEachType(t *testing.T) {
	c := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{Allocator: checked(t)}))
	v := []string{"v"}
	for _, tc := range []struct {
		t                    arrow.DataType
		json, mean, min, max string
	}{
		{float64s, `[10, null, "NaN", -30]`, "-10", "-30", "10"},
		{float64s, `[1e308, 1e308]`, "1e+308", "1e+308", "1e+308"},
		{float64s, `[1, "Inf"]`, "+Inf", "1", "+Inf"},
		{float64s, `[null, "NaN"]`, "(null)", "(null)", "(null)"},
		{arrow.PrimitiveTypes.Float32, `[0.5, -0.25]`, "0.125", "-0.25", "0.5"},
		{arrow.PrimitiveTypes.Int8, `[-100, -101, null]`, "-100.5", "-101", "-100"},
		{int64s, `[9223372036854775807, 9223372036854775806]`, "9.223372036854776e+18", "9223372036854775806", "9223372036854775807"},
		{arrow.PrimitiveTypes.Uint64, `[0, 9223372036854775807]`, "4.611686018427388e+18", "0", "9223372036854775807"},
		{arrow.FixedWidthTypes.Boolean, `[true, false, true, true]`, "0.75", "0", "1"},
		{&arrow.Decimal128Type{Precision: 4, Scale: 2}, `["99.75", "-0.25"]`, "49.75", "-0.25", "99.75"},
		{coded, `["9", "10", "", null]`, "9.5", "9", "10"},
		{arrow.Null, `[null]`, "(null)", "(null)", "(null)"},
	} {
		wantColumns(t, count(t, c, polyslab.CountOptions{Mean: v, Min: v, Max: v, SkipEmpty: true}, inHall(tc.t, tc.json)), "polygon [0]",
			fmt.Sprintf("count [%d]", fromJSON(tc.t, tc.json).Len()), "mean_v ["+tc.mean+"]", "min_v ["+tc.min+"]", "max_v ["+tc.max+"]")
	}
	for _, kind := range []arrow.DataType{arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Timestamp_ms} {
		result := count(t, c, polyslab.CountOptions{Min: v, Max: v}, inHall(kind, `["2025-03-01", "1969-07-20", null]`))
		if !array.Equal(result.Column(2), fromJSON(kind, `["1969-07-20", null]`)) || !array.Equal(result.Column(3), fromJSON(kind, `["2025-03-01", null]`)) {
			t.Errorf("the extremes of %v are %v", kind, result)
		}
		result.Release()
	}
}

func TestPeriods(t *testing.T) {
	c := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{Allocator: checked(t)}))
	const instants = `["2025-02-28T18:29:59Z", "2025-02-28T18:30:00Z", "1969-12-31T23:59:59Z", null]`
	india := &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Asia/Kolkata"}
	for _, tc := range []struct {
		t            arrow.DataType
		period, want string
	}{
		{texts, "hour", `["1969-12-31T23:00:00Z", "2025-02-28T18:00:00Z", null]`},
		{arrow.FixedWidthTypes.Timestamp_ns, "day", `["1969-12-31", "2025-02-28", null]`},
		{texts, "month", `["1969-12-01", "2025-02-01", null]`},
		{india, "hour", `["1969-12-31T23:30:00Z", "2025-02-28T17:30:00Z", "2025-02-28T18:30:00Z", null]`},
		{india, "month", `["1970-01-01", "2025-02-01", "2025-03-01", null]`},
	} {
		result := count(t, c, polyslab.CountOptions{By: []string{"v:" + tc.period}, SkipEmpty: true}, inHall(tc.t, instants))
		if got := result.Column(1); result.ColumnName(1) != "v_"+tc.period || !array.Equal(got, fromJSON(got.DataType(), tc.want)) {
			t.Errorf("%v by %s gives %v, want %s", tc.t, tc.period, result, tc.want)
		}
		result.Release()
	}
	_, err := tryCount(t, c, polyslab.CountOptions{By: []string{"v:day"}}, inHall(int64s, `[1]`))
	wantError(t, err, "Options.By", "has no day")
}

func TestTextsOfNumbersSortAsNumbersAndKeepTheirSpelling(t *testing.T) {
	c, v := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{})), []string{"v"}
	wantColumns(t, count(t, c, polyslab.CountOptions{By: v, Sum: v, SkipEmpty: true}, inHall(texts, `["10", "9", "09", null, "-1.50", "10"]`)),
		"polygon [0 0 0 0 0]", `v ["-1.50" "09" "9" "10" (null)]`, "count [1 1 1 2 1]", "sum_v [-1.5 9 9 20 0]")
	wantColumns(t, count(t, c, polyslab.CountOptions{By: v, SkipEmpty: true}, inHall(texts, `["9", "10", "9b"]`)),
		"polygon [0 0 0]", `v ["10" "9" "9b"]`, "count [1 1 1]")
}

func TestDiscardedValuesAreCounted(t *testing.T) {
	c, v := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{BadRowsNull: true})), []string{"v"}
	counter := must(c.NewCounter(polyslab.CountOptions{Sum: v, Mean: v, SkipEmpty: true}))
	if err := counter.Add(t.Context(), inHall(texts, `["10", "ask driver", "", null, "$4"]`)); err != nil {
		t.Fatal(err)
	}
	wantColumns(t, must(counter.Result()), "polygon [0]", "count [5]", "sum_v [10]", "mean_v [10]")
	if got := counter.Discarded(); !maps.Equal(got, map[string]int64{"v": 2}) {
		t.Errorf("discarded %v", got)
	}
}

func TestSumsOfTextFollowTheNotationThatTheReaderSaw(t *testing.T) {
	batch := inHall(texts, `["1,750", "0,5"]`)
	fields := batch.Schema().Fields()
	fields[2].Metadata = arrow.NewMetadata([]string{value.DecimalComma}, []string{""})
	c, opts := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{})), polyslab.CountOptions{Sum: []string{"v"}, SkipEmpty: true}
	wantColumns(t, count(t, c, opts, array.NewRecord(arrow.NewSchema(fields, nil), batch.Columns(), -1)), "polygon [0]", "count [2]", "sum_v [2.25]")
	_, err := tryCount(t, c, opts, batch)
	wantError(t, err, `"1,750"`)
}

func TestManyGroupsAreInOrderAndExact(t *testing.T) {
	const rows = 40_000
	type group struct {
		owner uint32
		name  string
		n     float64
	}
	r, want := rand.New(rand.NewPCG(7, 8)), map[group][]float64{}
	points, x, y := scatter(memory.DefaultAllocator, rows)
	names, ns, values := array.NewStringBuilder(memory.DefaultAllocator), make([]float64, rows), make([]float64, rows)
	for i := range rows {
		// The names share long beginnings, and some are the beginning of others.
		name := fmt.Sprint("a-vehicle\x00", r.IntN(400), "-of-the-fleet")[:9+r.IntN(12)]
		names.Append(name)
		ns[i], values[i] = float64(r.IntN(5)-2), math.Ldexp(r.NormFloat64(), []int{0, r.IntN(80), r.IntN(2000) - 1080}[r.IntN(3)])
		if !math.IsNaN(x[i]) {
			owners, _ := matchesOf(x[i], y[i], polyslab.First, 0)
			g := group{uint32(append(owners, polyslab.None)[0]), name, ns[i]}
			want[g] = append(want[g], values[i])
		}
	}
	batch := recordOf([]string{"x", "y", "name", "n", "v"}, points.Column(0), points.Column(1), names.NewArray(),
		floats(memory.DefaultAllocator, ns, nil), floats(memory.DefaultAllocator, values, nil))
	inOrder := slices.SortedFunc(maps.Keys(want), func(a, b group) int {
		return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.name, b.name), cmp.Compare(a.n, b.n))
	})
	c, v := must(polyslab.New(roomLayer(), polyslab.Options{Workers: 3})), []string{"v"}
	result := count(t, c, polyslab.CountOptions{By: []string{"name", "n"}, Sum: v, Min: v, Max: v, SkipEmpty: true}, batch.NewSlice(0, 9999), batch.NewSlice(9999, rows))
	if result.NumRows() != int64(len(want)) || len(want) < 10_000 {
		t.Fatalf("%d groups, want %d", result.NumRows(), len(want))
	}
	for row, g := range inOrder {
		exact := new(big.Float).SetPrec(2200)
		for _, value := range want[g] {
			exact.Add(exact, big.NewFloat(value))
		}
		sum, _ := exact.Float64()
		float := func(column int) float64 { return result.Column(column).(*array.Float64).Value(row) }
		got := group{uint32(result.Column(0).(*array.Int32).Value(row)), result.Column(1).ValueStr(row), float(2)}
		if got != g || float(4) != sum || float(5) != slices.Min(want[g]) || float(6) != slices.Max(want[g]) {
			t.Fatalf("row %d is %v with %v, %v and %v; want %v of %v", row, got, float(4), float(5), float(6), g, want[g])
		}
	}
}

func TestSumsRoundToEvenOnlyOnATrueTie(t *testing.T) {
	c := must(polyslab.New(layerOf(rooms[0]), polyslab.Options{}))
	for json, want := range map[string]string{
		`[9007199254740992, 1]`: "9.007199254740992e+15", `[9007199254740992, 1, 1e-300]`: "9.007199254740994e+15",
		`[-9007199254740994, -1]`: "-9.007199254740996e+15", `[-9007199254740994, -1, 1e-9]`: "-9.007199254740994e+15",
	} {
		if got := count(t, c, polyslab.CountOptions{Sum: []string{"v"}}, inHall(float64s, json)).Column(2).ValueStr(0); got != want {
			t.Errorf("the sum of %s is %s, want %s", json, got, want)
		}
	}
}
