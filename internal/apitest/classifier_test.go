package apitest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
)

// answer is a row of results for the rooms.
type answer struct {
	null, inside   bool
	owners         string
	location, name string
	distance       float64 // -1 for null
}

// matchesOf returns the rooms that own a point, the preferred first, and the distance to them.
func matchesOf(x, y float64, pick polyslab.Pick, reach float64) (owners []int32, distance float64) {
	nearest := slices.MinFunc(rooms, func(a, b box) int { return cmp.Compare(a.distance(x, y), b.distance(x, y)) })
	if distance = nearest.distance(x, y); distance > reach {
		return nil, -1
	} else if distance > 0 {
		return []int32{int32(slices.Index(rooms, nearest))}, distance
	}
	for i, room := range rooms {
		if room.holds(x, y) {
			owners = append(owners, int32(i))
		}
	}
	switch area := func(i int32) float64 { return (rooms[i].maxX - rooms[i].minX) * (rooms[i].maxY - rooms[i].minY) }; pick {
	case polyslab.All:
		return owners, 0
	case polyslab.Last:
		slices.Reverse(owners)
	case polyslab.Smallest:
		slices.SortStableFunc(owners, func(a, b int32) int { return cmp.Compare(area(a), area(b)) })
	}
	return owners[:1], 0
}

func expect(x, y float64, pick polyslab.Pick, reach float64, names arrow.Array) answer {
	if math.IsNaN(x) {
		return answer{null: true, distance: -1}
	}
	owners, distance := matchesOf(x, y, pick, reach)
	a := answer{inside: distance == 0, distance: distance, location: "exterior"}
	if a.inside {
		a.location = "interior"
		if b := rooms[owners[0]]; x == b.minX || x == b.maxX || y == b.minY || y == b.maxY {
			a.location = "boundary"
		}
	}
	for _, owner := range owners {
		a.owners += fmt.Sprint(owner, ";")
		if names.IsValid(int(owner)) {
			a.name += names.ValueStr(int(owner)) + ";"
		}
	}
	return a
}

// listed writes a value, or each in a list, that is not null.
func listed(values arrow.Array, row int) (text string) {
	if values.IsNull(row) {
		return ""
	}
	switch values := values.(type) {
	case *array.Dictionary:
		return listed(values.Dictionary(), values.GetValueIndex(row))
	case *array.List:
		for i, end := values.ValueOffsets(row); i < end; i++ {
			text += listed(values.ListValues(), int(i))
		}
		return text
	}
	return values.ValueStr(row) + ";"
}

func answerAt(results arrow.Record, row int) answer {
	inside := results.Column(0).(*array.Boolean)
	a := answer{null: inside.IsNull(row), owners: listed(results.Column(1), row), distance: -1}
	a.name = listed(results.Column(int(results.NumCols())-1), row)
	if location := listed(results.Column(2), row); location != "" {
		a.inside, a.location = inside.Value(row), location[:len(location)-1]
	}
	if distances, ok := results.Column(3).(*array.Float64); ok && distances.IsValid(row) {
		a.distance = distances.Value(row)
	} else if !ok && a.inside {
		a.distance = 0
	}
	return a
}

func TestResultsAreTheSameHoweverTheWorkIsDivided(t *testing.T) {
	mem, layer := checked(t), roomLayer()
	batch, x, y := scatter(mem, 40_000)
	defer batch.Release()
	for _, pick := range []polyslab.Pick{polyslab.First, polyslab.Last, polyslab.Smallest, polyslab.All} {
		for nearest, reach := range map[string]float64{"": 0, "5": 5} {
			want := make([]answer, len(x))
			for i := range want {
				want[i] = expect(x[i], y[i], pick, reach, layer.Attributes.Column(0))
			}
			for _, split := range []struct{ workers, rows int }{{1, 37}, {2, 4097}, {3, len(x)}} {
				c := must(polyslab.New(layer, polyslab.Options{Pick: pick, Nearest: nearest, ID: true, Location: true,
					Keep: []string{"name"}, Dictionary: split.workers == 2, Workers: split.workers, Allocator: mem}))
				for start := 0; start < len(x); start += split.rows {
					part := batch.NewSlice(int64(start), int64(min(start+split.rows, len(x))))
					results := must(c.Results(t.Context(), part))
					for row := range int(part.NumRows()) {
						got, want := answerAt(results, row), want[start+row]
						if math.Abs(got.distance-want.distance) < 1e-12 {
							got.distance = want.distance
						}
						if got != want {
							t.Fatalf("pick %d, nearest %q, %+v: (%v, %v) gives %+v, want %+v", pick, nearest, split, x[start+row], y[start+row], got, want)
						}
					}
					results.Release()
					part.Release()
				}
			}
		}
	}
}

func TestEveryCallAgrees(t *testing.T) {
	mem := checked(t)
	batch, x, y := scatter(mem, 30_000)
	defer batch.Release()
	c := must(polyslab.New(roomLayer(), polyslab.Options{ID: true, Location: true, Boundary: polyslab.Exclude, Allocator: mem, Workers: 2}))
	appended := must(c.Append(t.Context(), batch))
	defer appended.Release()
	stats := c.Stats()
	if appended.Column(0) != batch.Column(0) {
		t.Error("Append did not pass the points' own column on")
	}
	for i, alone := range []arrow.Array{must(c.Classify(t.Context(), batch)), must(c.Owners(t.Context(), batch)), must(c.Locations(t.Context(), batch))} {
		if !array.Equal(alone, appended.Column(2+i)) {
			t.Errorf("%s alone differs from the appended column", appended.ColumnName(2+i))
		}
		alone.Release()
	}
	owners := make([]int32, len(x))
	if err := c.ClassifyXY(t.Context(), x, y, owners); err != nil {
		t.Fatal(err)
	}
	wantStats := polyslab.Stats{Points: int64(len(x))}
	for i, owner := range owners {
		want := int32(slices.IndexFunc(rooms, func(b box) bool { return b.minX < x[i] && x[i] < b.maxX && b.minY < y[i] && y[i] < b.maxY }))
		if math.IsNaN(x[i]) {
			want = polyslab.Invalid
			wantStats.Null++
		} else if want >= 0 {
			wantStats.Inside++
		}
		column := appended.Column(3).(*array.Int32)
		if single, _ := c.Locate(x[i], y[i]); owner != want || single != want || column.IsValid(i) != (want >= 0) || want >= 0 && column.Value(i) != want {
			t.Fatalf("(%v, %v): owners %d, %d and %s, want %d", x[i], y[i], owner, single, column.ValueStr(i), want)
		}
	}
	if stats != wantStats {
		t.Errorf("Stats() = %+v, want %+v", stats, wantStats)
	}
	wantError(t, c.ClassifyXY(t.Context(), x, y[1:], owners), "lengths")
}

func TestNoRowsAndNoPolygons(t *testing.T) {
	for _, pick := range []polyslab.Pick{polyslab.First, polyslab.All} {
		opts := polyslab.Options{ID: true, Location: true, Keep: []string{"name"}, Nearest: "1", Pick: pick, Allocator: checked(t)}
		wantColumns(t, must(must(polyslab.New(roomLayer(), opts)).Results(t.Context(), xy(`[]`, `[]`))),
			"inside []", "polygon []", "location []", "distance []", "name []")

		nothing, none := layerOf(), map[polyslab.Pick]string{polyslab.First: "[(null)]", polyslab.All: "[[]]"}[pick]
		nothing.Attributes = table(column{"name", texts, `[]`})
		wantColumns(t, must(must(polyslab.New(nothing, opts)).Results(t.Context(), xy(`[1]`, `[1]`))),
			"inside [false]", "polygon "+none, `location ["exterior"]`, "distance [(null)]", "name "+none)
	}
}

func TestTheIndexGrowsWithThePoints(t *testing.T) {
	c := must(polyslab.New(roomLayer(), polyslab.Options{}))
	few, _, _ := scatter(memory.DefaultAllocator, 2)
	must(c.Classify(t.Context(), few)).Release()
	small := c.Index().Bytes()

	// A context that is cancelled during the build leaves the classifier working.
	many, _, _ := scatter(memory.DefaultAllocator, 200_000)
	if _, err := c.Classify(cancelAfter(1), many); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled build gave %v", err)
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { must(c.WithColumns("x", "y", "").Classify(t.Context(), many)).Release() })
	}
	callers.Wait()
	if grown := c.Index().Bytes(); grown <= small {
		t.Errorf("the index took %d bytes after 2 points and %d after 800,000", small, grown)
	}
	if hinted := must(polyslab.New(roomLayer(), polyslab.Options{ExpectedPoints: 1e9})); hinted.Index().Bytes() <= small {
		t.Error("ExpectedPoints did not grow the index")
	}
}

// countdown is a context that is cancelled on being consulted for the nth time.
type countdown struct {
	context.Context
	cancel func()
	left   atomic.Int32
}

func cancelAfter(n int32) *countdown {
	c := new(countdown)
	c.Context, c.cancel = context.WithCancel(context.Background())
	c.left.Store(n)
	return c
}

func (c *countdown) tick() {
	if c.left.Add(-1) <= 0 {
		c.cancel()
	}
}

func (c *countdown) Err() error { c.tick(); return c.Context.Err() }

func (c *countdown) Done() <-chan struct{} { c.tick(); return c.Context.Done() }

func TestCancellationAtAnyMomentLeaksNothing(t *testing.T) {
	mem := checked(t)
	batch, _, _ := scatter(mem, 25_000)
	defer batch.Release()
	c := must(polyslab.New(roomLayer(), polyslab.Options{Pick: polyslab.All, ID: true, Location: true, Keep: []string{"name", "floor"}, Workers: 2, Allocator: mem, ExpectedPoints: 1e9}))
	for n := int32(1); ; n++ {
		record, err := c.Append(cancelAfter(n), batch)
		if err == nil {
			record.Release()
			if n < 20 {
				t.Errorf("the context was consulted only %d times", n)
			}
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}

func TestTheFirstBadRowIsReported(t *testing.T) {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range 60_000 {
		if row < 20_479 {
			b.Append("POINT (1 2)")
		} else {
			b.Append("LINESTRING (0 0, 1 1)")
		}
	}
	batch := recordOf([]string{"wkt"}, b.NewArray())
	for _, workers := range []int{1, 4} {
		_, err := must(polyslab.New(roomLayer(), polyslab.Options{Workers: workers, Allocator: checked(t)})).Classify(t.Context(), batch)
		if bad, ok := errors.AsType[*polyslab.RowError](err); !ok || bad.Row != 20_479 || bad.Column != "wkt" {
			t.Errorf("%d workers: got %v", workers, err)
		}
	}
}

func TestADamagedBatchIsAnErrorOnAnyWorker(t *testing.T) {
	const rows = 60_000
	offsets := make([]int32, rows+1)
	offsets[rows/2] = 1 << 20 // far past the text
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets)), memory.NewBufferBytes([]byte{1})}
	batch := recordOf([]string{"wkb"}, array.MakeFromData(array.NewData(arrow.BinaryTypes.Binary, rows, buffers, nil, 0, 0)))
	c := must(polyslab.New(roomLayer(), polyslab.Options{Workers: 4, Allocator: checked(t)}))
	_, err := c.Owners(t.Context(), batch)
	wantError(t, err, "damaged batch")
	wantColumns(t, must(c.Results(t.Context(), xy(`[20]`, `[20]`))), "inside [true]")
}

func TestOptionsAreChecked(t *testing.T) {
	for want, opts := range map[string]polyslab.Options{
		`["name" "floor"]`: {Keep: []string{"colour"}},
		"Options.Workers":  {Workers: -1},
		"must be finite":   {Scale: math.NaN()},
		"constants":        {Pick: 9},
		"such as 500m":     {Nearest: "-3"},
		`"5 miles"`:        {Nearest: "5 miles"},
	} {
		_, err := polyslab.New(roomLayer(), opts)
		wantError(t, err, want)
	}
	_, err := polyslab.New(nil, polyslab.Options{})
	wantError(t, err, "no Polygons")
	short := roomLayer()
	short.Attributes = short.Attributes.NewSlice(0, 2)
	_, err = polyslab.New(short, polyslab.Options{})
	wantError(t, err, "5 polygons but 2 rows")
}

func TestAddedColumnsNeverHideOthers(t *testing.T) {
	points := table(column{"x", float64s, `[20]`}, column{"y", float64s, `[20]`}, column{"NAME", texts, `["Ada"]`})
	opts := polyslab.Options{Keep: []string{"name", "Floor", "floor"}}
	c := must(polyslab.New(roomLayer(), opts))
	wantColumns(t, must(c.Results(t.Context(), points)), "inside [true]", `polygon_name ["hall"]`, "floor [1]")

	once := must(c.Append(t.Context(), points))
	_, err := c.Append(t.Context(), once)
	wantError(t, err, `"inside"`, "Options.Prefix")
	must(c.Classify(t.Context(), once)).Release()
	opts.Prefix = "b_"
	wantColumns(t, must(must(polyslab.New(roomLayer(), opts)).Results(t.Context(), once)), "b_inside [true]", `b_name ["hall"]`, "b_floor [1]")
}

func BenchmarkBatch(b *testing.B) {
	for _, tc := range []struct {
		name string
		opts polyslab.Options
	}{
		{"inside", polyslab.Options{}},
		{"id", polyslab.Options{ID: true}},
		{"location", polyslab.Options{Location: true}},
		{"keep-number", polyslab.Options{Keep: []string{"floor"}}},
		{"keep-text", polyslab.Options{Keep: []string{"name"}}},
		{"keep-dictionary", polyslab.Options{Keep: []string{"name"}, Dictionary: true}},
		{"all", polyslab.Options{ID: true, Pick: polyslab.All}},
		{"scaled", polyslab.Options{Offset: [2]float64{1, 1}}},
	} {
		for _, rows := range []int{1 << 10, 1 << 16} {
			b.Run(fmt.Sprint(tc.name, "/", rows), func(b *testing.B) {
				tc.opts.ExpectedPoints = 1e9
				c, batch := must(polyslab.New(roomLayer(), tc.opts)), spread(rows)
				b.ReportAllocs()
				for b.Loop() {
					must(c.Results(b.Context(), batch)).Release()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/point")
			})
		}
	}
}
