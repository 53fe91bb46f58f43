// Package polyslab tells, exactly, which polygon each of many points lies in.
//
// Build a [Classifier] from a [Layer] of polygons, then give it Arrow record
// batches, a stream of them, or plain slices. Package ingest reads layers from
// files. The caller releases every array, record and reader that is returned.
//
// The work is done by the five stages of internal/stage. This package may import
// kernel, index, the packages under internal and Arrow v15, and no file reader.
package polyslab

import (
	"cmp"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/shapes"
	"github.com/polyslab/polyslab/internal/stage"
	"github.com/polyslab/polyslab/kernel"
)

type (
	// Boundary says whether a point on an edge matches: [Include] or [Exclude].
	Boundary = index.Boundary
	// Fill is the rule for a part's interior: [EvenOdd] or [NonZero].
	Fill = index.Fill
	// Pick says which match owns a point: [First], [Last], [Smallest] or [All].
	Pick = index.Pick
	// Location is where a point lies: [Exterior], [OnBoundary] or [Interior].
	Location = index.Location
	// Edges is the way of an edge over the Earth: [Planar], [Wrap] or [Spherical].
	Edges = shapes.Edges
	// RowError reports a value that cannot be read, with its Row in the batch, from 0,
	// its Column and the cause, Err.
	RowError = coords.RowError
)

// The values of [Boundary], [Fill], [Pick], [Location] and [Edges].
const (
	Include, Exclude               = index.Include, index.Exclude
	EvenOdd, NonZero               = index.EvenOdd, index.NonZero
	First, Last, Smallest, All     = index.First, index.Last, index.Smallest, index.All
	Exterior, OnBoundary, Interior = index.Exterior, index.OnBoundary, index.Interior
	Planar, Wrap, Spherical        = shapes.Planar, shapes.Wrap, shapes.Spherical
)

// Outside Arrow, these take the place of a polygon's number.
const (
	None    = index.None    // no polygon owns the point
	Invalid = index.Invalid // the point is null, NaN or infinite
)

// Options configures a Classifier. The zero value suits most jobs.
type Options struct {
	// X and Y, or Geometry, name the coordinate columns; "pos.x" is a field of a
	// struct. By default they are a GeoArrow column of points, or else the one
	// pair with names such as x and y, or pickup_lon and pickup_lat.
	X, Y, Geometry string
	// LatLon names one text column that holds both, latitude first: "40.75, -74.0".
	LatLon string
	// BadRowsNull makes a value that cannot be read null instead of a RowError.
	BadRowsNull bool
	// PointsCRS is the points' coordinate system, if their columns do not say,
	// or "same" to take their numbers as they are.
	PointsCRS string
	// Scale, FlipY and Offset move each point first, in that order, as from a
	// game's coordinates to its level's. A Scale of 0 means 1; FlipY negates y.
	Scale  float64
	FlipY  bool
	Offset [2]float64

	Boundary Boundary // by default a point on an edge matches
	Fill     Fill     // if set, overrides each part's own rule
	Pick     Pick     // by default the lowest-numbered match owns a point
	// Match and Between let a polygon match only the points whose other columns suit
	// its attributes. They apply before Pick and Nearest. A point that is null in
	// such a column is a null point.
	Match   []Key
	Between []Range
	// Nearest gives an unmatched point to the nearest polygon within a distance,
	// and adds the column "distance". It is a number in the polygons' units, or
	// a length such as "500m", "2km", "300ft" or "1mi", which longitude and latitude require.
	Nearest string

	ID       bool     // add the column "polygon": the owner's number
	Location bool     // add the column "location"
	Keep     []string // add these attributes of the owner; "*" is all, and "a.b" a nested one
	Prefix   string   // goes before the name of each added column
	// Explode gives a row for each match, in place of the lists of Pick All.
	// An unmatched or null point keeps one row.
	Explode bool
	// Dictionary makes "location" and the kept text columns dictionary-encoded,
	// so that no text is copied. A dictionary may hold nulls and repeated values.
	Dictionary bool

	// Workers is how many cores to use, among all concurrent calls; 0 for all.
	Workers int
	// Allocator provides the results' memory; nil for Arrow's default.
	Allocator memory.Allocator
	// ExpectedPoints has New build at once as much of the index as so many points
	// repay. Otherwise it grows as they come.
	ExpectedPoints int64
}

// Key asks that a column of the points equal an attribute of the polygon, by default
// the one of the same name. Values compare by meaning, so the text "2" equals the
// integer 2; two texts must be the same. A null attribute equals nothing.
type Key struct{ Column, Attribute string }

// Range asks that a column of the points be at least the attribute Low and less than
// the attribute High. A bound that is null or not named is open. Values are numbers,
// dates or timestamps, or text that holds them. A time without a zone is in UTC.
type Range struct{ Column, Low, High string }

// Columns names what Match and Between read of the points.
func (o Options) Columns() (names []string) {
	for _, key := range o.Match {
		names = append(names, key.Column)
	}
	for _, r := range o.Between {
		names = append(names, r.Column)
	}
	return names
}

// Attributes names what Keep, Match and Between read of the polygons, as they spell it.
func (o Options) Attributes() []string {
	names := slices.Clone(o.Keep)
	for _, key := range o.Match {
		names = append(names, cmp.Or(key.Attribute, key.Column))
	}
	for _, r := range o.Between {
		names = append(names, r.Low, r.High)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (o *Options) move() stage.Move {
	return stage.Move{Scale: o.Scale, FlipY: o.FlipY, Offset: o.Offset}
}

func (o *Options) check() error {
	switch {
	case o.Workers < 0:
		return option.Errorf("%v is %d; give a positive number, or 0 for all cores", option.Name("Workers"), o.Workers)
	case !kernel.Finite(o.Scale, 0) || !kernel.Finite(o.Offset[0], o.Offset[1]):
		return option.Errorf("%v and %v must be finite", option.Name("Scale"), option.Name("Offset"))
	case !slices.Contains([]Boundary{Include, Exclude}, o.Boundary),
		!slices.Contains([]Fill{0, EvenOdd, NonZero}, o.Fill),
		!slices.Contains([]Pick{First, Last, Smallest, All}, o.Pick):
		return errors.New("Options.Boundary, Fill and Pick must each be one of the package's constants")
	case o.Explode && o.Pick != All:
		return option.Errorf("%v gives a row for each match, so set %v to all", option.Name("Explode"), option.Name("Pick"))
	case slices.ContainsFunc(o.Between, func(r Range) bool { return r.Low == "" && r.High == "" }):
		return option.Errorf("%v needs an attribute for the low bound, the high one or both", option.Name("Between"))
	}
	return nil
}
