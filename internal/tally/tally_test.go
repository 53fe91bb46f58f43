package tally

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/emit"
	"github.com/polyslab/polyslab/internal/stage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheTablesOfSeveralWorkersAreMerged(t *testing.T) {
	v, schema := []string{"v"}, arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.PrimitiveTypes.Float64, Nullable: true}}, nil)
	tally := must(New(Layer{Polygons: 2, Selected: func(int) bool { return true }, Layout: new(emit.Layout)}, Options{Sum: v, Mean: v, Min: v, Max: v}))
	add := func(rows string, owners ...int32) {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		if err := must(tally.Emitter(must(batch, err))).Emit(&stage.Block{End: len(owners), Answers: index.Answers{Owner: owners}}); err != nil {
			t.Fatal(err)
		}
	}
	add(`[{"v": 1e30}, {}, {"v": -4}, {"v": 99}]`, 0, 0, 1, index.Invalid)
	busy := tally.borrow() // as if its worker were still at it
	add(`[{"v": -1e30}, {"v": 3}, {}, {"v": -2}, {}]`, 0, 0, 0, 1, index.None)
	tally.giveBack(busy)

	result := must(tally.Result(&column.Maker{Allocator: memory.DefaultAllocator, Crew: new(crew.Crew)}))
	const want = "[[0 1 (null)] [5 2 1] [3 -6 0] [1 -3 (null)] [-1e+30 -4 (null)] [1e+30 -2 (null)]]"
	if got := fmt.Sprint(result.Columns()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
