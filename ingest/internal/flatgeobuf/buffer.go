package flatgeobuf

import (
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("it is damaged: a size or an offset is out of range")

// buffer is one flatbuffer. The FlatBuffers library for Go trusts its input;
// here a read outside the buffer gives zeros and marks it as damaged.
type buffer struct {
	data    []byte
	damaged bool
}

func (b *buffer) bytes(at, n int64) []byte {
	if at < 0 || at+n > int64(len(b.data)) {
		b.damaged = true
		return nil
	}
	return b.data[at : at+n]
}

// littleEndian reads an unsigned integer of 1, 2, 4 or 8 bytes.
func littleEndian(b []byte) uint64 {
	switch len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case 8:
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// offset reads 32 bits without a sign.
func (b *buffer) offset(at int64) int64 {
	if at < 0 || at+4 > int64(len(b.data)) {
		b.damaged = true
		return 0
	}
	return int64(binary.LittleEndian.Uint32(b.data[at:]))
}

// follow returns where the offset at a place leads.
func (b *buffer) follow(at int64) int64 { return at + b.offset(at) }

func (b *buffer) root() object { return b.tableAt(b.follow(0)) }

func (b *buffer) tableAt(at int64) object {
	layout := at - int64(int32(b.offset(at)))
	size := b.offset(layout) & 0xffff
	if size < 4 || layout+size > int64(len(b.data)) {
		b.damaged = true
		return object{buffer: b}
	}
	return object{b, at, layout + 4, size/2 - 2}
}

// object is a flatbuffer's table. One that is absent has no fields and is at 0.
// It has four words, the most that the compiler keeps in registers.
type object struct {
	buffer *buffer
	at     int64
	layout int64 // where the 16-bit offsets of its fields are
	fields int64
}

// find returns where a field is, or 0 if it is absent.
func (t object) find(field int64) int64 {
	if field < t.fields {
		if offset := binary.LittleEndian.Uint16(t.buffer.data[t.layout+2*field:]); offset != 0 {
			return t.at + int64(offset)
		}
	}
	return 0
}

func (t object) uint(field, size int64, otherwise uint64) uint64 {
	if at := t.find(field); at != 0 {
		return littleEndian(t.buffer.bytes(at, size))
	}
	return otherwise
}

func (t object) table(field int64) object {
	if at := t.find(field); at != 0 {
		return t.buffer.tableAt(t.buffer.follow(at))
	}
	return object{buffer: t.buffer}
}

// vector returns the bytes of a string, or of a vector whose items have a size.
func (t object) vector(field, size int64) []byte {
	at := t.find(field)
	if at == 0 {
		return nil
	}
	at = t.buffer.follow(at)
	return t.buffer.bytes(at+4, size*t.buffer.offset(at))
}

// tables is a vector of tables.
type tables struct {
	buffer *buffer
	first  int64
	len    int
}

func (t object) tables(field int64) tables {
	v := tables{buffer: t.buffer, len: len(t.vector(field, 4)) / 4}
	if v.len > 0 {
		v.first = t.buffer.follow(t.find(field)) + 4
	}
	return v
}

func (v tables) at(i int) object { return v.buffer.tableAt(v.buffer.follow(v.first + 4*int64(i))) }
