package index_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/polyslab/polyslab/index"
)

// eachEdge calls visit with the ends of every edge of a polygon.
func eachEdge(p *index.Polygons, polygon int, visit func(ax, ay, bx, by float64)) {
	for part := range p.Parts(polygon) {
		for x, y := range part.Rings() {
			for i := 1; i < len(x); i++ {
				visit(x[i-1], y[i-1], x[i], y[i])
			}
		}
	}
}

// blobs returns polygons of two parts, each a ragged loop about a place.
func blobs(t *testing.T, r *rand.Rand, count, mostVertices int, place func() (x, y, radius float64), snap func(x, y float64) (float64, float64)) *index.Polygons {
	p := new(index.Polygons)
	for i := range 2 * count {
		if i%2 == 0 {
			p.AddPolygon()
		}
		p.AddPart(index.EvenOdd)
		centreX, centreY, radius := place()
		var ring []float64
		for v, n := 0, 1+r.IntN(mostVertices); v < n; v++ {
			sin, cos := math.Sincos(2 * math.Pi * float64(v) / float64(n))
			reach := radius * (0.7 + 0.3*r.Float64())
			x, y := snap(centreX+reach*cos, centreY+reach*sin)
			ring = append(ring, x, y)
		}
		if err := p.AddRing(ring); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func TestNearestAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		// On a grid of integers many distances tie. The brute force works before scaling.
		scale, grid := []float64{1, 0x1p-700, 0x1p700}[seed%3], []float64{1, 0x1p30}[seed%2]
		snap := func(x, y float64) (float64, float64) {
			return math.Round(x*grid) / grid * scale, math.Round(y*grid) / grid * scale
		}
		p := blobs(t, r, 1+r.IntN(40), []int{5, 30, 900}[r.IntN(3)], func() (x, y, radius float64) { return 60 * r.Float64(), 60 * r.Float64(), 12 * r.Float64() }, snap)
		limit := []float64{0, 2, 9.5, 1e6}[r.IntN(4)]
		nearest := index.New(p, index.Options{Pick: index.Pick(r.IntN(4))}).Nearest(limit * scale)
		for range 100 {
			x, y := snap(100*r.Float64()-20, 100*r.Float64()-20)
			want, least := int32(index.None), math.Inf(1)
			for polygon := range p.Len() {
				eachEdge(p, polygon, func(ax, ay, bx, by float64) {
					dx, dy, px, py := (bx-ax)/scale, (by-ay)/scale, (x-ax)/scale, (y-ay)/scale
					along := min(max((px*dx+py*dy)/max(dx*dx+dy*dy, 1e-300), 0), 1)
					if d := math.Hypot(px-along*dx, py-along*dy); d <= limit+1e-12 && d < least-1e-12 {
						want, least = int32(polygon), d
					}
				})
			}
			got, distance := nearest.Find(x, y)
			if got != want || want != index.None && math.Abs(distance/scale-least) > 1e-11 {
				t.Fatalf("seed %d, limit %v: Find(%v, %v) = %d, %v; want %d, %v", seed, limit, x/scale, y/scale, got, distance/scale, want, least)
			}
		}
	}
}

// geodesic is Andoyer's formula, which is within 0.002% on WGS 84 away from the antipode.
func geodesic(lon1, lat1, lon2, lat2 float64) float64 {
	const radius, flattening, half = 6378137, 1 / 298.257223563, math.Pi / 360
	square := func(v float64) float64 { return v * v }
	f, g, l := square(math.Sin((lat1+lat2)*half)), square(math.Sin((lat1-lat2)*half)), square(math.Sin((lon1-lon2)*half))
	s, c := g*(1-l)+(1-f)*l, (1-g)*(1-l)+f*l
	if s == 0 {
		return 0
	}
	w := math.Atan(math.Sqrt(s / c))
	r := math.Sqrt(s*c) / w
	return 2 * w * radius * (1 + flattening*((3*r-1)/(2*c)*f*(1-g)-(3*r+1)/(2*s)*(1-f)*g))
}

// geodesicToEdge samples an edge ever more finely around its nearest sample.
func geodesicToEdge(x, y, ax, ay, bx, by float64) float64 {
	least, best := math.Inf(1), 0.0
	for from, step := 0.0, 1.0/16; step > 1e-9; from, step = best-step, step/8 {
		for i := range 17 {
			along := min(max(from+float64(i)*step, 0), 1)
			if d := geodesic(x, y, ax+along*(bx-ax), ay+along*(by-ay)); d < least {
				least, best = d, along
			}
		}
	}
	return least
}

func TestNearestOnEarthIsNearTheGeodesicDistance(t *testing.T) {
	for seed, region := range slices.Repeat([]struct{ lon, lat, size float64 }{
		{0, 0, 0.001}, {30, 45, 0.1}, {180, -17, 2}, {180, 71, 0.01}, {-60, 88, 8}, {100, -90, 0.5}, {180, 80, 30}, {0, 0, 200},
	}, 4) {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		onEarth := func(x, y float64) (float64, float64) { return x, min(max(y, -90), 90) }
		place := func() (x, y, radius float64) {
			x, y = onEarth(region.lon+region.size*(2*r.Float64()-1), region.lat+region.size*(r.Float64()-0.5))
			return math.Remainder(x, 360), y, region.size * r.Float64() / 3
		}
		p := blobs(t, r, 3, 9, place, onEarth)
		limit := []float64{region.size * 20e3, 30e6}[seed/8%2]
		nearest := index.New(p, index.Options{}).NearestOnEarth(limit, 1)
		for i := range 30 {
			x, y, _ := place()
			if i%3 == 0 { // a hair off the middle of an edge
				eachEdge(p, i/3%3, func(ax, ay, bx, by float64) { x, y = onEarth(0.7*ax+0.3*bx+region.size*1e-4, 0.7*ay+0.3*by) })
			}
			distances := slices.Repeat([]float64{math.Inf(1)}, p.Len())
			for polygon := range distances {
				eachEdge(p, polygon, func(ax, ay, bx, by float64) {
					distances[polygon] = min(distances[polygon], geodesicToEdge(x, y, ax, ay, bx, by))
				})
			}
			least := slices.Min(distances)
			tolerance := 0.003*least + 0.01
			if least < 100e3 {
				tolerance = 0.0001*least + 0.01
			}
			got, distance := nearest.Find(x, y)
			if got == index.None && least > limit-tolerance {
				continue
			}
			if got == index.None || distance > limit || math.Abs(distance-least) > tolerance || distances[got] > least+tolerance {
				t.Errorf("seed %d, limit %v: Find(%v, %v) = %d, %v; the distances are %v", seed, limit, x, y, got, distance, distances)
			}
		}
	}
}

func TestNearestOnEarthGivesTiesToTheLowestNumber(t *testing.T) {
	west, east := "POLYGON((178 10,179.5 10,179.5 14,178 14,178 10))", "POLYGON((-179.5 11,-178 11,-178 13,-179.5 13,-179.5 11))"
	for _, p := range []*index.Polygons{polygons(t, west, east), polygons(t, east, west)} {
		for _, x := range []float64{180, -180} {
			if got, _ := index.New(p, index.Options{Pick: index.Last}).NearestOnEarth(100e3, 1).Find(x, 12.3); got != 0 {
				t.Errorf("at %v, got polygon %d", x, got)
			}
		}
	}
}

func TestNearestGivesASharedBorderToTheLowestNumber(t *testing.T) {
	left, right := "POLYGON((0 0,1.1 0,1.1 1,4.1 8,0 8,0 0))", "POLYGON((1.1 0,9.3 0,9.3 8,4.1 8,1.1 1,1.1 0))"
	for _, p := range []*index.Polygons{polygons(t, left, right), polygons(t, right, left)} {
		ix := index.New(p, index.Options{Boundary: index.Exclude})
		for _, nearest := range []*index.Nearest{ix.Nearest(1), ix.NearestOnEarth(1000, 1)} {
			for _, at := range [][2]float64{{1.1, 0.3}, {1.1, 1}, {2.6, 4.5}, {1.1, -1e-9}} {
				if got, distance := nearest.Find(at[0], at[1]); got != 0 || distance > 1e-3 {
					t.Errorf("at %v, got polygon %d at %v", at, got, distance)
				}
			}
		}
	}
}

func BenchmarkNearest(b *testing.B) {
	const vertices = 1_000_000
	var ring []float64
	for i := range vertices {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / vertices)
		ring = append(ring, 20*cos, 20*sin)
	}
	var disc index.Polygons
	if err := disc.AddRing(ring); err != nil {
		b.Fatal(err)
	}
	ix := index.New(&disc, index.Options{})
	for _, gap := range []struct {
		name    string
		degrees float64
	}{{"close", 0.01}, {"far", 10}} {
		for _, on := range []struct {
			name string
			*index.Nearest
		}{{"plane", ix.Nearest(50)}, {"earth", ix.NearestOnEarth(5000e3, 1)}} {
			b.Run(on.name+"/"+gap.name, func(b *testing.B) {
				on.Find(21, 0)
				for angle := 0.0; b.Loop(); angle++ {
					on.Find((20+gap.degrees)*math.Cos(angle), (20+gap.degrees)*math.Sin(angle))
				}
			})
		}
	}
}

func TestNearestDoesNotDependOnEarlierPoints(t *testing.T) {
	listed, sifted := 0, 0
	for seed, region := range slices.Repeat([]struct{ x, y, size float64 }{
		{0, 0, 64}, {0, 0, 0.001}, {-74, 41, 0.3}, {180, -17, 2}, {179.99, 71, 0.02}, {-60, 87, 4}, {100, -60, 20}, {1e5, 1e6, 3},
	}, 12) {
		r := rand.New(rand.NewPCG(uint64(seed), 3))
		// On a coarse grid, many edges are shared or have no length, and many distances tie.
		grid := []float64{64, 0x1p30}[r.IntN(2)] / region.size
		snap := func(x, y float64) (float64, float64) { return math.Round(x*grid) / grid, math.Round(y*grid) / grid }
		place := func() (x, y, radius float64) {
			return region.x + region.size*(r.Float64()-0.5), region.y + region.size*(r.Float64()-0.5), region.size * r.Float64() / 4
		}
		p := blobs(t, r, 1+r.IntN(12), []int{5, 60, 3000}[r.IntN(3)], place, snap)
		// From the middle of this ring, which is round on the ground, all its edges are about as near.
		centreX, centreY, _ := place()
		var ring []float64
		for i := range 100 {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / 100)
			ring = append(ring, centreX+region.size/100*cos/math.Cos(centreY*math.Pi/180), centreY+region.size/100*sin)
		}
		if p.AddPolygon(); p.AddRing(ring) != nil {
			t.Fatal("the ring is refused")
		}
		ix := index.New(p, index.Options{})
		limit := region.size * []float64{0, 0.01, 0.1, 10}[r.IntN(4)]
		nearest := ix.Nearest(limit)
		if region.y < 90 && r.IntN(3) > 0 {
			nearest = ix.NearestOnEarth(limit*100e3, 1)
		}
		// Points crowd into a few spots, so that their patches get lists and are cut.
		for range 4 {
			const n = 400
			x, y, spread := make([]float64, n), make([]float64, n), region.size*math.Pow(10, -2-3*r.Float64())
			for i := range x {
				if x[i], y[i] = centreX+spread*r.NormFloat64(), centreY+spread*r.NormFloat64(); i%4 == 0 {
					x[i], y[i] = snap(x[i], y[i])
				}
			}
			owners, distances := slices.Repeat([]int32{index.None}, n), make([]float64, n)
			for i := 0; i < n; i += 40 {
				nearest.Adopt(x[i:i+40], y[i:], owners[i:], distances[i:])
			}
			for i := range x {
				if want, distance := nearest.Search(x[i], y[i]); owners[i] != want || distances[i] != distance {
					t.Fatalf("seed %d: (%v, %v) gets %d at %v; a search gives %d at %v", seed, x[i], y[i], owners[i], distances[i], want, distance)
				}
				if edges, ok := nearest.Listed(x[i], y[i]); edges > 0 {
					listed++
				} else if ok {
					sifted++
				}
			}
			centreX, centreY, _ = place()
		}
	}
	if listed < 30_000 || sifted < 30_000 {
		t.Errorf("%d points had a shortlist and %d were sifted out, which tests little", listed, sifted)
	}
}
