// Package polyslab tells, exactly, which polygon each of many points lies in.
//
// Build a [Classifier] from a [Layer] of polygons, then give it Arrow record
// batches, a stream of them, or plain slices. Package ingest reads layers from
// files. The caller releases every array, record and reader that is returned.
//
// It may import kernel, index, internal/{coords,crs,option}, errgroup and Arrow
// v15, and no file reader.
package polyslab

import (
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/coords"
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
	// RowError reports a value that is no point, with its Row in the batch, from 0,
	// its Column and the cause, Err.
	RowError = coords.RowError
)

// The values of [Boundary], [Fill], [Pick] and [Location].
const (
	Include, Exclude               = index.Include, index.Exclude
	EvenOdd, NonZero               = index.EvenOdd, index.NonZero
	First, Last, Smallest, All     = index.First, index.Last, index.Smallest, index.All
	Exterior, OnBoundary, Interior = index.Exterior, index.OnBoundary, index.Interior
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
	// BadRowsNull makes WKB or WKT that is no point null instead of a RowError.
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
	// Nearest gives an unmatched point to the nearest polygon within a distance,
	// and adds the column "distance". It is a number in the polygons' units, or
	// a length such as "500m" or "2km", which longitude and latitude require.
	Nearest string

	ID       bool     // add the column "polygon": the owner's number
	Location bool     // add the column "location"
	Keep     []string // add these attributes of the owner
	Prefix   string   // goes before the name of each added column
	// Dictionary makes "location" and the kept text columns dictionary-encoded,
	// so that no text is copied. A dictionary may hold nulls and repeated values.
	Dictionary bool

	// Workers is how many cores to use, among all concurrent calls; 0 for all.
	Workers int
	// Allocator provides the results' memory; nil for Arrow's default.
	Allocator memory.Allocator
	// ExpectedPoints lets New build at once the larger, faster index that would
	// otherwise wait until enough points have come to repay it.
	ExpectedPoints int64
}
