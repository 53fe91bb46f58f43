package ipc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/message"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// A file begins and ends with magic; at the start it is padded to 8 bytes.
const (
	magic     = "ARROW1"
	startSize = 8
	endSize   = 4 + len(magic)
)

var errTruncated = errors.New("the Arrow data ends early; it is truncated, or its writer was not closed")

// reader reads the messages of a file or a stream.
type reader struct {
	pipe   io.Reader         // if there is no random access
	file   *io.SectionReader // otherwise
	mapped []byte            // the whole of file, if it could be mapped
	footer *message.Footer   // nil for a stream
}

func newReader(in format.Input, mapped bool) (*reader, error) {
	buffered := bufio.NewReader(in.Reader)
	start, err := buffered.Peek(len(magic))
	switch {
	case len(start) == 0 && err == io.EOF:
		return nil, errors.New("is empty; Arrow IPC data has at least a schema")
	case bytes.HasPrefix(start, []byte("FEA1")):
		return nil, errors.New("is in Feather version 1; write it in version 2, which is Arrow IPC")
	}
	r, indexed := &reader{pipe: buffered}, string(start) == magic
	if in.File != nil {
		r = &reader{file: io.NewSectionReader(in.File, 0, in.Size)}
		if mapped {
			r.mapped = mapFile(in.File, in.Size)
		}
	} else if indexed {
		whole, err := format.Input{Reader: buffered}.Bytes()
		if err != nil {
			return nil, err
		}
		r = &reader{file: io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole)))}
	}
	if indexed {
		if err := r.readFooter(); err != nil {
			r.close()
			return nil, err
		}
	}
	return r, nil
}

func (r *reader) close() error {
	if r.mapped == nil {
		return nil
	}
	return unmap(r.mapped)
}

func (r *reader) readFooter() error {
	var end [endSize]byte
	start := r.file.Size() - int64(endSize)
	if _, err := r.file.ReadAt(end[:], start); err != nil || string(end[4:]) != magic {
		return errTruncated
	}
	size := int64(binary.LittleEndian.Uint32(end[:]))
	if start -= size; start < startSize || size > message.MaxHeader {
		return errors.New("damaged: the footer's length is out of range")
	}
	encoded := make([]byte, size)
	if _, err := r.file.ReadAt(encoded, start); err != nil {
		return err
	}
	footer, err := message.ParseFooter(encoded)
	if err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	r.footer = &footer

	// A footer that has lost entries would pass for that of a shorter table.
	last := int64(startSize)
	for _, e := range slices.Concat(footer.Dictionaries, footer.Batches) {
		if min(e.Offset, e.HeaderSize, e.BodySize) < 0 || max(e.Offset, e.HeaderSize, e.BodySize) > start {
			return errors.New("damaged: the footer lists a batch that lies outside the file")
		}
		last = max(last, e.Offset+e.HeaderSize+e.BodySize)
	}
	for rest := io.NewSectionReader(r.file, last, start-last); ; {
		if m, err := message.ReadHeader(rest); err != nil {
			return nil
		} else if m.Kind != ipc.MessageSchema {
			return errors.New("damaged: the footer does not list every batch")
		}
	}
}

// at reads the message that the footer lists at an extent.
func (r *reader) at(e message.Extent, kind ipc.MessageType) (*message.Message, error) {
	m, err := message.ReadHeader(io.NewSectionReader(r.file, e.Offset, e.HeaderSize))
	if err == nil && m.Kind == kind && m.BodySize == e.BodySize {
		if _, err = r.file.Seek(e.Offset+e.HeaderSize, io.SeekStart); err == nil {
			return m, r.readBody(m)
		}
	}
	return nil, errors.New("damaged: no such batch is where the footer says")
}

// next reads the next message of a stream. It returns io.EOF after the last.
func (r *reader) next() (*message.Message, error) {
	m, err := message.ReadHeader(r.bytes())
	switch {
	case err == io.ErrUnexpectedEOF:
		return nil, errTruncated
	case err == io.EOF && r.file != nil && r.position() < r.file.Size():
		return nil, errors.New("more bytes follow the end of the Arrow stream; give each stream a file of its own")
	case err != nil:
		return nil, err
	}
	return m, r.readBody(m)
}

func (r *reader) bytes() io.Reader {
	if r.file != nil {
		return r.file
	}
	return r.pipe
}

func (r *reader) position() int64 {
	position, _ := r.file.Seek(0, io.SeekCurrent)
	return position
}

func (r *reader) readBody(m *message.Message) error {
	if r.file != nil && m.BodySize > r.file.Size()-r.position() {
		return errTruncated
	}
	// Dictionaries are copied, since a sink keeps them after their file has closed.
	if r.mapped != nil && m.Kind == ipc.MessageRecordBatch {
		end, _ := r.file.Seek(m.BodySize, io.SeekCurrent)
		return m.SetBody(memory.NewBufferBytes(r.mapped[end-m.BodySize : end : end]))
	}
	a := table.NewArena()
	defer a.Release()
	// A length in a pipe is believed only as far as bytes arrive to back it.
	size := m.BodySize
	if r.file == nil {
		size = min(size, 1<<26)
	}
	body := table.Make[byte](a, int(size))
	_, err := io.ReadFull(r.bytes(), body)
	for err == nil && int64(len(body)) < m.BodySize {
		have := len(body)
		body = append(body, make([]byte, min(int64(have), m.BodySize-int64(have)))...)
		_, err = io.ReadFull(r.bytes(), body[have:])
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errTruncated
	} else if err != nil {
		return err
	}
	return m.SetBody(a.Buffer(body))
}
