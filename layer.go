package polyslab

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/attribute"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/shapes"
	"github.com/polyslab/polyslab/internal/value"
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
	// Edges says how edges run between longitudes and latitudes. If it is empty they
	// are Planar, and one that spans more than 180° is an error.
	Edges Edges
	// Radius names the attribute that makes a disc of each Point feature: metres
	// on longitude and latitude, else the layer's units.
	Radius string
	// Tolerance is how far a flattened great circle or disc may stray, in those units; 0 for 0.01.
	Tolerance float64
	// Notes says what a reader passed over, such as objects that enclose nothing.
	Notes []string

	dropped []bool // by Where, for each polygon; nil if none was
}

func (l *Layer) check() error {
	switch {
	case l == nil || l.Polygons == nil:
		return errors.New("the layer has no Polygons")
	case l.Attributes != nil && l.Attributes.NumCols() > 0 && l.Attributes.NumRows() != int64(l.Polygons.Len()):
		return fmt.Errorf("the layer has %d polygons but %d rows of attributes; give one row for each", l.Polygons.Len(), l.Attributes.NumRows())
	}
	return nil
}

// settle returns a copy of the layer with the polygons that are to be indexed.
func (l Layer) settle(pointsCRS string, opts *Options) (Layer, shapes.Settled, error) {
	o := shapes.Options{CRS: l.CRS, PointsCRS: pointsCRS, Edges: l.Edges, Tolerance: l.Tolerance, Fill: opts.Fill, Workers: opts.Workers}
	if l.Radius != "" {
		radii, err := attribute.Find(l.Attributes, l.Radius)
		if err != nil {
			return l, shapes.Settled{}, option.Errorf("%v: %w", option.Name("Radius"), err)
		}
		o.Radius = func(polygon int) string { return valueAt(radii.Values, polygon) }
	}
	s, err := shapes.Settle(l.Polygons, o)
	l.Polygons, l.Notes, l.Edges, l.Radius = s.Polygons, slices.Concat(l.Notes, s.Notes), Planar, ""
	return l, s, err
}

// Where returns a layer with only the features whose attribute has one of the
// values. The others keep their numbers, match nothing and get no row from a
// Counter. Numbers, booleans and times (in UTC if no zone is given) are
// compared by value, all else as text, and "" also selects null.
// A value that no feature has is an error, as is selecting nothing: both are usually slips.
func (l *Layer) Where(name string, values ...string) (*Layer, error) {
	if err := l.check(); err != nil {
		return nil, err
	}
	column, err := attribute.Find(l.Attributes, name)
	if err != nil {
		return nil, err
	}
	found := map[any]bool{} // for each value asked for
	for _, text := range values {
		found[meaning(text, column.Type)] = false
	}
	selected := *l
	selected.dropped = make([]bool, l.Polygons.Len())
	var others []string
	for i := range selected.dropped {
		text := valueAt(column.Values, i)
		meant := meaning(text, column.Type)
		_, wanted := found[meant]
		if selected.dropped[i] = !l.Selected(i) || !wanted; wanted {
			found[meant] = true
		}
		if len(others) < 10 && l.Selected(i) && !slices.Contains(others, text) {
			others = append(others, text)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(values), func(text string) bool { return found[meaning(text, column.Type)] })
	if !slices.Contains(selected.dropped, false) {
		missing = values
	}
	if len(missing) > 0 || len(values) == 0 {
		return nil, fmt.Errorf("no feature has %s equal to %q; its values include %q", name, missing, others)
	}
	selected.Polygons = l.Polygons.Select(selected.Selected)
	return &selected, nil
}

// Selected reports whether Where has left a polygon in the layer.
func (l *Layer) Selected(polygon int) bool { return l.dropped == nil || !l.dropped[polygon] }

func valueAt(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return ""
	}
	if dictionary, ok := column.(*array.Dictionary); ok {
		return valueAt(dictionary.Dictionary(), dictionary.GetValueIndex(row))
	}
	return column.ValueStr(row)
}

// meaning returns what the ways of writing a value of a type have in common.
func meaning(text string, t arrow.DataType) any {
	parse := value.ParseNumber
	switch kind := value.KindOf(t); {
	case value.Decoded(t).ID() == arrow.BOOL:
		if b, err := strconv.ParseBool(strings.TrimSpace(text)); err == nil {
			return b
		}
	case kind == value.Time:
		parse = value.ParseTime
	case kind != value.Number:
		return text
	}
	if s := parse([]byte(text)); s.Valid() {
		return s
	}
	return strings.ToLower(text) // such as NaN
}
