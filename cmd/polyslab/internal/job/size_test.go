package job

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
)

func TestBlocksAreSizedByWhatTheyProduce(t *testing.T) {
	const polygons = 1000
	squares := func(apart float64) *polyslab.Layer {
		layer := &polyslab.Layer{Polygons: new(index.Polygons)}
		text := arrow.BinaryTypes.String
		b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "name", Type: text}, {Name: "essay", Type: text}}, nil))
		for i := range polygons {
			x := apart * float64(i)
			layer.Polygons.AddPolygon()
			layer.Polygons.AddPart(index.EvenOdd)
			layer.Polygons.AddRing([]float64{x, 0, x + 1, 0, x + 1, 1, x, 1})
			b.Field(0).(*array.StringBuilder).Append("short")
			b.Field(1).(*array.StringBuilder).Append(strings.Repeat("a", 10*i))
		}
		layer.Attributes = b.NewRecord()
		return layer
	}
	for _, tc := range []struct {
		name     string
		apart    float64
		options  polyslab.Options
		rowBytes int // at least, in the worst place; 0 if the source's own size will do
	}{
		{"plain", 0, polyslab.Options{Keep: []string{"name"}}, 0},
		{"all of none", 2, polyslab.Options{Pick: polyslab.All, ID: true}, 0},
		{"all of a pile", 0, polyslab.Options{Pick: polyslab.All, ID: true}, 4 * polygons},
		{"all of a pile with its own keys", 0, polyslab.Options{Pick: polyslab.All, Match: []polyslab.Key{{Column: "essay"}}}, 0},
		{"a long attribute", 2, polyslab.Options{Keep: []string{"Essay"}}, 9990},
		{"every attribute", 2, polyslab.Options{Keep: []string{"*"}}, 9990},
	} {
		j := &Job{Layer: squares(tc.apart), spec: Spec{Options: tc.options}}
		var err error
		if j.Classifier, err = polyslab.New(j.Layer, tc.options); err != nil {
			t.Fatal(err)
		}
		rows := j.maxRows(j.matchBytes())
		if (rows == 0) != (tc.rowBytes == 0) || rows*tc.rowBytes > blockBytes {
			t.Errorf("%s: %d rows", tc.name, rows)
		}
	}
}
