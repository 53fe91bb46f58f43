package message

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// The slots that are used of the tables in Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageVersion, messageKind, messageHeader, messageBody, messageMetadata = 0, 1, 2, 3, 4
	schemaFields, schemaMetadata                                             = 1, 2
	fieldName, fieldChildren, fieldMetadata                                  = 0, 5, 6
	batchRows, batchNodes, batchBuffers, batchCompression, batchVariadic     = 0, 1, 2, 3, 4
	dictionaryID, dictionaryData                                             = 0, 1
	footerVersion, footerSchema, footerDictionaries, footerBatches           = 0, 1, 2, 3
)

// table is a table of a flatbuffer. Its methods panic where an offset leads
// outside the buffer, so their callers defer catch.
type table struct{ flatbuffers.Table }

func root(b []byte) table {
	return table{flatbuffers.Table{Bytes: b[:len(b):len(b)], Pos: flatbuffers.GetUOffsetT(b)}}
}

func vtableOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (t table) offset(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(vtableOffset(slot)))
}

func (t table) int64(slot int) int64 { return t.GetInt64Slot(vtableOffset(slot), 0) }

func (t table) int16(slot int) int16 { return t.GetInt16Slot(vtableOffset(slot), 0) }

func (t table) child(slot int) table {
	if t.offset(slot) == 0 {
		panic(errors.New("a required part is missing"))
	}
	return t.at(t.Pos + t.offset(slot))
}

func (t table) at(reference flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(reference)}}
}

// vector returns the bytes of a vector whose items have the given size.
func (t table) vector(slot, size int) []byte {
	offset := t.offset(slot)
	if offset == 0 {
		return nil
	}
	return t.Bytes[t.Vector(offset):][:t.VectorLen(offset)*size]
}

func (t table) each(slot int, visit func(table)) {
	for i := 0; i < len(t.vector(slot, 4)); i += 4 {
		visit(t.at(t.Vector(t.offset(slot)) + flatbuffers.UOffsetT(i)))
	}
}

// embed copies the whole buffer that t lies in, and returns t's place in the copy.
// Offsets are relative, so they stay true.
func embed(b *flatbuffers.Builder, t table) flatbuffers.UOffsetT {
	b.Prep(8, 0)
	padded := append(t.Bytes, make([]byte, -len(t.Bytes)&7)...)
	return b.CreateByteVector(padded) - flatbuffers.SizeUOffsetT - t.Pos
}

// withVectorLast returns a copy of the buffer that ends with a vector of 8-byte
// items. Generated code does not check an index against a vector's length, and
// there it runs into the end of the buffer instead of reading other bytes.
func (t table) withVectorLast(slot int) []byte {
	items := t.vector(slot, 8)
	b := slices.Concat(t.Bytes, binary.LittleEndian.AppendUint32(nil, uint32(len(items)/8)), items)
	reference := t.Pos + t.offset(slot)
	flatbuffers.WriteUOffsetT(b[reference:], flatbuffers.UOffsetT(len(t.Bytes))-reference)
	return slices.Clip(b)
}

func word(b []byte) int64 { return int64(binary.LittleEndian.Uint64(b)) }

// catch turns a panic into the error of a damaged message.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = errors.New("damaged: an offset or a length is out of range")
	default:
		*err = fmt.Errorf("damaged: %v", cause)
	}
}
