package apitest

import (
	"fmt"
	"math"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
)

func lonLat(lon, lat string) arrow.Record {
	return table(column{"lon", float64s, lon}, column{"lat", float64s, lat})
}

func inSystem(system string, boxes ...box) *polyslab.Layer {
	layer := layerOf(boxes...)
	layer.CRS = system
	return layer
}

// timesSquare is 2,000 feet each way around 73.9855°W 40.758°N, in EPSG:2263.
var timesSquare = box{987_270, 214_440, 989_270, 216_440}

func TestScaleFlipAndOffsetLeaveTheBatchAlone(t *testing.T) {
	c := must(polyslab.New(roomLayer(), polyslab.Options{Scale: 10, FlipY: true, Offset: [2]float64{5, 100}, ID: true}))
	points := xy(`[6.5, 1, null]`, `[8, 1, 1]`)
	wantColumns(t, must(c.Append(t.Context(), points)), "x [6.5 1 (null)]", "y [8 1 1]", "inside [true false (null)]", "polygon [2 (null) (null)]")
	if x, y, err := c.Coordinates(points); fmt.Sprint(x, y, err) != "[70 15 NaN] [20 90 NaN] <nil>" {
		t.Errorf("Coordinates gave %v, %v, %v", x, y, err)
	}
	if x, y, owners, err := c.Place(t.Context(), points); fmt.Sprint(x, y, owners, err) != "[70 15 NaN] [20 90 NaN] [2 -1 -2] <nil>" {
		t.Errorf("Place gave %v, %v, %v, %v", x, y, owners, err)
	}
	if owner, _ := c.Locate(6.5, 8); owner != 2 {
		t.Errorf("Locate gave %d", owner)
	}
}

func TestLonLatPointsAreProjected(t *testing.T) {
	c := must(polyslab.New(inSystem("EPSG:2263", timesSquare), polyslab.Options{}))
	wantColumns(t, must(c.Results(t.Context(), lonLat(`[-73.9855, -73.9, -73.9855, null]`, `[40.758, 40.758, 140, 500]`))), "inside [true false (null) (null)]")
	if got, want := c.Stats(), (polyslab.Stats{Points: 4, Inside: 1, Null: 2, OutOfRange: 1}); got != want || c.Check() != nil {
		t.Errorf("Stats() = %+v, want %+v; Check() = %v", got, want, c.Check())
	}
}

func TestCoordinatesThatDoNotLineUpAreErrors(t *testing.T) {
	_, err := must(polyslab.New(layerOf(timesSquare), polyslab.Options{})).Classify(t.Context(), lonLat(`[-74]`, `[41]`))
	wantError(t, err, "cannot be degrees")

	c := must(polyslab.New(inSystem("EPSG:2263", timesSquare), polyslab.Options{}))
	points := xy(`[-73.9855]`, `[40.758]`)
	stream := must(c.Stream(t.Context(), must(array.NewRecordReader(points.Schema(), []arrow.Record{points}))))
	defer stream.Release()
	for stream.Next() {
	}
	wantError(t, stream.Err(), "look like degrees", "Options.PointsCRS")

	another := c.WithColumns("", "", "")
	if another.Check() != nil || another.Stats().Points != 0 {
		t.Error("WithColumns did not start a new run")
	}
	counter := must(another.NewCounter(polyslab.CountOptions{}))
	if err := counter.Add(t.Context(), points); err != nil {
		t.Fatal(err)
	}
	_, err = counter.Result()
	wantError(t, err, "look like degrees")
}

func TestNearestUnits(t *testing.T) {
	const degree = 111_319.49 // of longitude on the equator, in metres
	equator, feet := box{10, -1, 11, 1}, xy(`[989370]`, `[215000]`)
	for _, tc := range []struct {
		layer           *polyslab.Layer
		points          arrow.Record
		nearest, system string
		want            float64
		refusal         string
	}{
		{inSystem("EPSG:4326", equator), xy(`[9.99]`, `[0]`), "2 km", "", degree / 100, ""},
		{inSystem("", equator), lonLat(`[9.99]`, `[0]`), "1200M", "", degree / 100, ""},
		{inSystem("EPSG:4326", equator), xy(`[9.5]`, `[0]`), "1", "same", 0.5, ""},
		{inSystem("", equator), xy(`[9.5]`, `[0]`), "0.5", "", 0.5, ""},
		{inSystem("EPSG:2263", timesSquare), feet, "101", "", 100, ""},
		{inSystem("EPSG:2263", timesSquare), feet, "31m", "", 30.48, ""},
		{inSystem("EPSG:2263", timesSquare), feet, "101 ft", "", 30.48, ""},
		{inSystem("EPSG:4326", equator), xy(`[9.99]`, `[0]`), "0.7mi", "", degree / 100, ""},
		{inSystem("EPSG:4326", equator), xy(`[9]`, `[0]`), "5", "", 0, "add a unit"},
		{inSystem("", equator), lonLat(`[9]`, `[0]`), "5", "", 0, "add a unit"},
		{inSystem("", equator), xy(`[9]`, `[0]`), "5m", "", 0, "bare number"},
		{inSystem("EPSG:3857", timesSquare), feet, "5m", "", 0, "bare number"},
		{inSystem("EPSG:4326", timesSquare), feet, "5m", "", 0, "cannot be degrees"},
	} {
		c, err := polyslab.New(tc.layer, polyslab.Options{Nearest: tc.nearest, PointsCRS: tc.system})
		var results arrow.Record
		if err == nil {
			results, err = c.Results(t.Context(), tc.points)
		}
		if tc.refusal != "" {
			wantError(t, err, tc.refusal)
		} else if got := must(results, err).Column(1).(*array.Float64); got.IsNull(0) || math.Abs(got.Value(0)/tc.want-1) > 1e-4 {
			t.Errorf("%s in %q: distance %v, want %v", tc.nearest, tc.layer.CRS, got, tc.want)
		}
	}
}

func TestLatLonIsLatitudeFirstAndProjected(t *testing.T) {
	c := must(polyslab.New(inSystem("EPSG:2263", timesSquare), polyslab.Options{LatLon: "at"}))
	wantColumns(t, must(c.Results(t.Context(), table(column{"at", texts, `["(40.758, -73.9855)", "40.7, -74", null]`}))), "inside [true false (null)]")
}
