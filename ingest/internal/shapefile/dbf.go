package shapefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// dbf is a dBASE table: rows of one width, each a deletion flag and then fields of text.
type dbf struct {
	rows    io.Reader // those that are still to come
	count   int64
	width   int
	columns []column

	encoding encoding.Encoding // nil if the file does not say
	guessed  bool              // it does not say, and some text was not UTF-8
}

type column struct {
	arrow.Field
	start, end int  // in a row
	binary     bool // a FoxPro integer
}

const descriptorSize = 32

var errHeader = errors.New("its header is cut short or damaged")

func openDBF(open func() (io.Reader, error), fileSize int64, chosenEncoding, codePage string) (d *dbf, err error) {
	d = new(dbf)
	if d.rows, err = open(); err != nil {
		return nil, err
	}
	header := make([]byte, descriptorSize)
	if _, err := io.ReadFull(d.rows, header); err != nil {
		return nil, errHeader
	}
	size := int64(binary.LittleEndian.Uint16(header[8:]))
	d.count, d.width = int64(binary.LittleEndian.Uint32(header[4:])), int(binary.LittleEndian.Uint16(header[10:]))
	descriptors := make([]byte, max(size-descriptorSize, 0))
	if _, err := io.ReadFull(d.rows, descriptors); err != nil || size < descriptorSize || d.width == 0 {
		return nil, errHeader
	}
	if size+d.count*int64(d.width) > fileSize {
		return nil, fmt.Errorf("it ends before the %d records that its header promises; it is cut short", d.count)
	}
	if d.encoding, err = encodingOf(chosenEncoding, codePage, header[29]); err != nil {
		return nil, err
	}
	const endOfDescriptors = '\r'
	names, end := d.rowReader(), 1
	for descriptor := range slices.Chunk(descriptors, descriptorSize) {
		if len(descriptor) < descriptorSize || descriptor[0] == endOfDescriptors {
			break
		}
		name, err := names.text(trim(descriptor[:11]))
		if err != nil {
			return nil, err
		}
		d.guessed = names.guessed
		c := describe(string(name), descriptor[11], int(descriptor[16]), int(descriptor[17]))
		c.start, c.end = end, end+c.end
		d.columns, end = append(d.columns, c), c.end
	}
	if end > d.width {
		return nil, errHeader
	}
	return d, d.settleIntegers(open, size)
}

// describe returns a column that starts at 0.
func describe(name string, kind byte, width, decimals int) column {
	c := column{Field: table.Field(name, arrow.BinaryTypes.String), end: width}
	switch numeric := kind == 'N' || kind == 'F'; {
	case numeric && decimals > 0:
		c.Type = arrow.PrimitiveTypes.Float64
	case numeric && width < 10:
		c.Type = arrow.PrimitiveTypes.Int32
	case numeric:
		c.Type = arrow.PrimitiveTypes.Int64
	case kind == 'I' && width == 4:
		c.Type, c.binary = arrow.PrimitiveTypes.Int32, true
	case kind == 'L':
		c.Type = arrow.FixedWidthTypes.Boolean
	case kind == 'D':
		c.Type = arrow.FixedWidthTypes.Date32
	}
	return c
}

// settleIntegers looks through the columns without decimals that are wide enough
// to overflow. Writers use them for 64-bit ids, which float64 would round, and for floats.
func (d *dbf) settleIntegers(open func() (io.Reader, error), headerSize int64) error {
	var wide []*column
	for i := range d.columns {
		if c := &d.columns[i]; c.Type.ID() == arrow.INT64 && c.end-c.start > 18 {
			wide = append(wide, c)
		}
	}
	if len(wide) == 0 {
		return nil
	}
	file, err := open()
	if err != nil {
		return err
	}
	r, row := bufio.NewReaderSize(file, int(min(d.count*int64(d.width), 1<<16))), make([]byte, d.width)
	if _, err := r.Discard(int(headerSize)); err != nil {
		return err
	}
	for n := d.count; n > 0 && len(wide) > 0; n-- {
		if _, err := io.ReadFull(r, row); err != nil {
			return err
		}
		wide = slices.DeleteFunc(wide, func(c *column) bool {
			if value := trim(row[c.start:c.end]); !isNullNumber(value) {
				if _, err := strconv.ParseInt(string(value), 10, 64); err != nil {
					c.Type = arrow.PrimitiveTypes.Float64
					return true
				}
			}
			return false
		})
	}
	return nil
}

// read puts the next n rows, from first on, in a buffer. An n of 0 means that the shapes have ended.
func (d *dbf) read(first int64, n int, to *table.Buffer) (err error) {
	if first+int64(n) > d.count || n == 0 && first < d.count {
		return fmt.Errorf("the .dbf has %d records and the .shp has another number; one is damaged, or they do not belong together", d.count)
	}
	if n > 0 {
		_, err = io.ReadFull(d.rows, to.Extend(n*d.width))
	} else {
		_, err = io.Copy(io.Discard, d.rows) // for a zip's checksum
	}
	if err != nil {
		return fmt.Errorf("its .dbf is damaged: %w", err)
	}
	return nil
}

// trim drops the padding of a field, which is spaces or begins with a NUL.
func trim(field []byte) []byte {
	if i := bytes.IndexByte(field, 0); i >= 0 {
		field = field[:i]
	}
	for len(field) >= 8 && string(field[len(field)-8:]) == "        " {
		field = field[:len(field)-8]
	}
	for len(field) > 0 && field[len(field)-1] == ' ' {
		field = field[:len(field)-1]
	}
	for len(field) > 0 && field[0] == ' ' {
		field = field[1:]
	}
	return field
}

func isNullNumber(value []byte) bool { return len(value) == 0 || value[0] == '*' }
