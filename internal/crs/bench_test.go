package crs

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkApply is also run by bench/compare/crs.py, which gives pyproj the same codes and boxes.
func BenchmarkApply(b *testing.B) {
	for _, tc := range []struct {
		code string
		box  Extent
	}{
		{"32618", Extent{-78, 0, -72, 84}},
		{"2263", Extent{-74.3, 40.4, -71.8, 41.3}},
		{"5070", Extent{-125, 24, -66, 50}},
		{"3035", Extent{-10, 35, 40, 70}},
		{"3857", Extent{-180, -85, 180, 85}},
		{"27700", Extent{-8, 50, 2, 60}},
		{"4326", Extent{-180, -90, 180, 90}},
	} {
		const n = 1 << 16
		random := rand.New(rand.NewPCG(1, 2))
		x, y := make([]float64, n), make([]float64, n)
		for i := range x {
			x[i] = tc.box.MinX + random.Float64()*(tc.box.MaxX-tc.box.MinX)
			y[i] = tc.box.MinY + random.Float64()*(tc.box.MaxY-tc.box.MinY)
		}
		for _, direction := range [][3]string{{"forward", LonLat, tc.code}, {"inverse", tc.code, LonLat}} {
			a, err := Align(Points{Given: direction[1]}, direction[2], emptyExtent())
			if err != nil {
				b.Fatal(err)
			}
			bufX, bufY := make([]float64, n), make([]float64, n)
			b.Run(tc.code+"/"+direction[0], func(b *testing.B) {
				for b.Loop() {
					a.Apply(x, y, bufX, bufY, nil)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/point")
			})
			x, y = a.Apply(x, y, bufX, bufY, nil)
		}
	}
}

func BenchmarkAlign(b *testing.B) {
	for b.Loop() {
		if _, err := Align(Points{X: "lon", Y: "lat"}, "ESRI:102718", emptyExtent()); err != nil {
			b.Fatal(err)
		}
	}
}
