package polyslab_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest"
)

func Example() {
	// ingest.ReadLayer reads a layer from a file. This one is made by hand.
	var square index.Polygons
	if err := square.AddRing([]float64{0, 0, 4, 0, 4, 4, 0, 4}); err != nil {
		log.Fatal(err)
	}
	c, err := polyslab.New(&polyslab.Layer{Polygons: &square}, polyslab.Options{})
	if err != nil {
		log.Fatal(err)
	}

	schema := arrow.NewSchema([]arrow.Field{
		{Name: "x", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		{Name: "y", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema,
		strings.NewReader(`[{"x": 1, "y": 1}, {"x": 9, "y": 1}, {"x": null, "y": 1}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()

	inside, err := c.Classify(context.Background(), batch)
	if err != nil {
		log.Fatal(err)
	}
	defer inside.Release()
	fmt.Println(inside)
	// Output: [true false (null)]
}

func Example_file() {
	layer, err := ingest.ReadLayer("testdata/districts.geojson", ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	districts, err := polyslab.New(layer, polyslab.Options{Keep: []string{"name"}})
	if err != nil {
		log.Fatal(err)
	}
	batch := lonLat(`[2.35, 2.55, 2.9]`, `[48.86, 49, 48.6]`)
	defer batch.Release()
	tagged, err := districts.Append(context.Background(), batch)
	if err != nil {
		log.Fatal(err)
	}
	defer tagged.Release()
	show(tagged)
	// Output:
	// lon [2.35 2.55 2.9]
	// lat [48.86 49 48.6]
	// inside [true true false]
	// name ["city" "airport" (null)]
}

// park is a lawn with a pond in it.
func park() *polyslab.Layer {
	layer := layerOf(box{0, 0, 10, 10}, box{2, 2, 4, 4})
	layer.Attributes = table(column{"name", texts, `["lawn", "pond"]`})
	return layer
}

func ducks() arrow.Record {
	return table(column{"x", float64s, `[3, 8, 12, 50]`}, column{"y", float64s, `[3, 8, 5, 5]`}, column{"eggs", int64s, `[4, 0, 7, 1]`})
}

func show(record arrow.Record) {
	for i, values := range record.Columns() {
		fmt.Println(record.ColumnName(i), values)
	}
}

func ExampleClassifier_Append() {
	c, err := polyslab.New(park(), polyslab.Options{Pick: polyslab.Smallest, Nearest: "5", Keep: []string{"name"}})
	if err != nil {
		log.Fatal(err)
	}
	batch := ducks()
	defer batch.Release()
	appended, err := c.Append(context.Background(), batch)
	if err != nil {
		log.Fatal(err)
	}
	defer appended.Release()
	show(appended)
	// Output:
	// x [3 8 12 50]
	// y [3 8 5 5]
	// eggs [4 0 7 1]
	// inside [true true false false]
	// distance [0 0 2 (null)]
	// name ["pond" "lawn" "lawn" (null)]
}

func ExampleClassifier_Stream() {
	c, err := polyslab.New(park(), polyslab.Options{Pick: polyslab.All, ID: true})
	if err != nil {
		log.Fatal(err)
	}
	batch := ducks()
	defer batch.Release()
	points, err := array.NewRecordReader(batch.Schema(), []arrow.Record{batch, batch})
	if err != nil {
		log.Fatal(err)
	}
	defer points.Release()

	results, err := c.Stream(context.Background(), points)
	if err != nil {
		log.Fatal(err)
	}
	defer results.Release()
	for results.Next() {
		fmt.Println(results.Record().Column(4)) // valid until the next call of Next
	}
	if err := results.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [[0 1] [0] [] []]
	// [[0 1] [0] [] []]
}

func ExampleClassifier_ClassifyXY() {
	c, err := polyslab.New(park(), polyslab.Options{Pick: polyslab.Last})
	if err != nil {
		log.Fatal(err)
	}
	owners := make([]int32, 3)
	if err := c.ClassifyXY(context.Background(), []float64{3, 8, 12}, []float64{3, 8, 5}, owners); err != nil {
		log.Fatal(err)
	}
	fmt.Println(owners)
	fmt.Println(c.Locate(2, 3))
	// Output:
	// [1 0 -1]
	// 1 boundary
}

func ExampleCounter() {
	c, err := polyslab.New(park(), polyslab.Options{Pick: polyslab.Smallest, Keep: []string{"name"}})
	if err != nil {
		log.Fatal(err)
	}
	counter, err := c.NewCounter(polyslab.CountOptions{Sum: []string{"eggs"}})
	if err != nil {
		log.Fatal(err)
	}
	batch := ducks()
	defer batch.Release()
	if err := counter.Add(context.Background(), batch); err != nil {
		log.Fatal(err)
	}
	counts, err := counter.Result()
	if err != nil {
		log.Fatal(err)
	}
	defer counts.Release()
	show(counts)
	// Output:
	// polygon [0 1 (null)]
	// name ["lawn" "pond" (null)]
	// count [1 1 2]
	// sum_eggs [0 4 8]
}
