package table

import (
	"fmt"
	"math"
	"strconv"
	"unsafe"
)

// Kind is the type of a value or, with several bits set, the types of several.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = 0
	KindBool Kind = 1 << iota
	KindInt
	KindFloat
	KindText
	KindBits    // a number that is already as its column stores it
	kindWideInt // an integer that float64 might round
)

// Value is a dynamically typed value. The zero Value is null.
//
// With a slice in it, it would be too large for the compiler to keep in
// registers, and copying it would take a third of a reader's time.
type Value struct {
	kind Kind
	bits uint64 // the number, or the length of the text
	text *byte
}

// Bool returns a boolean value.
func Bool(v bool) Value {
	if v {
		return Value{kind: KindBool, bits: 1}
	}
	return Value{kind: KindBool}
}

// Int returns an integer value.
func Int(v int64) Value {
	if v < -1<<53 || v > 1<<53 {
		return Value{kind: kindWideInt, bits: uint64(v)}
	}
	return Value{kind: KindInt, bits: uint64(v)}
}

// Float returns a floating-point value.
func Float(v float64) Value { return Value{kind: KindFloat, bits: math.Float64bits(v)} }

// Bits returns a value for a column whose type is declared. Int gives the bits back.
func Bits(v uint64) Value { return Value{kind: KindBits, bits: v} }

// Text returns a string value that refers to v.
func Text(v []byte) Value { return Value{KindText, uint64(len(v)), unsafe.SliceData(v)} }

// ValueOf converts nil, a bool, an int, an int64, a float64 or bytes. Anything else is written as text.
func ValueOf(value any) Value {
	switch v := value.(type) {
	case nil:
		return Value{}
	case bool:
		return Bool(v)
	case int:
		return Int(int64(v))
	case int64:
		return Int(v)
	case float64:
		return Float(v)
	case []byte:
		return Text(v)
	case string:
		return Text(unsafe.Slice(unsafe.StringData(v), len(v))) // nothing writes to a Value's text
	}
	return Text(fmt.Append(nil, value))
}

// Kind returns what v adds to the kinds of its column.
func (v Value) Kind() Kind { return v.kind }

// Bool returns a boolean's value.
func (v Value) Bool() bool { return v.bits != 0 }

// Int returns an integer's value.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns a number's value.
func (v Value) Float() float64 {
	if v.kind == KindFloat {
		return math.Float64frombits(v.bits)
	}
	return float64(v.Int())
}

// Text returns any value as text.
func (v Value) Text() []byte {
	if v.kind == KindText {
		return unsafe.Slice(v.text, v.bits)
	}
	return v.format()
}

func (v Value) format() []byte {
	switch v.kind {
	case KindBool:
		return strconv.AppendBool(nil, v.Bool())
	case KindInt, kindWideInt:
		return strconv.AppendInt(nil, v.Int(), 10)
	case KindFloat:
		if size := math.Abs(v.Float()); 1e-4 <= size && size < 1e21 {
			return strconv.AppendFloat(nil, v.Float(), 'f', -1, 64)
		}
		return strconv.AppendFloat(nil, v.Float(), 'g', -1, 64)
	}
	return nil
}
