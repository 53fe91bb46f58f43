// Package text holds what the line-based formats share: decoding, cutting a
// stream into chunks of whole rows, and reading and writing values.
//
// It may import ingest/format, internal/option, x/text and Arrow v18, and no
// format.
package text

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/polyslab/polyslab/ingest/format"
)

const (
	// Padding is the capacity that follows a chunk's data, so that a scanner
	// may load a whole word anywhere in it.
	Padding = 8
	// MaxColumns is the most columns that a table may have.
	MaxColumns = 1 << 16

	chunkSize = 1 << 20
	// chunkCells bounds a chunk's rows times its columns, so that short rows
	// of a wide table cannot ask for gigabytes.
	chunkCells = 1 << 22
)

// Buffer is reusable memory.
type Buffer struct{ Data []byte }

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// NewBuffer returns an empty buffer with room for a chunk and its results.
func NewBuffer() *Buffer {
	b := buffers.Get().(*Buffer)
	b.Data = slices.Grow(b.Data[:0], chunkSize+chunkSize/4)
	return b
}

// Release gives the buffer up for reuse.
func (b *Buffer) Release() { buffers.Put(b) }

// Writer returns a function that writes the buffer to w and releases it.
func (b *Buffer) Writer(w io.Writer) func() error {
	return func() error {
		defer b.Release()
		_, err := w.Write(b.Data)
		return err
	}
}

// Chunk is a run of whole rows. Its data ends with a line end.
type Chunk struct {
	*Buffer
	FirstLine int64 // counted from 1
	Lines     int
	eol       byte
}

// Place names the line that holds the byte at offset.
func (c Chunk) Place(offset int) string {
	return fmt.Sprintf("line %d", c.FirstLine+int64(bytes.Count(c.Data[:offset], []byte{c.eol})))
}

// Splitter cuts a stream into chunks.
type Splitter struct {
	// EOL is the byte that ends a line.
	EOL byte
	// Cut returns the length of the whole rows at the start of data.
	Cut func(data []byte) int
	// Trim returns the length of whole rows, less those at their end that are
	// left out if no other row follows.
	Trim func(rows []byte) int

	r       io.Reader
	size    int64  // of the stream, or 0 if unknown
	pending []byte // read and not yet yielded
	lines   int64  // before pending
	atEnd   bool
}

// NewSplitter reads the head of r, whose size is 0 if unknown. Until its
// fields are set otherwise, the splitter cuts at line feeds.
func NewSplitter(r io.Reader, size int64) (*Splitter, error) {
	s := &Splitter{EOL: '\n', r: r, size: size}
	s.Cut = func(data []byte) int { return bytes.LastIndexByte(data, s.EOL) + 1 }
	s.Trim = func(rows []byte) int { return len(rows) }
	want := chunkSize
	if size > 0 {
		want = int(min(size+1, chunkSize))
	}
	var err error
	s.pending, err = s.fill(nil, want)
	return s, err
}

// Head returns the bytes that have been read and not consumed, followed by
// Padding, and whether they are all that is left.
func (s *Splitter) Head() (data []byte, whole bool) { return s.pending, s.atEnd }

// Extend doubles the head.
func (s *Splitter) Extend() (err error) {
	s.pending, err = s.double(s.pending)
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

// Chunks yields the rest of the stream, a table of so many columns.
// The caller releases each chunk.
func (s *Splitter) Chunks(ctx context.Context, columns int) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for len(s.pending) > 0 || !s.atEnd {
			chunk, err := Chunk{}, ctx.Err()
			if err == nil {
				chunk, err = s.next()
			}
			if err != nil {
				yield(Chunk{}, err)
				return
			}
			if !s.divide(chunk, chunkCells/max(columns, 1), yield) {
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
			rest := Chunk{NewBuffer(), c.FirstLine + int64(lines), c.Lines - lines, s.EOL}
			rest.Data = slices.Grow(append(rest.Data, c.Data[end:]...), Padding)
			c.Data, c.Lines = c.Data[:end], lines
			return s.divide(c, maxLines, yield) && s.divide(rest, maxLines, yield)
		}
	}
	return c.Lines == 0 || yield(c, nil)
}

func (s *Splitter) next() (Chunk, error) {
	buffer := NewBuffer()
	data, err := s.fill(append(buffer.Data, s.pending...), chunkSize)
	end := 0
	for err == nil && !s.atEnd {
		if end = s.Trim(data[:s.Cut(data)]); end > 0 {
			break
		}
		data, err = s.double(data)
	}
	if err != nil {
		return Chunk{}, err
	}
	if s.atEnd {
		if len(data) > 0 && data[len(data)-1] != s.EOL {
			data = append(data, s.EOL)
		}
		end = s.Trim(data)
		data = data[:end]
	}
	lines := bytes.Count(data[:end], []byte{s.EOL})
	s.pending = append(s.pending[:0], data[end:]...)
	buffer.Data = data[:end]
	chunk := Chunk{buffer, s.lines + 1, lines, s.EOL}
	s.lines += int64(lines)
	return chunk, nil
}

func (s *Splitter) double(data []byte) ([]byte, error) {
	if len(data) >= format.MaxLine {
		return nil, fmt.Errorf("line %d: the row is longer than the limit of %d MiB; look for a quote that is never closed",
			s.lines+1, format.MaxLine>>20)
	}
	return s.fill(data, min(max(2*len(data), chunkSize), format.MaxLine))
}

// fill reads until data has n bytes, and leaves room for a line end and Padding.
// It avoids io.ReadFull, which reports a short input just as a decompressor
// reports a truncated one.
func (s *Splitter) fill(data []byte, n int) ([]byte, error) {
	data = slices.Grow(data, max(n-len(data), 0)+1+Padding)
	for len(data) < n && !s.atEnd {
		read, err := s.r.Read(data[len(data):n])
		data = data[:len(data)+read]
		if s.atEnd = err == io.EOF; err != nil && !s.atEnd {
			return nil, err
		}
	}
	return data, nil
}
