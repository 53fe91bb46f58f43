package message

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Footer is the index at the end of an IPC file.
type Footer struct {
	Schema                *Message
	Dictionaries, Batches []Extent
}

// Extent is where a message lies in a file.
type Extent struct{ Offset, HeaderSize, BodySize int64 }

const extentSize = 24

// ParseFooter reads a footer. It keeps no reference to b.
func ParseFooter(b []byte) (f Footer, err error) {
	defer catch(&err)
	t := root(b)
	f.Dictionaries, f.Batches = extents(t, footerDictionaries), extents(t, footerBatches)

	builder := flatbuffers.NewBuilder(len(b) + 64)
	schema := embed(builder, t.child(footerSchema))
	builder.StartObject(messageHeader + 1)
	builder.PrependInt16Slot(messageVersion, t.int16(footerVersion), 0)
	builder.PrependByteSlot(messageKind, byte(ipc.MessageSchema), 0)
	builder.PrependUOffsetTSlot(messageHeader, schema, 0)
	builder.Finish(builder.EndObject())
	f.Schema, err = Parse(builder.FinishedBytes())
	return f, err
}

func extents(t table, slot int) (all []Extent) {
	for b := range slices.Chunk(t.vector(slot, extentSize), extentSize) {
		all = append(all, Extent{word(b), int64(binary.LittleEndian.Uint32(b[8:])), word(b[16:])})
	}
	return all
}

// Bytes encodes the footer.
func (f Footer) Bytes() []byte {
	b := flatbuffers.NewBuilder(0)
	vector := func(all []Extent) flatbuffers.UOffsetT {
		b.StartVector(extentSize, len(all), 8)
		for _, e := range slices.Backward(all) {
			b.PrependInt64(e.BodySize)
			b.PrependInt64(e.HeaderSize) // 32 bits and their padding
			b.PrependInt64(e.Offset)
		}
		return b.EndVector(len(all))
	}
	t := root(f.Schema.header)
	schema, dictionaries, batches := embed(b, t.child(messageHeader)), vector(f.Dictionaries), vector(f.Batches)
	b.StartObject(footerBatches + 1)
	b.PrependInt16Slot(footerVersion, t.int16(messageVersion), 0)
	b.PrependUOffsetTSlot(footerSchema, schema, 0)
	b.PrependUOffsetTSlot(footerDictionaries, dictionaries, 0)
	b.PrependUOffsetTSlot(footerBatches, batches, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}
