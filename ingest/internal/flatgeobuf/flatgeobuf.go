// Package flatgeobuf reads polygons and points from FlatGeobuf, version 3.
//
// It may import polyslab, Arrow v18, ingest/internal/format, ingest/internal and internal/wkb.
package flatgeobuf

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/wkb"
)

// The fields of the specification's tables, by position.
const (
	headerGeometryType, headerColumns, headerCount, headerNodeSize, headerCRS = 2, 7, 8, 9, 10
	columnName, columnType                                                    = 0, 1
	crsAuthority, crsCode, crsWKT, crsCodeText                                = 0, 1, 4, 5
	featureGeometry, featureProperties, featureColumns                        = 0, 1, 2
	geometryEnds, geometryXY, geometryZ, geometryM, geometryType              = 0, 1, 2, 3, 6
	geometryParts                                                             = 7
)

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
	stream
	kind  wkb.Type // of every geometry, or 0 if each gives its own
	types []valueType
	read  int // features so far
}

func newFile(r io.Reader, size int64) *file {
	return &file{stream: stream{r: r, size: size, buffer: features.NewBuffer()}}
}

func open(in format.Input, _ format.Options) (*features.Table, error) {
	f := newFile(in, in.Size)
	data, n, err := f.start()
	if err != nil {
		f.buffer.Release()
		return nil, err
	}
	f.Size = in.Size
	f.settleTimes(data.Data, in)
	f.Runs = func(yield func(*features.Run, error) bool) {
		defer func() { f.buffer.Release() }()
		for n > 0 {
			if !f.yieldRuns(data, n, yield) {
				return
			}
			if data, n, err = f.nextRun(); err != nil {
				yield(nil, err)
			}
		}
		data.Release()
	}
	return &f.Table, nil
}

// yieldRuns yields the last n features that were read. They make several runs
// only if they are the first, which are read before it is known how short runs must be.
func (f *file) yieldRuns(data *table.Buffer, n int, yield func(*features.Run, error) bool) bool {
	owned, most := data, f.RunRows()
	if n > most {
		owned = nil // the runs share it, so it is left to the collector
	}
	for rest := data.Data; n > 0; n -= most {
		size := len(rest)
		if n > most {
			size = 0
			for range most {
				size += prefixSize + int(binary.LittleEndian.Uint32(rest[size:]))
			}
		}
		part := rest[:size]
		decode := func(rows *features.Rows) error { return f.decode(part, rows) }
		if rest = rest[size:]; !yield(&features.Run{First: f.read - n, Len: min(n, most), Size: int64(size), Decode: decode, Data: owned}, nil) {
			return false
		}
	}
	return true
}

// start reads up to the end of the first run.
func (f *file) start() (data *table.Buffer, n int, err error) {
	magic, err := f.take(8)
	if err != nil {
		return nil, 0, short(err)
	}
	if string(magic[:3]) != "fgb" || string(magic[4:7]) != "fgb" {
		return nil, 0, errors.New("is not FlatGeobuf; check the file's extension")
	}
	if magic[3] != 3 {
		return nil, 0, fmt.Errorf("is FlatGeobuf version %d, and only 3 is supported; write it again with ogr2ogr", magic[3])
	}
	if err := f.readHeader(); err != nil {
		return nil, 0, fmt.Errorf("header: %w", err)
	}
	return f.nextRun()
}

func (f *file) readHeader() error {
	record, err := f.record()
	if err != nil {
		return short(err)
	}
	b := &buffer{data: record}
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
		f.types, f.Fields = append(f.types, t), append(f.Fields, table.Field(string(name), t.arrow()))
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
	return f.skip(indexSize(f.Count, int64(nodeSize)))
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

// settleTimes types each DateTime column by its values, since the header does
// not say whether they have zones. Of a stream it can see only the first run.
func (f *file) settleTimes(first []byte, in format.Input) {
	if !slices.Contains(f.types, typeDateTime) {
		return
	}
	times, values := make([]table.Times, len(f.types)), make([]table.Value, len(f.types))
	learn := func(run []byte) {
		for record := range records(run) {
			_ = f.properties((&buffer{data: record}).root(), values) // damage is reported when the feature is decoded
			for i, v := range values {
				if f.types[i] == typeDateTime {
					times[i].Add(string(v.Text()))
				}
			}
			clear(values)
		}
	}
	if learn(first); in.File != nil {
		again := newFile(io.NewSectionReader(in.File, 0, in.Size), in.Size)
		for data, n, err := again.start(); n > 0 && err == nil; data, n, err = again.nextRun() {
			learn(data.Data)
			data.Release()
		}
	}
	for i, t := range f.types {
		switch {
		case t != typeDateTime:
		case in.File == nil && times[i] == table.Times{}: // there is no telling what will come
			f.Fields[i].Type = arrow.BinaryTypes.String
		default:
			f.Fields[i].Type = times[i].Type()
		}
	}
}

// nextRun returns some more features and their number, which is 0 at the end.
func (f *file) nextRun() (data *table.Buffer, n int, err error) {
	for most := f.RunRows(); f.at < features.RunBytes && n < most; n, f.read = n+1, f.read+1 {
		if _, err := f.record(); err == io.EOF && (f.Count == 0 || f.Count == int64(f.read)) {
			break
		} else if err != nil {
			return nil, 0, fmt.Errorf("feature %d: %w", f.read, short(err))
		}
	}
	return f.cut(), n, nil
}
