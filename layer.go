package polyslab

import (
	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/index"
)

// Layer is a set of polygons with what its file says about them.
// It lives in garbage-collected memory and needs no release.
type Layer struct {
	// Polygons holds one polygon for each feature, in file order.
	Polygons *index.Polygons
	// Attributes has one row for each polygon. It is nil if there are none.
	Attributes arrow.Record
	// CRS is the coordinate system, as AUTHORITY:CODE, WKT or PROJJSON.
	// It is empty if unknown.
	CRS string
	// YDown is set for game levels and drawings, whose y grows downward.
	YDown bool
	// Notes says what a reader passed over, such as objects that enclose nothing.
	Notes []string
}
