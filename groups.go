package polyslab

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/coords"
)

// A key is the values of a row's CountOptions.By columns, end to end. Each is
// its length plus one, as a varint, and then its bytes; null is a zero alone.

// keyType returns the type in which a column's values are reported, or nil if
// rows cannot be grouped by it.
func keyType(t arrow.DataType) arrow.DataType {
	if dictionary, ok := coords.Storage(t).(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	switch storage := coords.Storage(t).(type) {
	case *arrow.DictionaryType:
	case arrow.BinaryDataType:
		if storage.IsUtf8() {
			return arrow.BinaryTypes.String
		}
		return arrow.BinaryTypes.Binary
	case *arrow.NullType:
		return arrow.BinaryTypes.String
	case arrow.FixedWidthDataType:
		return t
	}
	return nil
}

// keyColumn is one of those columns in a batch.
type keyColumn struct {
	coords.Values
	dictionary coords.Values // bound if Values holds indices
}

func (k *keyColumn) bind(batch arrow.Record, path []int) {
	if k.Bind(batch, path); k.Type.ID() == arrow.DICTIONARY {
		k.dictionary.BindData(k.Data.Dictionary())
	}
}

func (k *keyColumn) appendKey(key []byte, row int) []byte {
	values := &k.Values
	if k.dictionary.Data != nil && !values.IsNull(row) {
		var index [8]byte
		copy(index[:], values.Bytes(row))
		values, row = &k.dictionary, int(binary.LittleEndian.Uint64(index[:]))
	}
	if values.IsNull(row) {
		return append(key, 0)
	}
	value := values.Bytes(row)
	if id := values.Type.ID(); id == arrow.FLOAT32 || id == arrow.FLOAT64 {
		switch f := floatOf(value); {
		case math.IsNaN(f):
			return append(key, 0)
		case f == 0: // of either sign
			return append(append(key, byte(len(value)+1)), make([]byte, len(value))...)
		}
	}
	return append(binary.AppendUvarint(key, uint64(len(value)+1)), value...)
}

func floatOf(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}

// splitKey returns the n values of a key, with nil for null.
func splitKey(key []byte, n int) [][]byte {
	values := make([][]byte, n)
	for i := range values {
		length, size := binary.Uvarint(key)
		if key = key[size:]; length > 0 {
			values[i], key = key[:length-1], key[length-1:]
		}
	}
	return values
}

// compareValues orders two values of a keyType, with null last.
func compareValues(t arrow.DataType, a, b []byte) int {
	switch id := coords.Storage(t).ID(); {
	case a == nil || b == nil:
		return cmp.Compare(bit(a == nil), bit(b == nil))
	case id == arrow.STRING || id == arrow.BINARY || id == arrow.FIXED_SIZE_BINARY:
		return bytes.Compare(a, b)
	case id == arrow.FLOAT32 || id == arrow.FLOAT64:
		return cmp.Compare(floatOf(a), floatOf(b))
	case !arrow.IsUnsignedInteger(id) && a[len(a)-1] != b[len(b)-1]:
		return cmp.Compare(int8(a[len(a)-1]), int8(b[len(b)-1]))
	}
	// The rest are little-endian integers: numbers, decimals, dates and times.
	for i := range slices.Backward(a) {
		if a[i] != b[i] {
			return cmp.Compare(a[i], b[i])
		}
	}
	return 0
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// valuesColumn makes a column of a keyType.
func (p *pass) valuesColumn(t arrow.DataType, values [][]byte) (*array.Data, error) {
	n := len(values)
	validity, valid := allocateBits(p, n)
	clear(valid)
	total := 0
	for i, value := range values {
		bitutil.SetBitTo(valid, i, value != nil)
		total += len(value)
	}
	buffers := []*memory.Buffer{validity, nil}
	switch storage := coords.Storage(t).(type) {
	case *arrow.BooleanType:
		buffer, truths := allocateBits(p, n)
		for i, value := range values {
			bitutil.SetBitTo(truths, i, value != nil && value[0] == 1)
		}
		buffers[1] = buffer
	case arrow.FixedWidthDataType:
		buffer, fixed := allocate[byte](p, n*storage.Bytes())
		clear(fixed)
		for i, value := range values {
			copy(fixed[i*storage.Bytes():], value)
		}
		buffers[1] = buffer
	default:
		if total > math.MaxInt32 {
			return nil, errTooLong
		}
		offsetsBuffer, offsets := allocate[int32](p, n+1)
		textBuffer, text := allocate[byte](p, total)
		offsets[0] = 0
		for i, value := range values {
			offsets[i+1] = offsets[i] + int32(copy(text[offsets[i]:], value))
		}
		buffers = append(buffers[:1], offsetsBuffer, textBuffer)
	}
	return p.column(t, n, nil, buffers...), nil
}
