package arrow18_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
)

func squareAndPoints(options polyslab.Options) (*polyslab.Classifier, arrow.RecordBatch) {
	square := new(index.Polygons)
	if err := square.AddRing([]float64{0, 0, 4, 0, 4, 4, 0, 4}); err != nil {
		log.Fatal(err)
	}
	classifier, err := polyslab.New(&polyslab.Layer{Polygons: square}, options)
	if err != nil {
		log.Fatal(err)
	}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "x", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		{Name: "y", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	}, nil)
	rows := strings.NewReader(`[{"x":1,"y":1}, {"x":9,"y":1}, {"x":null,"y":1}]`)
	points, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, rows)
	if err != nil {
		log.Fatal(err)
	}
	return classifier, points
}

func ExampleClassify() {
	classifier, points := squareAndPoints(polyslab.Options{})
	defer points.Release()

	inside, err := arrow18.Classify(context.Background(), classifier, points)
	if err != nil {
		log.Fatal(err)
	}
	defer inside.Release()
	fmt.Println(inside)
	// Output: [true false (null)]
}

func ExampleAppend() {
	classifier, points := squareAndPoints(polyslab.Options{ID: true})
	defer points.Release()

	batch, err := arrow18.Append(context.Background(), classifier, points)
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()
	for i, column := range batch.Columns() {
		fmt.Println(batch.ColumnName(i), column)
	}
	// Output:
	// x [1 9 (null)]
	// y [1 1 1]
	// inside [true false (null)]
	// polygon [0 (null) (null)]
}
