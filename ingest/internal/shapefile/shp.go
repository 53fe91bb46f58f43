package shapefile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

const (
	headerSize = 100
	prefixSize = 8 // a record's number and length in the .shp, or its offset and length in the .shx
)

// shapes finds the records of a .shp. It goes by the .shx if there is one,
// because editors move a shape that has grown and leave its old bytes behind.
type shapes struct {
	shp     *io.SectionReader
	entries *bufio.Reader // the .shx, or else the .shp
	indexed bool
	at, end int64 // in entries
	found   int64 // records so far
	total   int64 // their bytes
}

// extent is where a record is in the .shp, with its prefix.
type extent struct{ offset, size int64 }

func openShapes(shp, shx *io.SectionReader) (s *shapes, err error) {
	s = &shapes{shp: shp, indexed: shx != nil, at: headerSize}
	if s.end, err = declaredSize(shp); err != nil {
		return nil, err
	}
	entries, name := shp, ".shp"
	if s.indexed {
		entries, name = shx, ".shx"
		if s.end, err = declaredSize(shx); err != nil {
			return nil, fmt.Errorf("its .shx %w, or delete it", err)
		}
	}
	if s.end != entries.Size() && (s.end > entries.Size() || !isPadding(entries, s.end)) {
		return nil, fmt.Errorf("the %s has %d bytes where its header says %d; it is cut short or damaged", name, entries.Size(), s.end)
	}
	s.entries = bufio.NewReaderSize(io.NewSectionReader(entries, headerSize, s.end-headerSize), int(min(s.end, 1<<16)))
	return s, nil
}

// isPadding reports whether what follows a file's declared end is no record.
func isPadding(file io.ReaderAt, end int64) bool {
	var prefix [prefixSize]byte
	n, _ := file.ReadAt(prefix[:], end)
	return n < prefixSize || prefix == [prefixSize]byte{}
}

func declaredSize(file io.ReaderAt) (int64, error) {
	const magic = 9994
	var header [headerSize]byte
	if n, _ := file.ReadAt(header[:], 0); n < headerSize || binary.BigEndian.Uint32(header[:]) != magic || words(header[24:]) < headerSize {
		return 0, errors.New("has no Shapefile header; get a sound copy")
	}
	return words(header[24:]), nil
}

// words reads a count of 16-bit words, in which the format gives lengths, as bytes.
func words(b []byte) int64 { return 2 * int64(binary.BigEndian.Uint32(b)) }

// next returns up to most further records, or none at the end.
func (s *shapes) next(most int) (extents []extent, err error) {
	extents = make([]extent, 0, min(int64(most), (s.end-s.at)/prefixSize))
	for start := s.total; s.at < s.end && len(extents) < most && s.total-start < features.RunBytes; s.found++ {
		prefix, err := s.entries.Peek(prefixSize)
		if err != nil {
			return nil, fmt.Errorf("record %d is cut short: %w", s.found+1, err)
		}
		e := extent{s.at, prefixSize + words(prefix[4:])}
		step := e.size
		if s.indexed {
			e.offset, step = words(prefix), prefixSize
		}
		// Records that shared their bytes could multiply them without bound.
		if s.total += e.size; e.offset < headerSize || max(e.offset+e.size, headerSize+s.total) > s.shp.Size() {
			return nil, fmt.Errorf("record %d lies outside the .shp; it is cut short or damaged", s.found+1)
		}
		if _, err := s.entries.Discard(int(step)); err != nil {
			return nil, fmt.Errorf("record %d is cut short: %w", s.found+1, err)
		}
		extents, s.at = append(extents, e), s.at+step
	}
	return extents, nil
}

// read puts the records one after another, with one read for those that are neighbours in the file.
func (s *shapes) read(extents []extent, to *table.Buffer) (records []byte, err error) {
	var size int64
	for _, e := range extents {
		size += e.size
	}
	records = to.Extend(int(size))
	for rest := records; len(extents) > 0; {
		whole := extents[0]
		for extents = extents[1:]; len(extents) > 0 && extents[0].offset == whole.offset+whole.size; extents = extents[1:] {
			whole.size += extents[0].size
		}
		if n, err := s.shp.ReadAt(rest[:whole.size], whole.offset); int64(n) < whole.size {
			return nil, err
		}
		rest = rest[whole.size:]
	}
	return records, nil
}
