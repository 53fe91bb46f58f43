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
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "lon", Type: arrow.PrimitiveTypes.Float64},
		{Name: "lat", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		`[{"lon": 2.35, "lat": 48.86}, {"lon": 2.55, "lat": 49}, {"lon": 2.9, "lat": 48.6}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()

	tagged, err := districts.Append(context.Background(), batch)
	if err != nil {
		log.Fatal(err)
	}
	defer tagged.Release()
	for i, column := range tagged.Columns() {
		fmt.Println(tagged.ColumnName(i), column)
	}
	// Output:
	// lon [2.35 2.55 2.9]
	// lat [48.86 49 48.6]
	// inside [true true false]
	// name ["city" "airport" (null)]
}

// The centre lies within the city, and each point names the one that it is meant for.
func ExampleKey() {
	layer, err := ingest.ReadLayer("testdata/districts.geojson", ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c, err := polyslab.New(layer, polyslab.Options{ID: true, Match: []polyslab.Key{{Column: "zone", Attribute: "name"}}})
	if err != nil {
		log.Fatal(err)
	}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "lon", Type: arrow.PrimitiveTypes.Float64},
		{Name: "lat", Type: arrow.PrimitiveTypes.Float64},
		{Name: "zone", Type: arrow.BinaryTypes.String},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		`[{"lon": 2.35, "lat": 48.86, "zone": "centre"}, {"lon": 2.35, "lat": 48.86, "zone": "airport"}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()

	results, err := c.Results(context.Background(), batch)
	if err != nil {
		log.Fatal(err)
	}
	defer results.Release()
	for i, column := range results.Columns() {
		fmt.Println(results.ColumnName(i), column)
	}
	// Output:
	// inside [true false]
	// polygon [1 (null)]
}

func ExampleClassifier_Stream() {
	layer, err := ingest.ReadLayer("testdata/districts.geojson", ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c, err := polyslab.New(layer, polyslab.Options{Pick: polyslab.All, ID: true})
	if err != nil {
		log.Fatal(err)
	}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "lon", Type: arrow.PrimitiveTypes.Float64},
		{Name: "lat", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		`[{"lon": 2.35, "lat": 48.86}, {"lon": 2.55, "lat": 49}, {"lon": 2.9, "lat": 48.6}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()

	points, err := array.NewRecordReader(schema, []arrow.Record{batch, batch})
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
		fmt.Println(results.Record().Column(3)) // valid until the next call of Next
	}
	if err := results.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [[0 1] [2] []]
	// [[0 1] [2] []]
}

func ExampleClassifier_ClassifyXY() {
	layer, err := ingest.ReadLayer("testdata/districts.geojson", ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c, err := polyslab.New(layer, polyslab.Options{Pick: polyslab.Smallest})
	if err != nil {
		log.Fatal(err)
	}
	owners := make([]int32, 3)
	if err := c.ClassifyXY(context.Background(), []float64{2.35, 2.29, 2.9}, []float64{48.86, 48.86, 48.6}, owners); err != nil {
		log.Fatal(err)
	}
	fmt.Println(owners)
	fmt.Println(c.Locate(2.55, 49))
	// Output:
	// [1 0 -1]
	// 2 interior
}

func ExampleCounter() {
	layer, err := ingest.ReadLayer("testdata/districts.geojson", ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c, err := polyslab.New(layer, polyslab.Options{Keep: []string{"name"}})
	if err != nil {
		log.Fatal(err)
	}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "lon", Type: arrow.PrimitiveTypes.Float64},
		{Name: "lat", Type: arrow.PrimitiveTypes.Float64},
		{Name: "fare", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		`[{"lon": 2.35, "lat": 48.86, "fare": 10}, {"lon": 2.29, "lat": 48.86, "fare": 15}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()

	counter, err := c.NewCounter(polyslab.CountOptions{Mean: []string{"fare"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := counter.Add(context.Background(), batch); err != nil {
		log.Fatal(err)
	}
	counts, err := counter.Result()
	if err != nil {
		log.Fatal(err)
	}
	defer counts.Release()
	for i, column := range counts.Columns() {
		fmt.Println(counts.ColumnName(i), column)
	}
	// Output:
	// polygon [0 1 2 (null)]
	// name ["city" "centre" "airport" (null)]
	// count [2 0 0 0]
	// mean_fare [12.5 (null) (null) (null)]
}
