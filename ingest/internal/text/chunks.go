// Package text holds what the line-based formats share: decoding, cutting a
// stream into chunks of whole rows, and reading and writing values.
//
// It may import ingest/arrow18, ingest/internal/{format,table},
// internal/{coords,decimal,option}, x/text and Arrow v18, and no format.
package text

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

const (
	// Padding is the capacity that follows a chunk's data, so that a scanner
	// may load a whole word anywhere in it.
	Padding = 8
	// MaxColumns is the most columns that a table may have.
	MaxColumns = 1 << 16
	// BufferSize is room for a chunk and its results.
	BufferSize = chunkSize + chunkSize/4

	chunkSize = 1 << 20
	// chunkCells bounds a chunk's rows times its columns, so that short rows
	// of a wide table cannot ask for gigabytes.
	chunkCells = 1 << 22
)

// Chunk is a run of whole rows. Its data ends with a line end.
type Chunk struct {
	*table.Buffer
	FirstLine int64 // counted from 1
	Lines     int
	Unended   bool // whether the file ends here, and had no line end
	eol       byte
	unit      string
}

// Place names the line that holds the byte at offset.
func (c Chunk) Place(offset int) string {
	return fmt.Sprintf("%s %d", c.unit, c.FirstLine+int64(bytes.Count(c.Data[:offset], []byte{c.eol})))
}

// Splitter cuts a stream into chunks.
type Splitter struct {
	// EOL is the byte that ends a line.
	EOL byte
	// Cut returns the length of the whole rows at the start of data.
	Cut func(data []byte) int
	// Unit is what a line is called in messages.
	Unit string

	r       io.Reader
	pipe    *pipe  // behind r, or nil
	size    int64  // of the stream, or 0 if unknown
	pending []byte // read and not yet yielded
	lines   int64  // before pending
	atEnd   bool
	paused  bool
}

// NewSplitter returns a splitter of r, whose size is 0 if unknown. Until its
// fields are set otherwise, the splitter cuts at line feeds.
func NewSplitter(r io.Reader, size int64) *Splitter {
	s := &Splitter{EOL: '\n', Unit: "line", r: r, size: size}
	s.Cut = func(data []byte) int { return bytes.LastIndexByte(data, s.EOL) + 1 }
	return s
}

// Split is NewSplitter for an input, which it decodes and reads the head of.
// From a pipe, a head or a chunk is what arrives in a moment.
func Split(in format.Input, encoding string) (*Splitter, Charset, error) {
	r, charset, err := Decode(in, encoding)
	if err != nil {
		return nil, charset, err
	}
	s := NewSplitter(r, in.Size)
	if _, direct := in.Reader.(*os.File); direct && in.File == nil {
		s.pipe = newPipe(r)
		s.r = s.pipe
	}
	return s, charset, s.Extend()
}

// Head returns the bytes that have been read and not consumed, followed by
// Padding, and whether they are all that is left.
func (s *Splitter) Head() (data []byte, whole bool) { return s.pending, s.atEnd }

// Paused reports whether the head is short because its writer is slow.
func (s *Splitter) Paused() bool { return s.paused }

// Extend reads more of the head.
func (s *Splitter) Extend() (err error) {
	s.pending, err = s.extend(s.pending)
	return err
}

// Skip consumes n bytes of the head.
func (s *Splitter) Skip(n int) {
	s.lines += int64(bytes.Count(s.pending[:n], []byte{s.EOL}))
	s.pending = s.pending[n:]
}

// Rows estimates from the head how many rows there are, or returns 0.
func (s *Splitter) Rows() int64 {
	lines := int64(bytes.Count(s.pending, []byte{s.EOL}))
	if s.atEnd || lines == 0 {
		return lines
	}
	return int64(float64(lines) * float64(s.size) / float64(len(s.pending)))
}

// Filter reads the stream again from the head, through a filter.
func (s *Splitter) Filter(filter func(io.Reader) io.Reader) error {
	rest := s.r
	if s.atEnd {
		rest = bytes.NewReader(nil)
	}
	s.r, s.pending, s.atEnd = filter(io.MultiReader(bytes.NewReader(s.pending), rest)), nil, false
	return s.Extend()
}

// Chunks yields the rest of the stream, a table of so many columns, in chunks of
// at most maxRows if that is positive. The caller releases each chunk.
func (s *Splitter) Chunks(ctx context.Context, columns, maxRows int) iter.Seq2[Chunk, error] {
	maxLines := chunkCells / max(columns, 1)
	if maxRows > 0 {
		maxLines = min(maxLines, maxRows)
	}
	return func(yield func(Chunk, error) bool) {
		for more := true; more; more = !s.atEnd {
			chunk, err := Chunk{}, ctx.Err()
			if err == nil {
				chunk, err = s.next()
			}
			if err != nil {
				yield(Chunk{}, err)
				return
			}
			if !s.divide(chunk, maxLines, yield) {
				return
			}
		}
	}
}

// divide yields a chunk, in halves while it has more than maxLines lines and one row.
func (s *Splitter) divide(c Chunk, maxLines int, yield func(Chunk, error) bool) bool {
	for spare := len(c.Data) / 2; c.Lines > maxLines && spare > 0; spare /= 2 {
		if end := s.Cut(c.Data[:len(c.Data)-spare]); end > 0 {
			lines := bytes.Count(c.Data[:end], []byte{s.EOL})
			rest := c
			rest.Buffer, rest.FirstLine, rest.Lines = table.NewBuffer(len(c.Data)-end+Padding), c.FirstLine+int64(lines), c.Lines-lines
			rest.Data = append(rest.Data, c.Data[end:]...)
			c.Data, c.Lines, c.Unended = c.Data[:end], lines, false
			return s.divide(c, maxLines, yield) && s.divide(rest, maxLines, yield)
		}
	}
	if c.Lines == 0 {
		c.Release()
		return true
	}
	return yield(c, nil)
}

func (s *Splitter) next() (_ Chunk, err error) {
	buffer, end := table.NewBuffer(BufferSize), 0
	data := slices.Grow(append(buffer.Data, s.pending...), 1+Padding)
	for !s.atEnd {
		if end = s.Cut(data); end > 0 {
			break
		}
		if data, err = s.extend(data); err != nil {
			return Chunk{}, err
		}
	}
	unended := s.atEnd && len(data) > 0 && data[len(data)-1] != s.EOL
	if s.atEnd {
		if unended {
			data = append(data, s.EOL)
		}
		end = len(data)
	}
	s.pending, buffer.Data = append(s.pending[:0], data[end:]...), data[:end]
	c := Chunk{buffer, s.lines + 1, bytes.Count(buffer.Data, []byte{s.EOL}), unended, s.EOL, s.Unit}
	s.lines += int64(c.Lines)
	return c, nil
}

// extend reads until data is doubled and fills a chunk, or a pipe is slow. It
// leaves room for a line end and Padding. It avoids io.ReadFull, which reports a
// short input just as a decompressor reports a truncated one.
func (s *Splitter) extend(data []byte) ([]byte, error) {
	if len(data) >= format.MaxLine {
		return nil, fmt.Errorf("%s %d: the row is longer than the limit of %d MiB; look for a quote that is never closed",
			s.Unit, s.lines+1, format.MaxLine>>20)
	}
	const spare, leastRead = 1 + Padding, 1 << 12
	want := min(max(2*len(data), chunkSize), format.MaxLine)
	if s.pipe != nil {
		defer s.pipe.rewind()
	}
	for s.paused = false; len(data) < want && !s.atEnd && !s.paused; {
		if cap(data)-len(data) <= spare { // A small file fits at once, with room to find its end.
			data = slices.Grow(data, min(max(len(data), leastRead, int(min(s.size+1, chunkSize))), want-len(data))+spare)
		}
		n, err := s.r.Read(data[len(data):min(want, cap(data)-spare)])
		data, s.atEnd, s.paused = data[:len(data)+n], err == io.EOF, err == errSlow
		if err != nil && !s.atEnd && !s.paused {
			return nil, err
		}
	}
	return data, nil
}
