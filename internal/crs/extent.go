package crs

import (
	"fmt"
	"math"
)

// Extent is a closed box. It is empty if a minimum exceeds its maximum.
type Extent struct{ MinX, MinY, MaxX, MaxY float64 }

// FitsDegrees reports whether the box could be longitudes and latitudes. It
// allows one degree to spare, since the cells of global grids overhang the poles.
func (e Extent) FitsDegrees() bool {
	return e.empty() || e.MinX >= -361 && e.MaxX <= 361 && e.MinY >= -91 && e.MaxY <= 91
}

// fitsOnlySwapped reports whether the box could be degrees only with latitude first.
func (e Extent) fitsOnlySwapped() bool {
	return !e.FitsDegrees() && Extent{e.MinY, e.MinX, e.MaxY, e.MaxX}.FitsDegrees()
}

func (e Extent) String() string {
	return fmt.Sprintf("x %.8g to %.8g, y %.8g to %.8g", e.MinX, e.MaxX, e.MinY, e.MaxY)
}

func emptyExtent() Extent {
	return Extent{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
}

func (e Extent) empty() bool { return e.MinX > e.MaxX || e.MinY > e.MaxY }

func (e Extent) size() float64 { return (e.MaxX - e.MinX) * (e.MaxY - e.MinY) }

func (e Extent) holds(x, y float64) bool {
	return e.MinX <= x && x <= e.MaxX && e.MinY <= y && y <= e.MaxY
}

func (e Extent) overlaps(o Extent) bool {
	return e.MinX <= o.MaxX && o.MinX <= e.MaxX && e.MinY <= o.MaxY && o.MinY <= e.MaxY
}

func (e Extent) union(o Extent) Extent {
	return Extent{min(e.MinX, o.MinX), min(e.MinY, o.MinY), max(e.MaxX, o.MaxX), max(e.MaxY, o.MaxY)}
}

// finite reports whether neither number is NaN or infinite.
func finite(x, y float64) bool { return (x-x)+(y-y) == 0 }
