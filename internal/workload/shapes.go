package workload

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/polyslab/polyslab/index"
)

// Shape is a generated set of polygons.
type Shape struct {
	Name string
	// Size is the usual number of edges, polygons or holes, as the name suggests.
	Size int
	// Hard marks a set made to defeat an index, and not to resemble real data.
	Hard bool
	draw func(d *drawing, size int)
}

// Shapes lists the generated sets.
var Shapes = []Shape{
	{"coast", 100_000, false, coast},
	{"districts", 2_500, false, districts},
	{"level", 20_000, false, level},
	{"buildings", 500_000, false, buildings},
	{"holes", 10_000, false, holes},
	{"comb", 100_000, true, func(d *drawing, n int) { comb(d, n, 0) }},
	{"tilted-comb", 100_000, true, func(d *drawing, n int) { comb(d, n, math.Pi/4) }},
	{"star", 100_000, true, star},
	{"discs", 10_000, true, discs},
	{"nested-discs", 5_000, true, func(d *drawing, n int) { nested(d, n, func(i int) int { return i + 1 }) }},
	{"shrinking-discs", 5_000, true, func(d *drawing, n int) { nested(d, n, func(i int) int { return n - i }) }},
	{"far-vertex", 2_500, true, farVertex},
	{"squares", 1_000_000, true, squares},
	{"long-ring", 10_000_000, true, coast},
	{"flat", 10_000, true, flat},
	{"nothing", 0, true, func(*drawing, int) {}},
}

// Named returns the shape with that name.
func Named(name string) (Shape, error) {
	for _, s := range Shapes {
		if s.Name == name {
			return s, nil
		}
	}
	return Shape{}, fmt.Errorf("no generated set is called %q; choose from %s", name, Names())
}

// Names lists the shapes for a message.
func Names() string {
	var names []string
	for _, s := range Shapes {
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}

// Polygons draws the set at its Size. It is the same every time.
func (s Shape) Polygons() *index.Polygons {
	d := drawing{Rand: rand.New(rand.NewPCG(7, 0)), set: new(index.Polygons)}
	s.draw(&d, s.Size)
	return d.set
}

type drawing struct {
	*rand.Rand
	set *index.Polygons
}

// polygon adds a polygon of one part.
func (d *drawing) polygon(rings ...[]float64) {
	d.set.AddPolygon()
	for _, ring := range rings {
		if err := d.set.AddRing(ring); err != nil {
			panic(err) // the vertices are finite, so the size was absurd
		}
	}
}

// around returns n vertices about a centre, at the distances that radius gives.
func around(x, y float64, n int, radius func(i int) float64) []float64 {
	ring := make([]float64, 0, 2*n)
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		r := radius(i)
		ring = append(ring, x+r*cos, y+r*sin)
	}
	return ring
}

func disc(x, y, radius float64, n int) []float64 {
	return around(x, y, n, func(int) float64 { return radius })
}

// wander appends a fractal path of n edges from a up to, but not including, b.
func (d *drawing) wander(path []float64, ax, ay, bx, by float64, n int) []float64 {
	if n <= 1 {
		return append(path, ax, ay)
	}
	aside := (d.Float64() - 0.5) * 0.6
	x, y := (ax+bx)/2-aside*(by-ay), (ay+by)/2+aside*(bx-ax)
	return d.wander(d.wander(path, ax, ay, x, y, n/2), x, y, bx, by, n-n/2)
}

// coast is one ragged ring of n edges.
func coast(d *drawing, n int) {
	corners, ring := append(disc(0, 0, 1000, 5), 1000, 0), make([]float64, 0, 2*n)
	for i := 0; i < 10; i += 2 {
		ring = d.wander(ring, corners[i], corners[i+1], corners[i+2], corners[i+3], n/5)
	}
	d.polygon(ring)
}

// tiles adds about n neighbouring polygons on a lattice of corners, with the
// given number of edges in each border that two of them share.
func (d *drawing) tiles(n, edges int, corner func(column, row int) (x, y float64)) {
	side := int(math.Sqrt(float64(n)))
	type node struct{ column, row int }
	corners, borders := map[node][2]float64{}, map[[2]node][]float64{}
	for i := range (side + 1) * (side + 1) {
		at := node{i % (side + 1), i / (side + 1)}
		x, y := corner(at.column, at.row)
		corners[at] = [2]float64{x, y}
	}
	for i := range side * side {
		c, r := i%side, i/side
		var ring []float64
		for nodes := []node{{c, r}, {c + 1, r}, {c + 1, r + 1}, {c, r + 1}, {c, r}}; len(nodes) > 1; nodes = nodes[1:] {
			a, b := corners[nodes[0]], corners[nodes[1]]
			if back, drawn := borders[[2]node{nodes[1], nodes[0]}]; drawn {
				ring = append(ring, a[:]...)
				for j := len(back) - 2; j > 0; j -= 2 {
					ring = append(ring, back[j:j+2]...)
				}
				continue
			}
			border := d.wander(nil, a[0], a[1], b[0], b[1], edges)
			borders[[2]node(nodes)], ring = border, append(ring, border...)
		}
		d.polygon(ring)
	}
}

// districts is n polygons with ragged shared borders, crowded toward one corner.
func districts(d *drawing, n int) {
	d.tiles(n, 24, func(column, row int) (float64, float64) {
		x, y := float64(column)+d.Float64()/2, float64(row)+d.Float64()/2
		return x * (x + 10), y * (y + 10)
	})
}

// level is n convex cells with whole-number corners, like a navigation mesh.
func level(d *drawing, n int) {
	d.tiles(n, 1, func(column, row int) (float64, float64) {
		return float64(6*column + 2*d.IntN(2)), float64(6*row + 2*d.IntN(2))
	})
}

// farVertex is a city of n districts, and one more with a mistyped vertex.
func farVertex(d *drawing, n int) {
	districts(d, n)
	d.polygon([]float64{100, 100, 110, 100, 1e12, 3e11})
}

// buildings is n small footprints in towns.
func buildings(d *drawing, n int) {
	for n > 0 {
		townX, townY, blocks := d.Float64()*1e5, d.Float64()*1e5, 10+d.IntN(110)
		sin, cos := math.Sincos(d.Float64() * math.Pi)
		for i := 0; i < blocks*blocks && n > 0; i, n = i+1, n-1 {
			w, h := 8+12*d.Float64(), 8+12*d.Float64()
			ring := []float64{0, 0, w, 0, w, h, 0, h}
			if d.IntN(3) == 0 {
				ring = []float64{0, 0, w, 0, w, h / 2, w / 2, h / 2, w / 2, h, 0, h}
			}
			for j := 0; j < len(ring); j += 2 {
				x, y := ring[j]+float64(25*(i%blocks)), ring[j+1]+float64(30*(i/blocks))
				ring[j], ring[j+1] = townX+x*cos-y*sin, townY+x*sin+y*cos
			}
			d.polygon(ring)
		}
	}
}

// holes is one square with about n round holes.
func holes(d *drawing, n int) {
	side := int(math.Sqrt(float64(n)))
	s := float64(side)
	rings := [][]float64{{0, 0, s, 0, s, s, 0, s}}
	for i := range side * side {
		rings = append(rings, disc(float64(i%side)+0.4+d.Float64()/5, float64(i/side)+0.4+d.Float64()/5, 0.1+d.Float64()/4, 16))
	}
	d.polygon(rings...)
}

// comb is one ring of n edges that each run its whole height, turned by an angle.
func comb(d *drawing, n int, angle float64) {
	sin, cos := math.Sincos(angle)
	var ring []float64
	add := func(x, y float64) { ring = append(ring, x*cos-y*sin, x*sin+y*cos) }
	for i := range n + 1 {
		add(float64(i), float64(i%2*n))
	}
	add(float64(n), -1)
	add(0, -1)
	d.polygon(ring)
}

// star is one ring of n spikes.
func star(d *drawing, n int) {
	d.polygon(around(0, 0, 2*n, func(i int) float64 { return float64(10 + i%2*990) }))
}

// discs is n discs, piled hundreds deep.
func discs(d *drawing, n int) {
	for range n {
		d.polygon(disc(d.Float64()*1000, d.Float64()*1000, 50+150*d.Float64(), 64))
	}
}

// nested is n discs about one centre.
func nested(d *drawing, n int, radius func(i int) int) {
	for i := range n {
		d.polygon(disc(0, 0, float64(radius(i)), 64))
	}
}

// squares is n tiny squares, scattered.
func squares(d *drawing, n int) {
	for range n {
		x, y := d.Float64()*1e4, d.Float64()*1e4
		d.polygon([]float64{x, y, x + 1, y, x + 1, y + 1, x, y + 1})
	}
}

// flat is n rings of no height on one line.
func flat(d *drawing, n int) {
	for i := range n {
		x := float64(3 * i)
		d.polygon([]float64{x, 0, x + 1, 0, x + 2, 0})
	}
}
