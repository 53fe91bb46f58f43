package features

import (
	"fmt"
	"sync"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/wkb"
)

// areas lists where the rings of a run lie in its bytes, so that their vertices
// go from there straight to the layer.
type areas struct {
	wkb.Rings
	ends []int // of each feature's rings

	inArea, first bool // what the next vertices are
}

var spareAreas = sync.Pool{New: func() any { return new(areas) }}

func (a *areas) start(kind wkb.Type) {
	a.inArea, a.first = kind == wkb.TypePolygon || kind == wkb.TypeTriangle, true
}

func (a *areas) vertices(xy []byte) {
	a.List, a.first = append(a.List, wkb.Ring{XY: xy, First: a.first, Mark: !a.inArea}), false
}

func (a *areas) point(x, y float64) {
	a.List = append(a.List, wkb.Ring{XY: wkb.AppendVertex(nil, x, y), Mark: true})
}

// end ends a feature, whose geometry may have come whole.
func (a *areas) end(geometry []byte) error {
	err := a.Read(geometry)
	a.ends = append(a.ends, len(a.List))
	return err
}

// moveTo adds a polygon for each feature, and gives a up for reuse.
func (a *areas) moveTo(polygons *index.Polygons) error {
	start := 0
	for _, end := range a.ends {
		polygons.AddPolygon()
		if err := wkb.AddRings(polygons, a.List[start:end]); err != nil {
			return fmt.Errorf("feature %d: %w", polygons.Len()-1, err)
		}
		start = end
	}
	a.Reset()
	a.ends = a.ends[:0]
	spareAreas.Put(a)
	return nil
}
