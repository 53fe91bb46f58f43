package svg

import (
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/level"
)

// clip is a region that shapes must lie within to be read. Editors wrap whole
// drawings in a rectangular clip path that changes nothing; any other is refused.
type clip struct {
	owner   *element
	name    string
	corners []level.Point // of a quadrilateral; nil if the region is anything else
	outer   *clip
}

// holds reports whether no vertex of the ring is further than slack outside any side.
// That set is convex, so it holds the edges too.
func (c *clip) holds(ring []float64, slack float64) bool {
	if c.corners == nil {
		return false
	}
	turn := c.corners[2].Sub(c.corners[0]).Cross(c.corners[3].Sub(c.corners[1]))
	for i, from := range c.corners {
		side := c.corners[(i+1)%4].Sub(from)
		if turn < 0 {
			side = side.Mul(-1)
		}
		limit := -slack * side.Length()
		for v := 0; v < len(ring); v += 2 {
			if side.Cross(level.Point{X: ring[v], Y: ring[v+1]}.Sub(from)) < limit {
				return false
			}
		}
	}
	return turn != 0
}

// clipPath returns the region that a clip-path property names.
func (w *walker) clipPath(reference string, s state) (*clip, error) {
	c := new(clip)
	e, err := w.find(reference)
	if err != nil || e.name != "clipPath" || len(e.children) != 1 || strings.HasPrefix(e.get("clipPathUnits"), "object") {
		return c, nil
	}
	chain := []*element{e, e.children[0]}
	if source := w.source(chain[1]); source != nil {
		chain = append(chain, source)
	}
	for _, e = range chain {
		if !displayed(e) || e.get("clip-path") != "" || e.unsupported != "" {
			return c, nil
		}
		if err := w.countCopy(e); err != nil {
			return nil, err
		}
		if err := w.place(e, &s); err != nil {
			return nil, err
		}
	}
	if !isShape(e) {
		return c, nil
	}
	rings, err := w.trace(e, s)
	if len(rings) == 1 && len(rings[0]) == 8 {
		for v := 0; v < 8; v += 2 {
			c.corners = append(c.corners, level.Point{X: rings[0][v], Y: rings[0][v+1]})
		}
	}
	return c, err
}
