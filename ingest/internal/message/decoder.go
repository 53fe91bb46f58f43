package message

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Decoder decodes the batches of one schema, one at a time.
type Decoder struct {
	reader *ipc.Reader
	queue  queue
	memory allocator
}

// NewDecoder returns a decoder for the schema in a message.
func NewDecoder(schema *Message) (d *Decoder, err error) {
	d = &Decoder{queue: queue{waiting: []*Message{schema}}}
	if d.reader, err = ipc.NewReaderFromMessageReader(&d.queue, ipc.WithAllocator(&d.memory)); err != nil {
		return nil, fmt.Errorf("the schema is damaged, or has a type that is not supported: %v", err)
	}
	return d, nil
}

// Schema returns the schema.
func (d *Decoder) Schema() *arrow.Schema { return d.reader.Schema() }

// Add gives the decoder dictionaries for the batches that follow.
func (d *Decoder) Add(dictionaries ...*Message) {
	for _, m := range dictionaries {
		d.memory.limit += m.Size
	}
	d.queue.waiting = append(d.queue.waiting, dictionaries...)
}

// Decode returns the batch in a message, for the caller to release.
// A decoder that has failed is of no further use.
func (d *Decoder) Decode(m *Message) (arrow.RecordBatch, error) {
	d.Add(m)
	defer d.queue.Release()
	defer func() { d.memory.limit -= m.Size }()
	batch, err := d.reader.Read()
	if err != nil {
		return nil, fmt.Errorf("damaged: %v", err)
	}
	batch.Retain()
	return batch, nil
}

// queue is an ipc.MessageReader, which owns the last message that it returned.
type queue struct {
	waiting []*Message
	last    *ipc.Message
}

func (q *queue) Message() (*ipc.Message, error) {
	q.Release()
	if len(q.waiting) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	m := q.waiting[0]
	q.waiting, q.last = q.waiting[1:], ipc.NewMessage(memory.NewBufferBytes(m.header), m.body)
	return q.last, nil
}

func (q *queue) Retain() {}

func (q *queue) Release() {
	if q.last != nil {
		q.last.Release()
		q.last = nil
	}
}

// allocator refuses a buffer larger than the checked messages can account for, as
// Arrow's reader would ask if a damaged batch listed too few buffers.
type allocator struct {
	memory.GoAllocator
	limit int64
}

func (a *allocator) check(size int) {
	if int64(size) > 2*a.limit+1<<20 {
		panic("a buffer is larger than its batch")
	}
}

func (a *allocator) Allocate(size int) []byte {
	a.check(size)
	return a.GoAllocator.Allocate(size)
}

func (a *allocator) Reallocate(size int, b []byte) []byte {
	a.check(size)
	return a.GoAllocator.Reallocate(size, b)
}
