// Package thrift reads and writes Thrift's compact protocol with no schema.
//
// A struct keeps each field's own bytes, so a footer can be changed and written
// back with everything in it that we do not know of. Generated code drops such
// fields, and Apache's protocol reader gives values but not their bytes.
//
// It may import only the standard library.
package thrift

import (
	"encoding/binary"
	"errors"
	"slices"
)

// kind is a type of the protocol. A boolean field's value is its kind.
type kind byte

const (
	kindTrue kind = iota + 1
	kindFalse
	kindI8
	kindI16
	kindI32
	kindI64
	kindDouble
	kindBinary
	kindList
	kindSet
	kindMap
	kindStruct
	kindUUID
)

const maxDepth = 32

// errDamaged is the error for bytes that are not a whole struct.
var errDamaged = errors.New("damaged: not valid Thrift")

// Struct is a list of fields. Its getters return the zero value for a field that
// is absent or of another type.
type Struct []Field

// Field is a numbered value.
type Field struct {
	ID    int16
	kind  kind
	value []byte // well formed
}

// Parse reads the struct at the start of b, and returns its size. It keeps b.
func Parse(b []byte) (s Struct, size int, err error) {
	r := reader{rest: b}
	fields := make(Struct, 0, 16) // on the stack, so that the result is allocated once
	r.fields(0, func(f Field) { fields = append(fields, f) })
	if r.failed {
		return nil, 0, errDamaged
	}
	return append(s, fields...), len(b) - len(r.rest), nil
}

// reader takes values from the front of some bytes. Once it has failed it has none left.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) fail() { r.rest, r.failed = nil, true }

func (r *reader) skip(n uint64) {
	if n > uint64(len(r.rest)) {
		r.fail()
	} else {
		r.rest = r.rest[n:]
	}
}

func (r *reader) byte() (b byte) {
	if len(r.rest) > 0 {
		b = r.rest[0]
	}
	r.skip(1)
	return b
}

func (r *reader) uvarint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

func (r *reader) fields(depth int, visit func(Field)) {
	var id int16
	for header := r.byte(); header != 0; header = r.byte() {
		if id += int16(header >> 4); header>>4 == 0 {
			zigzag := r.uvarint()
			id = int16(zigzag>>1) ^ -int16(zigzag&1)
		}
		k, start := kind(header&15), r.rest
		if k != kindTrue && k != kindFalse {
			r.value(k, depth)
		}
		if visit != nil {
			visit(Field{id, k, start[:len(start)-len(r.rest)]})
		}
	}
}

func (r *reader) list() (n uint64, of kind) {
	header := r.byte()
	if n = uint64(header >> 4); n == 15 {
		n = r.uvarint()
	}
	return n, kind(header & 15)
}

// value passes over a value. Each takes a byte at least, so no count can outlast the input.
func (r *reader) value(k kind, depth int) {
	if depth++; depth > maxDepth {
		r.fail()
		return
	}
	switch k {
	case kindTrue, kindFalse, kindI8:
		r.skip(1)
	case kindI16, kindI32, kindI64:
		r.uvarint()
	case kindDouble:
		r.skip(8)
	case kindUUID:
		r.skip(16)
	case kindBinary:
		r.skip(r.uvarint())
	case kindList, kindSet:
		for n, of := r.list(); n > 0 && !r.failed; n-- {
			r.value(of, depth)
		}
	case kindMap:
		if n := r.uvarint(); n > 0 {
			for kinds := r.byte(); n > 0 && !r.failed; n-- {
				r.value(kind(kinds>>4), depth)
				r.value(kind(kinds&15), depth)
			}
		}
	case kindStruct:
		r.fields(depth, nil)
	default:
		r.fail()
	}
}

func (s Struct) field(id int16) Field {
	for _, f := range s {
		if f.ID == id {
			return f
		}
	}
	return Field{}
}

// Has reports whether a field is present.
func (s Struct) Has(id int16) bool { return s.field(id).kind != 0 }

// Bool returns a boolean.
func (s Struct) Bool(id int16) bool { return s.field(id).kind == kindTrue }

// Int returns an integer of any size, or an enumeration's value.
func (s Struct) Int(id int16) (v int64) {
	switch f := s.field(id); f.kind {
	case kindI8:
		v = int64(int8(f.value[0]))
	case kindI16, kindI32, kindI64:
		v, _ = binary.Varint(f.value)
	}
	return v
}

// String returns a string or a binary value.
func (s Struct) String(id int16) string {
	f := s.field(id)
	if f.kind != kindBinary {
		return ""
	}
	_, n := binary.Uvarint(f.value)
	return string(f.value[n:])
}

// Struct returns a struct, or a union as a struct of one field.
func (s Struct) Struct(id int16) (nested Struct) {
	if f := s.field(id); f.kind == kindStruct {
		nested, _, _ = Parse(f.value)
	}
	return nested
}

// Structs returns a list of structs.
func (s Struct) Structs(id int16) (all []Struct) {
	if f := s.field(id); f.kind == kindList {
		r := reader{rest: f.value}
		for n, of := r.list(); n > 0 && of == kindStruct; n-- {
			item, size, _ := Parse(r.rest)
			all, r.rest = append(all, item), r.rest[size:]
		}
	}
	return all
}

// Without returns a copy that lacks some fields.
func (s Struct) Without(ids ...int16) Struct {
	return slices.DeleteFunc(slices.Clone(s), func(f Field) bool { return slices.Contains(ids, f.ID) })
}

// With returns a copy in which fields are added or replaced.
func (s Struct) With(fields ...Field) Struct {
	s = slices.DeleteFunc(slices.Clone(s), func(f Field) bool { return Struct(fields).Has(f.ID) })
	s = append(s, fields...)
	slices.SortFunc(s, func(a, b Field) int { return int(a.ID) - int(b.ID) })
	return s
}

// Append appends the struct's encoding.
func (s Struct) Append(b []byte) []byte {
	var last int
	for _, f := range s {
		if delta := int(f.ID) - last; delta > 0 && delta < 16 {
			b = append(b, byte(delta<<4)|byte(f.kind))
		} else {
			b = binary.AppendVarint(append(b, byte(f.kind)), int64(f.ID))
		}
		b, last = append(b, f.value...), int(f.ID)
	}
	return append(b, 0)
}

// Bool returns a boolean field.
func Bool(id int16, v bool) Field {
	if v {
		return Field{id, kindTrue, nil}
	}
	return Field{id, kindFalse, nil}
}

// I8 returns an 8-bit field.
func I8(id int16, v int) Field { return Field{id, kindI8, []byte{byte(v)}} }

// I32 returns a 32-bit field.
func I32[T ~int | ~int32 | ~int64](id int16, v T) Field {
	return Field{id, kindI32, binary.AppendVarint(nil, int64(v))}
}

// I64 returns a 64-bit field.
func I64(id int16, v int64) Field { return Field{id, kindI64, binary.AppendVarint(nil, v)} }

// String returns a string or binary field.
func String(id int16, v string) Field { return Field{id, kindBinary, appendString(nil, v)} }

// Nested returns a field that is a struct of the given fields.
func Nested(id int16, fields ...Field) Field {
	return Field{id, kindStruct, Struct(fields).Append(nil)}
}

// Structs returns a list of structs.
func Structs(id int16, items []Struct) Field {
	return list(id, kindStruct, items, func(b []byte, s Struct) []byte { return s.Append(b) })
}

// Strings returns a list of strings.
func Strings(id int16, items []string) Field { return list(id, kindBinary, items, appendString) }

// I32s returns a list of 32-bit integers.
func I32s(id int16, items []int64) Field { return list(id, kindI32, items, binary.AppendVarint) }

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func list[T any](id int16, of kind, items []T, appendItem func([]byte, T) []byte) Field {
	b := []byte{byte(min(len(items), 15))<<4 | byte(of)}
	if len(items) >= 15 {
		b = binary.AppendUvarint(b, uint64(len(items)))
	}
	for _, item := range items {
		b = appendItem(b, item)
	}
	return Field{id, kindList, b}
}
