package flatgeobuf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

const (
	prefixSize = 4       // bytes of the size that comes before each flatbuffer
	maxRecord  = 1 << 30 // bytes in the header or in one feature
)

var errShort = errors.New("the file ends early; it is cut short or damaged")

// stream reads a file straight into the buffers that workers decode.
type stream struct {
	r      io.Reader
	buffer *table.Buffer
	at     int   // in the buffer
	size   int64 // of the file, or 0 if unknown
}

// take returns the next n bytes, or io.EOF if there is none at all.
func (s *stream) take(n int) ([]byte, error) {
	for len(s.buffer.Data) < s.at+n {
		// Memory grows only by bytes that are known to exist, so a damaged size costs nothing.
		had := len(s.buffer.Data)
		more := min(int64(s.at+n-had), max(int64(had), s.size))
		got, err := s.r.Read(s.buffer.Extend(int(more) + features.RunBytes/4))
		switch s.buffer.Data = s.buffer.Data[:had+got]; {
		case err == nil || err == io.EOF && got > 0:
		case err == io.EOF && had > s.at:
			return nil, errShort
		default:
			return nil, err
		}
	}
	s.at += n
	return s.buffer.Data[s.at-n : s.at], nil
}

// record returns the next flatbuffer, or io.EOF if there is no byte of one.
func (s *stream) record() ([]byte, error) {
	prefix, err := s.take(prefixSize)
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(prefix)
	if size > maxRecord {
		return nil, fmt.Errorf("it is longer than the limit of %d GiB, or damaged", maxRecord>>30)
	}
	record, err := s.take(int(size))
	return record, short(err)
}

// cut hands over a buffer of all that has been taken.
func (s *stream) cut() *table.Buffer {
	taken := s.buffer
	s.buffer = features.NewBuffer()
	s.buffer.Data = append(s.buffer.Data, taken.Data[s.at:]...)
	taken.Data, s.at = taken.Data[:s.at], 0
	return taken
}

// skip drops all that has been taken, and n bytes more.
func (s *stream) skip(n int64) error {
	buffered := min(n, int64(len(s.buffer.Data)-s.at))
	s.at += int(buffered)
	s.cut().Release()
	_, err := io.CopyN(io.Discard, s.r, n-buffered)
	return short(err)
}

// short is for an error where the file may not end.
func short(err error) error {
	if err == io.EOF {
		return errShort
	}
	return err
}

// records yields the flatbuffers in what record has returned and cut handed over.
func records(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(data) > 0 {
			end := prefixSize + int(binary.LittleEndian.Uint32(data))
			if !yield(data[prefixSize:end]) {
				return
			}
			data = data[end:]
		}
	}
}
