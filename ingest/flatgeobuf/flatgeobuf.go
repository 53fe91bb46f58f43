// Package flatgeobuf reads polygons and points from FlatGeobuf, version 3.
//
// It may import polyslab, Arrow v18, ingest/format, ingest/internal and internal/wkb.
package flatgeobuf

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/internal/wkb"
)

// maxRecord is the most bytes in the header or in one feature.
const maxRecord = 1 << 30

// The fields of the specification's tables, by position.
const (
	headerGeometryType, headerColumns, headerCount, headerNodeSize, headerCRS = 2, 7, 8, 9, 10
	columnName, columnType                                                    = 0, 1
	crsAuthority, crsCode, crsWKT, crsCodeText                                = 0, 1, 4, 5
	featureGeometry, featureProperties, featureColumns                        = 0, 1, 2
	geometryEnds, geometryXY, geometryZ, geometryM, geometryType              = 0, 1, 2, 3, 6
	geometryParts                                                             = 7
)

var errShort = errors.New("the file ends early; it is cut short or damaged")

// ReadLayer reads the features as polygons.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	return features.Opener(open).ReadLayer(in, o)
}

// Open opens the features as points.
func Open(in format.Input, o format.Options) (format.Source, error) {
	return features.Opener(open).Open(in, o)
}

// file is read from start to end, so a stream will do.
type file struct {
	features.Table
	r     *bufio.Reader
	kind  wkb.Type // of every geometry, or 0 if each gives its own
	types []valueType
	read  int // features so far
}

func open(in format.Input, _ format.Options) (*features.Table, error) {
	f := &file{r: bufio.NewReaderSize(in, 1<<15)}
	var magic [8]byte
	if _, err := io.ReadFull(f.r, magic[:]); err != nil {
		return nil, short(err)
	}
	if string(magic[:3]) != "fgb" || string(magic[4:7]) != "fgb" {
		return nil, errors.New("is not FlatGeobuf; check the file's extension")
	}
	if magic[3] != 3 {
		return nil, fmt.Errorf("is FlatGeobuf version %d, and only 3 is supported; write it again with ogr2ogr", magic[3])
	}
	f.Size = in.Size
	if err := f.readHeader(); err != nil {
		return nil, fmt.Errorf("header: %w", err)
	}
	first, err := f.nextRun()
	if err != nil {
		return nil, err
	}
	f.settleTimes(first)
	f.Runs = func(yield func(*features.Run, error) bool) {
		for r := first; len(r.ends) > 0; {
			full := r
			decode := func(rows *features.Rows) error { return f.decode(full, rows) }
			if !yield(&features.Run{First: f.read - len(r.ends), Len: len(r.ends), Decode: decode}, nil) {
				return
			}
			if r, err = f.nextRun(); err != nil {
				yield(nil, err)
			}
		}
	}
	return &f.Table, nil
}

func (f *file) readHeader() error {
	record := features.NewBuffer()
	defer record.Release()
	if err := f.appendRecord(record); err != nil {
		return short(err)
	}
	b := &buffer{data: record.Data}
	header := b.root()
	f.kind = wkb.Type(header.uint(headerGeometryType, 1, 0))
	columns := header.tables(headerColumns)
	if columns.len > features.MaxColumns {
		return fmt.Errorf("it has more than the limit of %d columns", features.MaxColumns)
	}
	for i := range columns.len {
		name, t := columns.at(i).vector(columnName, 1), valueType(columns.at(i).uint(columnType, 1, 0))
		if t > typeBinary || len(name) > maxName {
			return fmt.Errorf("column %d is damaged, or of a type that is not supported", i)
		}
		f.types, f.Fields = append(f.types, t), append(f.Fields, features.Field(string(name), t.arrow()))
	}
	crs := header.table(headerCRS)
	authority, definition := cmp.Or(string(crs.vector(crsAuthority, 1)), "EPSG"), string(crs.vector(crsWKT, 1))
	if code := crs.vector(crsCodeText, 1); len(code) > 0 && definition == "" {
		definition = authority + ":" + string(code)
	}
	f.CRS = features.CRS(authority, int64(int32(crs.uint(crsCode, 4, 0))), definition)
	count, nodeSize := header.uint(headerCount, 8, 0), header.uint(headerNodeSize, 2, 16)
	if b.damaged || count > math.MaxInt64>>8 || nodeSize == 1 {
		return errDamaged
	}
	f.Count = int64(count)
	_, err := f.r.Discard(int(indexSize(f.Count, int64(nodeSize))))
	return short(err)
}

// maxName is the most bytes in a column's name, which any number of columns could share.
const maxName = 1 << 12

// indexSize returns the bytes of the packed R-tree that comes before the features.
func indexSize(count, nodeSize int64) int64 {
	const nodeBytes = 40
	if count == 0 || nodeSize == 0 {
		return 0
	}
	nodes := count + 1 // the leaves and the root
	for level := count; level > nodeSize; nodes += level {
		level = (level + nodeSize - 1) / nodeSize
	}
	return nodes * nodeBytes
}

// settleTimes types each DateTime column by its first value, since the header
// does not say whether they have zones.
func (f *file) settleTimes(r run) {
	if !slices.Contains(f.types, typeDateTime) {
		return
	}
	for i := range slices.Backward(r.ends) {
		// Damage is reported when the feature is decoded.
		_ = f.properties((&buffer{data: r.record(i)}).root(), func(column int, value []byte) error {
			if f.types[column] == typeDateTime && len(value) > 0 {
				f.Fields[column].Type = features.TimeType(string(value))
			}
			return nil
		})
	}
}

// run is some features, one after another.
type run struct {
	data *features.Buffer
	ends []int
}

func (r run) record(i int) []byte {
	if i == 0 {
		return r.data.Data[:r.ends[0]]
	}
	return r.data.Data[r.ends[i-1]:r.ends[i]]
}

// nextRun returns some more features, or none at the end.
func (f *file) nextRun() (run, error) {
	r := run{data: features.NewBuffer()}
	for ; len(r.data.Data) < features.RunBytes && len(r.ends) < f.RunRows(); f.read++ {
		switch err := f.appendRecord(r.data); {
		case err == io.EOF && (f.Count == 0 || f.Count == int64(f.read)):
			return r, nil
		case err != nil:
			return run{}, fmt.Errorf("feature %d: %w", f.read, short(err))
		}
		r.ends = append(r.ends, len(r.data.Data))
	}
	return r, nil
}

// appendRecord appends a flatbuffer that follows its size. It returns io.EOF only if there is no byte of one.
func (f *file) appendRecord(to *features.Buffer) error {
	prefix, err := f.r.Peek(4)
	if len(prefix) == 0 {
		return err
	} else if err != nil {
		return short(err)
	}
	size := binary.LittleEndian.Uint32(prefix)
	if size > maxRecord {
		return fmt.Errorf("it is longer than the limit of %d GiB, or damaged", maxRecord>>30)
	}
	_, err = f.r.Discard(4)
	// Memory grows only as bytes arrive, so a damaged size costs nothing.
	for end := len(to.Data) + int(size); len(to.Data) < end && err == nil; {
		_, err = io.ReadFull(f.r, to.Extend(min(end-len(to.Data), max(len(to.Data), features.RunBytes))))
	}
	return short(err)
}

func short(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errShort
	}
	return err
}
