package text

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// AppendJSON adds a value, or null, as JSON.
func (v *Values) AppendJSON(dst []byte, row int) []byte {
	if v.IsNull != nil && v.IsNull(row) {
		return append(dst, "null"...)
	}
	start := len(dst)
	if v.Kind == String {
		return closeString(v.Append(append(dst, '"'), row), start+1)
	}
	dst = v.Append(dst, row)
	if v.Kind == Real {
		// JSON has no such numbers, but its readers round 1e999 to infinity.
		switch dst[len(dst)-1] {
		case 'N':
			return append(dst[:start], "null"...)
		case 'f':
			return append(dst[:len(dst)-len("Inf")], "1e999"...)
		}
	}
	return dst
}

// closeString escapes dst[start:] and adds the closing quote.
func closeString(dst []byte, start int) []byte {
	for start < len(dst) && dst[start] >= ' ' && dst[start] != '"' && dst[start] != '\\' {
		start++
	}
	end := len(dst)
	for _, c := range dst[start:end] {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(append(dst[:start], dst[end:]...), '"')
}

// Members returns a function that writes a row of the columns as the inside of a JSON object.
func Members(fields []arrow.Field, column func(int) arrow.Array) func(dst []byte, row int) []byte {
	keys, values := make([][]byte, len(fields)), make([]Values, len(fields))
	for i, field := range fields {
		opening := `,"`
		if i == 0 {
			opening = `"`
		}
		keys[i] = append(closeString([]byte(opening+field.Name), len(opening)), ':')
		values[i] = ValuesOf(field, column(i))
	}
	return func(dst []byte, row int) []byte {
		for i, key := range keys {
			dst = values[i].AppendJSON(append(dst, key...), row)
		}
		return dst
	}
}

func object(a *array.Struct) func([]byte, int) []byte {
	members := Members(a.DataType().(*arrow.StructType).Fields(), a.Field)
	return func(dst []byte, row int) []byte { return append(members(append(dst, '{'), row), '}') }
}

// list also writes a map, as its list of key and value pairs, since keys may repeat or not be text.
func list(a array.ListLike) func([]byte, int) []byte {
	items := ValuesOf(a.DataType().(arrow.ListLikeType).ElemField(), a.ListValues())
	return func(dst []byte, row int) []byte {
		dst = append(dst, '[')
		start, end := a.ValueOffsets(row)
		for i := start; i < end; i++ {
			if i > start {
				dst = append(dst, ',')
			}
			dst = items.AppendJSON(dst, int(i))
		}
		return append(dst, ']')
	}
}

func union(a array.Union) func([]byte, int) []byte {
	choices := make([]Values, a.NumFields())
	for i, field := range a.UnionType().Fields() {
		choices[i] = ValuesOf(field, a.Field(i))
	}
	dense, isDense := a.(*array.DenseUnion)
	return func(dst []byte, row int) []byte {
		choice := &choices[a.ChildID(row)]
		if isDense {
			row = int(dense.ValueOffset(row))
		}
		return choice.AppendJSON(dst, row)
	}
}
