package apitest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
)

// missing stands for null among small integers.
const missing = math.MinInt

// spelling is one way for a file to hold small integers.
type spelling struct {
	t     arrow.DataType
	write func(n int) string
}

func quoted(format string) func(int) string {
	return func(n int) string { return strconv.Quote(fmt.Sprintf(format, n)) }
}

func days(layout string, zone *time.Location) func(int) string {
	return func(n int) string {
		return strconv.Quote(time.Date(1970, 1, n, 0, 0, 0, 0, time.UTC).In(zone).Format(layout))
	}
}

// Within each family, any spelling can be compared with any other.
var (
	coded   = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int16, ValueType: texts}
	numbers = []spelling{{int64s, strconv.Itoa}, {arrow.PrimitiveTypes.Int16, strconv.Itoa}, {float64s, strconv.Itoa},
		{&arrow.Decimal128Type{Precision: 9, Scale: 2}, quoted("%d")}, {texts, quoted("%d")}, {coded, quoted("%d")}}
	// Neighbours among these have the same nearest float64.
	identifiers = []spelling{{int64s, func(n int) string { return strconv.Itoa(1<<60 + n) }}, {texts, func(n int) string { return quoted("%d")(1<<60 + n) }}}
	words       = []spelling{{texts, quoted("map %d")}, {coded, quoted("map %d")}, {arrow.BinaryTypes.LargeString, quoted("map %d")}}
	times       = []spelling{{arrow.FixedWidthTypes.Date32, days(time.DateOnly, time.UTC)}, {arrow.FixedWidthTypes.Timestamp_ns, days(time.DateTime, time.UTC)},
		{texts, days(time.RFC3339, time.FixedZone("", -5*3600))}}
)

func (s spelling) column(name string, values []int) column {
	written := make([]string, len(values))
	for i, n := range values {
		if written[i] = "null"; n != missing {
			written[i] = s.write(n)
		}
	}
	return column{name, s.t, "[" + strings.Join(written, ",") + "]"}
}

// join is random polygons and points with conditions, whose answers are found by trying every pair.
type join struct {
	opts                 polyslab.Options
	reach                float64
	boxes                []box
	x, y                 []float64
	polygonKeys, keys    [][]int // by condition
	lows, highs, amounts [][]int
	layer                *polyslab.Layer
	points               arrow.Record
}

func newJoin(r *rand.Rand, polygons, distinctKeys, points int) *join {
	j := new(join)
	draw := func(n, below int) (values []int) {
		for range n {
			if values = append(values, r.IntN(below)-2); r.IntN(15) == 0 {
				values[len(values)-1] = missing
			}
		}
		return values
	}
	pick := func(family []spelling) spelling { return family[r.IntN(len(family))] }
	for range polygons {
		x, y := float64(r.IntN(20)), float64(r.IntN(20))
		j.boxes = append(j.boxes, box{x, y, x + float64(1+r.IntN(15)), y + float64(1+r.IntN(15))})
	}
	xs, ys := draw(points, 36), draw(points, 36)
	for i := range xs {
		if b := j.boxes[i%polygons]; i%4 == 0 { // near a polygon whose keys the point gets below
			xs[i], ys[i] = int(b.minX)+r.IntN(4)-1, int(b.minY)+r.IntN(4)-1
		}
		if j.x, j.y = append(j.x, float64(xs[i])), append(j.y, float64(ys[i])); xs[i] == missing || ys[i] == missing {
			j.x[i] = math.NaN()
		}
	}
	ofPoints, ofPolygons := []column{numbers[0].column("x", xs), numbers[0].column("y", ys)}, []column{}
	keys := r.IntN(3)
	if distinctKeys > 1000 {
		keys = 1 + r.IntN(2)
	}
	for c := range keys {
		name, family := fmt.Sprint("key", c), [][]spelling{numbers, numbers, identifiers, words}[r.IntN(4)]
		j.polygonKeys, j.keys = append(j.polygonKeys, draw(polygons, distinctKeys)), append(j.keys, draw(points, distinctKeys+1))
		for i := 0; i < points; i += 2 { // so that keys agree even when there are many
			j.keys[c][i] = j.polygonKeys[c][i%polygons]
		}
		ofPolygons, ofPoints = append(ofPolygons, pick(family).column(name, j.polygonKeys[c])), append(ofPoints, pick(family).column(name, j.keys[c]))
		j.opts.Match, distinctKeys = append(j.opts.Match, polyslab.Key{Column: name}), max(2, distinctKeys/100)
	}
	for c := range max(r.IntN(3), 1-keys) {
		between := polyslab.Range{Column: fmt.Sprint("v", c), Low: fmt.Sprint("low", c), High: fmt.Sprint("high", c)}
		family, lows, highs := [][]spelling{numbers, identifiers, times}[r.IntN(3)], draw(polygons, 30), draw(polygons, 3+r.IntN(30))
		for i, low := range lows {
			if low != missing && highs[i] != missing {
				highs[i] += low
			}
		}
		j.lows, j.highs, j.amounts = append(j.lows, lows), append(j.highs, highs), append(j.amounts, draw(points, 36))
		ofPolygons = append(ofPolygons, pick(family).column(between.Low, lows), pick(family).column(between.High, highs))
		ofPoints, j.opts.Between = append(ofPoints, pick(family).column(between.Column, j.amounts[c])), append(j.opts.Between, between)
	}
	j.layer, j.points = layerOf(j.boxes...), table(ofPoints...)
	j.layer.Attributes = table(ofPolygons...)
	return j
}

func (j *join) isNull(point int) bool {
	return math.IsNaN(j.x[point]) || slices.ContainsFunc(slices.Concat(j.keys, j.amounts), func(values []int) bool { return values[point] == missing })
}

func (j *join) admits(point, polygon int) bool {
	for c := range j.keys {
		if j.keys[c][point] != j.polygonKeys[c][polygon] {
			return false
		}
	}
	for c, amounts := range j.amounts {
		if high := j.highs[c][polygon]; amounts[point] < j.lows[c][polygon] || high != missing && amounts[point] >= high {
			return false
		}
	}
	return true
}

func (b box) location(x, y float64) string {
	switch {
	case !b.holds(x, y):
		return "exterior"
	case x == b.minX || x == b.maxX || y == b.minY || y == b.maxY:
		return "boundary"
	}
	return "interior"
}

// want returns a point's rows of results, as "inside polygons location distance".
func (j *join) want(point int) (rows []string) {
	if j.isNull(point) {
		return []string{strings.Repeat(" ", 3)}
	}
	x, y := j.x[point], j.y[point]
	var touching []int
	nearest, distance := -1, math.Inf(1)
	for polygon, b := range j.boxes {
		if !j.admits(point, polygon) {
			continue
		}
		if b.holds(x, y) {
			touching = append(touching, polygon)
		}
		if d := b.distance(x, y); d < distance-1e-9 {
			nearest, distance = polygon, d
		}
	}
	switch area := func(i int) float64 { return (j.boxes[i].maxX - j.boxes[i].minX) * (j.boxes[i].maxY - j.boxes[i].minY) }; j.opts.Pick {
	case polyslab.Last:
		slices.Reverse(touching)
	case polyslab.Smallest:
		slices.SortStableFunc(touching, func(a, b int) int { return cmp.Compare(area(a), area(b)) })
	}
	location := "exterior"
	if len(touching) > 0 {
		location = j.boxes[touching[0]].location(x, y)
	}
	owners := slices.DeleteFunc(touching, func(polygon int) bool {
		return j.opts.Boundary == polyslab.Exclude && j.boxes[polygon].location(x, y) == "boundary"
	})
	inside, far := len(owners) > 0, ""
	if j.opts.Nearest != "" && distance <= j.reach {
		if far = fmt.Sprintf("%.6f", distance); !inside {
			owners = []int{nearest}
		}
	}
	if j.opts.Pick != polyslab.All {
		owners = owners[:min(1, len(owners))]
	}
	list := ""
	for _, owner := range owners {
		if list += fmt.Sprint(owner, ";"); j.opts.Explode && inside {
			rows = append(rows, fmt.Sprintf("true; %d; %s; %s", owner, j.boxes[owner].location(x, y), far))
		}
	}
	if rows == nil {
		rows = []string{fmt.Sprintf("%v; %s %s; %s", inside, list, location, far)}
	}
	return rows
}

func (j *join) check(t *testing.T, name string) (matched int) {
	c := must(polyslab.New(j.layer, j.opts))
	results, points, err := c.ResultsWithRows(t.Context(), j.points)
	defer must(results, err).Release()
	row, counts := 0, map[string]int64{}
	for point := range j.x {
		for _, want := range j.want(point) {
			far := ""
			if results.NumCols() == 4 && results.Column(3).IsValid(row) {
				far = fmt.Sprintf("%.6f", results.Column(3).(*array.Float64).Value(row))
			}
			owners := listed(results.Column(1), row)
			got := strings.Join([]string{listed(results.Column(0), row), owners, listed(results.Column(2), row), far}, " ")
			if got != want || j.opts.Explode && int(points[row]) != point {
				t.Fatalf("%s, %+v: point %d gives %q, want %q", name, j.opts, point, got, want)
			}
			for owner := range strings.FieldsFuncSeq(owners, func(r rune) bool { return r == ';' }) {
				counts[owner]++
				matched++
			}
			row++
		}
	}
	if int64(row) != results.NumRows() {
		t.Fatalf("%s: %d rows, want %d", name, results.NumRows(), row)
	}
	counted := count(t, c, polyslab.CountOptions{}, j.points)
	defer counted.Release()
	for polygon, n := range counted.Column(1).(*array.Int64).Int64Values()[:len(j.boxes)] {
		if n != counts[strconv.Itoa(polygon)] {
			t.Fatalf("%s: polygon %d counts %d, want %d", name, polygon, n, counts[strconv.Itoa(polygon)])
		}
	}
	return matched
}

func TestConditionsAgreeWithABruteForceJoin(t *testing.T) {
	// The sizes lead to groups with an R-tree, without one, and with a shared search for the nearest.
	for _, size := range []struct{ seeds, polygons, keys, points int }{{20, 6, 3, 200}, {25, 150, 3, 300}, {5, 900, 400, 300}, {4, 6000, 30_000, 600}, {2, 20, 3, 9000}} {
		matched := 0
		for seed := range size.seeds {
			r := rand.New(rand.NewPCG(uint64(seed), uint64(size.polygons)))
			j := newJoin(r, size.polygons, size.keys, size.points)
			j.opts.ID, j.opts.Location, j.opts.Allocator, j.reach = true, true, checked(t), 4.5
			for _, j.opts.Pick = range []polyslab.Pick{polyslab.First, polyslab.Last, polyslab.Smallest, polyslab.All} {
				j.opts.Boundary, j.opts.Nearest = polyslab.Boundary(r.IntN(2)), []string{"", "4.5"}[r.IntN(2)]
				j.opts.Explode, j.opts.ExpectedPoints = j.opts.Pick == polyslab.All && r.IntN(2) == 0, []int64{0, 1e6}[r.IntN(2)]
				matched += j.check(t, fmt.Sprintf("%+v, seed %d", size, seed))
			}
		}
		if matched < 50 {
			t.Errorf("%+v: only %d matches were tried", size, matched)
		}
	}
}

func TestConditionsThatCannotWorkSayWhy(t *testing.T) {
	layer := layerOf(rooms[0])
	layer.Attributes = table(column{"level", int64s, `[7]`}, column{"name", texts, `["hall"]`}, column{"from", texts, `["2025-03-01"]`})
	match := func(attribute string) polyslab.Options {
		return polyslab.Options{Match: []polyslab.Key{{Column: "v", Attribute: attribute}}}
	}
	between := func(low, high string) polyslab.Options {
		return polyslab.Options{Between: []polyslab.Range{{Column: "v", Low: low, High: high}}}
	}
	for _, tc := range []struct {
		opts   polyslab.Options
		points arrow.Record
		want   []string
	}{
		{match("level"), inHall(arrow.FixedWidthTypes.Date32, `[null, "2025-01-02"]`), []string{"Options.Match", `2025-01-02 in "v"`, `7 in "level"`}},
		{match("name"), inHall(int64s, `[3]`), []string{"cannot be compared", `3 in "v"`, `"hall" in "name"`}},
		{match("colour"), inHall(int64s, `[3]`), []string{"Options.Match", `no attribute "colour"`}},
		{match("level"), xy(`[1]`, `[1]`), []string{"Options.Match", `no column is named "v"`}},
		{between("from", ""), inHall(int64s, `[3]`), []string{"Options.Between", `3 in "v"`, `"2025-03-01" in "from"`}},
		{between("from", ""), inHall(texts, `["1/3/2025"]`), []string{`"1/3/2025" is not a date`, "2025-03-01"}},
		{between("name", ""), inHall(int64s, `[3]`), []string{`polygon 0 has "hall"`}},
		{between("level", "from"), inHall(int64s, `[3]`), []string{"all the bounds numbers"}},
		{between("", ""), inHall(int64s, `[3]`), []string{"needs an attribute"}},
		{polyslab.Options{Explode: true}, inHall(int64s, `[3]`), []string{"Options.Pick"}},
	} {
		c, err := polyslab.New(layer, tc.opts)
		if err == nil {
			_, err = c.Classify(t.Context(), tc.points)
		}
		wantError(t, err, tc.want...)
	}

	lenient := between("from", "")
	lenient.BadRowsNull = true
	wantColumns(t, must(must(polyslab.New(layer, lenient)).Results(t.Context(), inHall(texts, `["soon", "2025-03-01"]`))), "inside [(null) true]")

	c := must(polyslab.New(layer, match("level")))
	wantError(t, c.ClassifyXY(t.Context(), nil, nil, nil), `["v"]`)
	wantColumns(t, must(c.Results(t.Context(), inHall(texts, `[null, "e1m7"]`))), "inside [(null) false]")
	wantError(t, errors.Join(c.Notes()...), `"e1m7" in "v"`, `7 in "level"`)
	wantColumns(t, must(c.Results(t.Context(), inHall(texts, `["7.0"]`))), "inside [true]")
	if notes := c.Notes(); len(notes) > 0 {
		t.Errorf("a key has agreed, but the notes are %v", notes)
	}
}

func TestExplodeRepeatsTheBatchsRows(t *testing.T) {
	c := must(polyslab.New(roomLayer(), polyslab.Options{Pick: polyslab.All, Explode: true, Keep: []string{"floor"}, Allocator: checked(t)}))
	wantColumns(t, must(c.Append(t.Context(), xy(`[50, 0, null, 70]`, `[50, 0, 0, 20]`))),
		"x [50 50 50 0 (null) 70]", "y [50 50 50 0 0 20]", "inside [true true true false (null) true]", "floor [1 2 (null) (null) (null) 1]")
	wantColumns(t, must(c.Append(t.Context(), xy(`[]`, `[]`))), "x []", "y []", "inside []", "floor []")
	if _, _, owners, matches, err := c.PlaceMatches(t.Context(), xy(`[50, 0, 70]`, `[50, 0, 20]`)); fmt.Sprint(owners, matches, err) != "[0 -1 2] [0 1 3 2] <nil>" {
		t.Errorf("PlaceMatches gave %v, %v, %v", owners, matches, err)
	}
}
