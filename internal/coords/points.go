package coords

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/wkb"
	"github.com/polyslab/polyslab/internal/wkt"
	"github.com/polyslab/polyslab/kernel"
)

// BlockRows is the most rows in a Block. Its 64 KB of coordinates stay in cache.
const BlockRows = 4096

// RowError is a value that could not be read.
type RowError struct {
	Row    int // in its batch, from 0
	Column string
	Err    error
}

func (e *RowError) Error() string {
	return fmt.Sprintf("row %d: column %q: %v", e.Row, e.Column, e.Err)
}

func (e *RowError) Unwrap() error { return e.Err }

// Placed words e for a user, who knows its row as place, with the remedy.
func Placed(e *RowError, place string) error {
	return option.Errorf("%s: column %q: %w; correct it, or set %v", place, e.Column, e.Err, option.Name("BadRowsNull"))
}

// Points is a view of the points of one batch. Once bound, it may be read from
// several goroutines. Binding it again reuses its memory.
type Points struct {
	BadRowsNull bool // a geometry that is no point, or text that is no number, is null instead of a RowError

	x, y    Values
	encoded bool // x holds whole geometries, and y is unused
	latLon  bool // they are text, as in "40.75, -74.0"
	names   [2]string
	srid    int // that every point must declare, or anySRID
}

const anySRID = -1

// Bind points p at a batch that has the schema in which c was found.
func (p *Points) Bind(c *Columns, batch arrow.Record) error {
	p.x.Bind(batch, c.Paths[0])
	p.y.Bind(batch, c.Paths[len(c.Paths)-1])
	p.encoded, p.names, p.srid = false, [2]string{c.Names[0], c.Names[len(c.Names)-1]}, anySRID
	if p.latLon = c.LonLat && len(c.Paths) == 1; p.latLon && !isText(p.x.Type) && p.x.id != arrow.NULL {
		return mistyped(batch, c.Names[0], p.x.Type, "text")
	}
	if len(c.Paths) == 1 && !p.enterGeometry() {
		return mistyped(batch, c.Names[0], p.x.Type, "points")
	}
	switch {
	case p.encoded:
	case !p.x.holdsNumbers():
		return mistyped(batch, c.Names[0], p.x.Type, "numbers")
	case !p.y.holdsNumbers():
		return mistyped(batch, p.names[1], p.y.Type, "numbers")
	}
	return nil
}

// SRID returns the system's number that the first point of so many rows carries
// as EWKB or EWKT, or 0. From then on, Read refuses a point with another.
func (p *Points) SRID(rows int) int {
	if !p.encoded || p.latLon {
		return 0
	}
	var scratch []byte
	for row := range rows {
		if p.x.IsNull(row) {
			continue
		}
		if x, y, srid, err := decode(p.x.Bytes(row), isText(p.x.Type), &scratch); err == nil && kernel.Finite(x, y) {
			p.srid = srid
			return srid
		}
	}
	return 0
}

// Unbind lets go of the batch.
func (p *Points) Unbind() {
	p.x.Unbind()
	p.y.Unbind()
}

func mistyped(batch arrow.Record, name string, t arrow.DataType, want string) error {
	return option.Errorf("column %q holds %v, not %s; convert it, or choose others with %v and %v, or %v; the columns are %v",
		name, t, want, optionX, optionY, optionGeometry, columnsOf(batch.Schema()))
}

// enterGeometry moves x and y from a column of points to its coordinates.
func (p *Points) enterGeometry() bool {
	switch t := p.x.Type.(type) {
	case *arrow.StructType:
		x, hasX := t.FieldIdx("x")
		y, hasY := t.FieldIdx("y")
		if !hasX || !hasY {
			return false
		}
		p.x.enter(p.x.Data.Children()[x])
		p.y.enter(p.y.Data.Children()[y])
	case *arrow.FixedSizeListType:
		size := int(t.Len())
		if size < 2 || size > 4 {
			return false
		}
		for axis, v := range [...]*Values{&p.x, &p.y} {
			v.First, v.stride = v.First*size+axis, size
			v.enter(v.Data.Children()[0])
		}
	case arrow.BinaryDataType, *arrow.FixedSizeBinaryType:
		p.encoded = true
	case *arrow.NullType:
	default:
		return false
	}
	return true
}

// Block is the memory in which a run of points is converted.
type Block struct {
	X, Y  [BlockRows]float64
	valid [BlockRows / 64]uint64
	wkb   []byte // decoded from hexadecimal
}

// Read returns the rows from start to end, at most BlockRows of them, either in
// the batch's own memory or in b. A null point has NaN for x, and any y.
func (p *Points) Read(b *Block, start, end int) (x, y []float64, err error) {
	n := end - start
	valid := AllValid(b.valid[:], n)
	p.x.ClearNulls(valid, start, end)
	p.y.ClearNulls(valid, start, end)
	x, y = b.X[:n], b.Y[:n]
	if p.encoded {
		text := isText(p.x.Type)
		for i := range n {
			if valid[i/64]>>(i%64)&1 == 0 {
				continue
			}
			var srid int
			if p.latLon {
				y[i], x[i], err = decimal.LatLon(p.x.Bytes(start + i))
			} else {
				x[i], y[i], srid, err = decode(p.x.Bytes(start+i), text, &b.wkb)
			}
			if err != nil {
				if !p.BadRowsNull {
					return nil, nil, &RowError{start + i, p.names[0], err}
				}
				x[i] = math.NaN()
			} else if srid != p.srid && p.srid != anySRID && kernel.Finite(x[i], y[i]) {
				return nil, nil, fmt.Errorf("column %q has points with SRID %d and with %d; convert them to one coordinate system", p.names[0], p.srid, srid)
			}
		}
	} else if x, err = p.numbers(&p.x, p.names[0], decimal.X, x, valid, start); err != nil {
		return nil, nil, err
	} else if y, err = p.numbers(&p.y, p.names[1], decimal.Y, y, valid, start); err != nil {
		return nil, nil, err
	}
	for row := range nullRows(valid, n) {
		if &x[0] != &b.X[0] {
			x = b.X[:copy(b.X[:], x)]
		}
		x[row] = math.NaN()
	}
	return x, y, nil
}

func (v *Values) holdsNumbers() bool { return IsNumber(v.Type) || isText(v.Type) && v.stride == 1 }

// numbers is Values.Floats for a column that may be of text. It clears the bit in
// valid of a row that has no number.
func (p *Points) numbers(v *Values, name string, axis decimal.Axis, room []float64, valid []uint64, start int) ([]float64, error) {
	if !isText(v.Type) {
		return v.Floats(room, start), nil
	}
	for i := range room {
		if valid[i/64]>>(i%64)&1 == 0 {
			continue
		}
		var err error
		if room[i], err = (decimal.Notation{Axis: axis}).Read(v.Bytes(start + i)); err != nil && !p.BadRowsNull {
			return nil, &RowError{start + i, name, err}
		} else if err != nil || math.IsNaN(room[i]) {
			valid[i/64] &^= 1 << (i % 64)
		}
	}
	return room, nil
}

// isText reports whether a type is one of the string types.
func isText(t arrow.DataType) bool {
	b, ok := t.(arrow.BinaryDataType)
	return ok && b.IsUtf8()
}

// decode reads WKB, or text: WKT, GeoJSON, or WKB in hexadecimal, which starts with a 0.
// The SRID is 0 if there is none.
func decode(value []byte, text bool, scratch *[]byte) (x, y float64, srid int, err error) {
	if text {
		value = bytes.TrimPrefix(bytes.TrimSpace(value), []byte(`\x`)) // as PostgreSQL writes bytes
	}
	switch {
	case len(value) == 0 || text && decimal.IsMissing(value):
		return math.NaN(), math.NaN(), 0, nil
	case text && value[0] == '{':
		var point struct {
			Type        string
			Coordinates []*float64
		}
		if json.Unmarshal(value, &point) != nil || point.Type != "Point" || len(point.Coordinates) == 1 {
			return 0, 0, 0, fmt.Errorf("%.60q is not a GeoJSON Point", value)
		} else if xy := point.Coordinates; len(xy) > 0 && xy[0] != nil && xy[1] != nil {
			return *xy[0], *xy[1], 0, nil
		}
		return math.NaN(), math.NaN(), 0, nil
	case text && value[0] != '0':
		if x, y, err = wkt.Point(value); err == nil && (value[0] == 'S' || value[0] == 's') {
			srid = wkt.SRID(value)
		}
		return x, y, max(srid, 0), err
	case text:
		if *scratch, err = hex.AppendDecode((*scratch)[:0], value); err != nil {
			return 0, 0, 0, fmt.Errorf("neither WKT nor hexadecimal WKB: %w", err)
		}
		value = *scratch
	}
	if x, y, err = wkb.Point(value); err == nil && len(value) > wkb.PointSize {
		srid = wkb.SRID(value)
	}
	return x, y, max(srid, 0), err
}

// XY returns a copy of all the points of a batch, with NaN for null and
// for text that is no number.
func (c *Columns) XY(batch arrow.Record) (x, y []float64, err error) {
	points := Points{BadRowsNull: c.Numbers() != nil}
	if err := points.Bind(c, batch); err != nil {
		return nil, nil, err
	}
	n, block := int(batch.NumRows()), new(Block)
	x, y = make([]float64, n), make([]float64, n)
	for start := 0; start < n; start += BlockRows {
		blockX, blockY, err := points.Read(block, start, min(n, start+BlockRows))
		if err != nil {
			return nil, nil, err
		}
		Store(x[start:], y[start:], blockX, blockY)
	}
	return x, y, nil
}

// Store copies points, with NaN for both coordinates of one that is not finite.
func Store(toX, toY, x, y []float64) {
	for i := range x {
		if toX[i], toY[i] = x[i], y[i]; !kernel.Finite(x[i], y[i]) {
			toX[i], toY[i] = math.NaN(), math.NaN()
		}
	}
}
