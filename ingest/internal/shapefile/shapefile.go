// Package shapefile reads polygons and points from Esri Shapefiles, plain or zipped.
//
// It may import polyslab, ingest/internal/format, the internal packages that know no
// format, a zip reader, x/text and Arrow v18.
package shapefile

import (
	"errors"
	"fmt"
	"io"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// ReadLayer reads the records as polygons. Deleted ones are left out.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	return features.Opener(open).ReadLayer(in, o)
}

// Open opens the records as points. Deleted ones are left out.
func Open(in format.Input, o format.Options) (format.Source, error) {
	return features.Opener(open).Open(in, o)
}

// Layers names the Shapefiles in a zip.
func Layers(in format.Input, _ format.Options) (names []string, err error) {
	f, err := openFiles(in)
	if err != nil {
		return nil, err
	}
	if f.zip != nil {
		_, names = f.layers()
	}
	return names, f.close()
}

// shapefile pairs each shape with its row of attributes.
type shapefile struct {
	features.Table
	shapes  *shapes
	dbf     *dbf // nil if there is none
	deleted int
}

func open(in format.Input, o format.Options) (*features.Table, error) {
	f, err := openFiles(in)
	if err != nil {
		return nil, err
	}
	s := new(shapefile)
	if err := s.open(f, o); err != nil {
		return nil, errors.Join(err, f.close())
	}
	s.Runs, s.Remarks, s.Closer = s.runs, s.notes, f.close
	return &s.Table, nil
}

func (s *shapefile) open(f *files, o format.Options) (err error) {
	if err = f.choose(o.Layer); err != nil {
		return err
	}
	var shp, shx *io.SectionReader
	if shp, err = f.open(".shp"); err != nil {
		return err
	}
	if shx, err = f.open(".shx"); err != nil {
		return err
	}
	if s.shapes, err = openShapes(shp, shx); err != nil {
		return err
	}
	s.Size = shp.Size()
	if s.CRS, err = f.text(".prj"); err != nil {
		return err
	}
	codePage, err := f.text(".cpg")
	if err != nil {
		return err
	}
	rows, size, err := f.stream(".dbf")
	if rows == nil && err == nil {
		return nil
	}
	if err == nil {
		s.dbf, err = openDBF(rows, size, o.Encoding, codePage)
	}
	if err != nil {
		return fmt.Errorf("its .dbf: %w", err)
	}
	s.Count = s.dbf.count
	for _, c := range s.dbf.columns {
		s.Fields = append(s.Fields, c.Field)
	}
	return nil
}

func (s *shapefile) notes() (notes []string) {
	switch {
	case s.dbf == nil:
		notes = append(notes, "there is no .dbf, so the features have no attributes")
	case s.dbf.guessed:
		notes = append(notes, "the .dbf names no encoding and is not UTF-8, so its text was read as Windows-1252")
	}
	if s.deleted > 0 {
		notes = append(notes, fmt.Sprintf("deleted records left out: %d", s.deleted))
	}
	return notes
}

func (s *shapefile) runs(yield func(*features.Run, error) bool) {
	most := s.RunRows()
	if s.dbf != nil {
		most = min(most, features.RunBytes/s.dbf.width)
	}
	for record := int64(0); ; {
		before := s.shapes.total
		extents, err := s.shapes.next(most)
		rows := features.NewBuffer()
		if err == nil && s.dbf != nil {
			err = s.dbf.read(record, len(extents), rows)
		}
		if err != nil {
			yield(nil, err)
		}
		if err != nil || len(extents) == 0 {
			rows.Release()
			return
		}
		first := int(record) - s.deleted
		if record += int64(len(extents)); s.dbf != nil {
			extents = s.dropDeleted(extents, rows.Data)
			s.dbf.noteGuess(rows.Data[:len(extents)*s.dbf.width], s.Columns())
		}
		decode := func(to *features.Rows) error { return s.decode(extents, rows, to) }
		if len(extents) > 0 && !yield(&features.Run{First: first, Len: len(extents), Size: s.shapes.total - before, Decode: decode, Data: rows}, nil) {
			return
		}
	}
}

func (s *shapefile) dropDeleted(extents []extent, rows []byte) []extent {
	kept, width := 0, s.dbf.width
	for i := range extents {
		if rows[i*width] == '*' {
			s.deleted++
			continue
		}
		if kept < i {
			extents[kept] = extents[i]
			copy(rows[kept*width:], rows[i*width:][:width])
		}
		kept++
	}
	return extents[:kept]
}

// decode is given a buffer that holds the rows of the .dbf, and adds the shapes to it.
func (s *shapefile) decode(extents []extent, data *table.Buffer, to *features.Rows) error {
	rows := data.Data
	records, err := s.shapes.read(extents, data)
	if err != nil {
		return to.Failed(err)
	}
	shape, row := shapeReader{Rows: to}, rowReader{}
	if s.dbf != nil {
		row = s.dbf.rowReader()
	}
	for i, e := range extents {
		err := shape.read(records[:e.size])
		if records = records[e.size:]; err == nil && s.dbf != nil {
			err = row.decode(rows[i*s.dbf.width:], to)
		}
		if err != nil {
			return to.Failed(err)
		}
		to.Next()
	}
	return nil
}
