package message

import (
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Check makes sure that a column decoded from the message is safe to slice. It
// leaves the values of text and binary columns to Slice, so that workers share them.
func (m *Message) Check(column arrow.Array) (err error) {
	defer catch(&err)
	if int64(column.Len()) != m.Rows {
		return fmt.Errorf("damaged: %d values for %d rows", column.Len(), m.Rows)
	}
	completeNulls(column.Data().(*array.Data))
	if _, later := column.DataType().(arrow.BinaryDataType); later {
		return damaged(array.Validate(column))
	}
	return damaged(array.ValidateFull(column))
}

// Slice returns some rows of a column that has passed Check, safe to use.
func Slice(column arrow.Array, start, end int64) (slice arrow.Array, err error) {
	defer catch(&err)
	slice = array.NewSlice(column, start, end)
	_, unchecked := slice.DataType().(arrow.BinaryDataType)
	switch text := slice.(type) {
	case *array.String:
		unchecked = start < end && !validText(text.ValueOffsets(), text.Data().Buffers()[2])
	case *array.LargeString:
		unchecked = start < end && !validText(text.ValueOffsets(), text.Data().Buffers()[2])
	}
	if unchecked {
		err = damaged(array.ValidateFull(slice))
	}
	return slice, err
}

// validText checks all the strings in one pass, which is many times quicker than one by one.
func validText[T int32 | int64](offsets []T, buffer *memory.Buffer) bool {
	text, last := buffer.Bytes(), T(0)
	for _, offset := range offsets {
		if offset < last || int(offset) > len(text) || int(offset) < len(text) && !utf8.RuneStart(text[offset]) {
			return false
		}
		last = offset
	}
	return utf8.Valid(text[offsets[0]:last])
}

func damaged(err error) error {
	if err != nil {
		return fmt.Errorf("damaged: %v", err)
	}
	return nil
}

// completeNulls gives arrays of the null type the one absent buffer that Arrow's
// reader leaves out and its validation asks for.
func completeNulls(data *array.Data) {
	if data.DataType().ID() == arrow.NULL && len(data.Buffers()) == 0 {
		data.Reset(arrow.Null, data.Len(), []*memory.Buffer{nil}, nil, data.Len(), 0)
	}
	if values, _ := data.Dictionary().(*array.Data); values != nil {
		completeNulls(values)
	}
	for _, child := range data.Children() {
		completeNulls(child.(*array.Data))
	}
}
