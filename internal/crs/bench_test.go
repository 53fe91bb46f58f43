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
		{"3395", Extent{-180, -80, 180, 84}},
		{"3031", Extent{-180, -90, 180, -60}},
		{"28992", Extent{3.3, 50.8, 7.2, 53.6}},
		{"2953", Extent{-69, 44.6, -63.7, 48}},
		{"3375", Extent{99.6, 1.2, 104.6, 6.7}},
		{"5514", Extent{12.1, 48.6, 18.8, 51}},
		{"3377", Extent{102.5, 1.3, 104.6, 2.9}},
		{"54008", Extent{-180, -90, 180, 90}},
		{"54009", Extent{-180, -90, 180, 90}},
		{"26714", Extent{-102, 18, -96, 72}},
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

// BenchmarkSurvey gives what the plain path pays for being watched.
func BenchmarkSurvey(b *testing.B) {
	for name, box := range map[string]Extent{"settled": newYork, "elsewhere": {2, 48, 3, 49}} {
		var x, y []float64
		for _, p := range scatter(1<<16, box) {
			x, y = append(x, p.x), append(y, p.y)
		}
		b.Run(name, func(b *testing.B) {
			a, survey := mustAlign(b, "", LonLat, newYork), new(Survey)
			for b.Loop() {
				a.Apply(x, y, x, y, survey)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(x)), "ns/point")
		})
	}
}
