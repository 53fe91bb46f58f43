// Package message checks and decodes the messages of Arrow's IPC protocol.
// Arrow v18.9 decodes them. Its two limits, on the sizes of a header and a body,
// apply only if it also reads the bytes. It then shows no header, copies every
// body, and takes a stream that is cut between two batches for a whole one.
// So messages are framed here, and checked for what it would allocate unasked:
// the fields and metadata of a schema, the buffers of a column of views, and the
// size that a compressed buffer claims.
//
// It may import ingest/internal/format, Arrow v18 and flatbuffers.
package message

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

const (
	// MaxHeader is the most bytes in the part of a message before its body.
	MaxHeader = 1 << 26
	// maxDepth is the deepest that types nest, as in Arrow's own readers.
	maxDepth = 64
	// continuation comes before the length of every message.
	continuation = 0xFFFFFFFF
)

// Message is a checked message.
type Message struct {
	Kind       ipc.MessageType
	Rows       int64 // of a batch
	Dictionary int64 // which one a dictionary batch is for
	BodySize   int64 // as stored
	Size       int64 // of the body when decompressed; set by SetBody

	header []byte
	body   *memory.Buffer
}

// ReadHeader reads a message up to its body. It returns io.EOF at the marker
// that ends a stream, and io.ErrUnexpectedEOF if the bytes end first.
func ReadHeader(r io.Reader) (*Message, error) {
	var prefix [8]byte
	var header []byte
	_, err := io.ReadFull(r, prefix[:])
	switch size := binary.LittleEndian.Uint32(prefix[4:]); {
	case err != nil:
	case binary.LittleEndian.Uint32(prefix[:]) != continuation:
		return nil, errors.New("damaged, or not Arrow IPC of version 0.15 or later: no message begins where one should")
	case size == 0:
		return nil, io.EOF
	case size > MaxHeader:
		return nil, fmt.Errorf("a message's header is over the limit of %d MiB", MaxHeader>>20)
	default:
		// The size is believed only as far as bytes arrive to back it.
		if header, err = io.ReadAll(io.LimitReader(r, int64(size))); err == nil && len(header) < int(size) {
			err = io.EOF
		}
	}
	if err == io.EOF {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return Parse(header)
}

// Parse reads a message's header, without the length before it, and keeps it.
func Parse(header []byte) (m *Message, err error) {
	defer catch(&err)
	t := root(header)
	m = &Message{
		Kind:     ipc.MessageType(t.GetByteSlot(vtableOffset(messageKind), 0)),
		BodySize: t.int64(messageBody),
		header:   t.Bytes,
		body:     memory.NewBufferBytes(nil),
	}
	// Tables and strings may be shared, so a small header could unfold without end.
	left := budget(16 * len(header))
	left.metadata(t, messageMetadata)
	switch m.Kind {
	case ipc.MessageSchema:
		left.metadata(t.child(messageHeader), schemaMetadata)
		left.fields(t.child(messageHeader), schemaFields, 0)
	case ipc.MessageDictionaryBatch:
		m.Dictionary = t.child(messageHeader).int64(dictionaryID)
		fallthrough
	case ipc.MessageRecordBatch:
		m.Rows = m.batch().int64(batchRows)
	default:
		return nil, fmt.Errorf("damaged, or not a table: a message is a %v", m.Kind)
	}
	if m.Rows < 0 || m.BodySize < 0 {
		return nil, errors.New("damaged: a length is negative")
	}
	return m, nil
}

// budget is the number of bytes that a header may still unfold to.
type budget int

func (b *budget) spend(n int) {
	if *b -= budget(n + 4); *b < 0 {
		panic("the schema refers to itself")
	}
}

func (b *budget) metadata(t table, slot int) {
	t.each(slot, func(pair table) { b.spend(len(pair.vector(0, 1)) + len(pair.vector(1, 1))) })
}

func (b *budget) fields(t table, slot, depth int) {
	t.each(slot, func(field table) {
		if depth >= maxDepth {
			panic(fmt.Sprintf("types nest deeper than the limit of %d", maxDepth))
		}
		b.spend(len(field.vector(fieldName, 1)))
		b.metadata(field, fieldMetadata)
		b.fields(field, fieldChildren, depth+1)
	})
}

func (m *Message) batch() table {
	header := root(m.header).child(messageHeader)
	if m.Kind == ipc.MessageDictionaryBatch {
		return header.child(dictionaryData)
	}
	return header
}

// SetBody checks the message's body, and takes over the caller's reference to it.
func (m *Message) SetBody(body *memory.Buffer) (err error) {
	defer catch(&err)
	if m.body = body; m.Kind == ipc.MessageSchema {
		return nil
	}
	batch := m.batch()
	buffers := batch.vector(batchBuffers, 16)
	for counts := batch.vector(batchVariadic, 8); len(counts) > 0; counts = counts[8:] {
		if uint64(word(counts)) > uint64(len(buffers)/16) {
			return errors.New("damaged: a column has more buffers than its batch")
		}
	}
	if batch.offset(batchVariadic) != 0 {
		m.header = batch.withVectorLast(batchVariadic)
	}
	var values int64
	for nodes := batch.vector(batchNodes, 16); len(nodes) > 0; nodes = nodes[16:] {
		values = max(values, min(word(nodes), format.MaxWholeFile))
	}
	compressed, end := batch.offset(batchCompression) != 0, int64(0)
	for ; len(buffers) > 0; buffers = buffers[16:] {
		stored := body.Bytes()[:body.Len():body.Len()][word(buffers):][:word(buffers[8:])]
		size := int64(len(stored))
		end = max(end, word(buffers)+size)
		if compressed && size > 0 && word(stored) != -1 {
			// Only a long run of equal values shrinks more than a few hundred times,
			// and nothing more than Zstandard's longest run: 128 KiB from four bytes.
			packed := size
			if size = word(stored); size < 0 || size > min(max(1<<26, 256*packed, 32*values), packed<<15) {
				return fmt.Errorf("damaged: %d compressed bytes claim to hold %d", len(stored), size)
			}
		}
		if m.Size += size; compressed && m.Size > format.MaxWholeFile {
			return fmt.Errorf("a batch decompresses to more than the limit of %d GiB; write smaller batches", format.MaxWholeFile>>30)
		}
	}
	// Writers pad to 64 bytes at most. A longer body may have swallowed the next batch.
	if m.BodySize > end+128 {
		return errors.New("damaged: a batch is longer than its columns")
	}
	return nil
}

// Release releases the body.
func (m *Message) Release() { m.body.Release() }
