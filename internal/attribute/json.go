package attribute

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/value"
)

// jsonMember returns the member that a dotted path starts with, from text that
// holds JSON objects. That is how nested properties of GeoJSON are read.
func jsonMember(parent Attribute, path string) ([]Attribute, error) {
	texts, rows := value.Of(parent.Name, parent.Values.Data()), parent.Values.Len()
	objects, keys := make([]map[string]json.RawMessage, rows), map[string]bool{}
	for row := range objects {
		if text, ok := texts.At(row); ok && json.Unmarshal(text, &objects[row]) == nil {
			for key := range objects[row] {
				keys[key] = true
			}
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("has no members")
	}
	var candidates []Attribute
	names := slices.Sorted(maps.Keys(keys))
	for _, key := range names {
		candidates = append(candidates, Attribute{Field: arrow.Field{Name: key}})
	}
	member, ok := named(candidates, path)
	if first, _, _ := strings.Cut(path, "."); !ok {
		member, ok = named(candidates, first)
	}
	if !ok {
		return nil, fmt.Errorf("has only the members %q", names[:min(len(names), 60)])
	}
	members := make([]json.RawMessage, rows)
	for row, object := range objects {
		if raw := object[member.Name]; !bytes.Equal(raw, []byte("null")) {
			members[row] = raw
		}
	}
	values := typed(members)
	return []Attribute{{arrow.Field{Name: parent.Name + "." + member.Name, Type: values.DataType(), Nullable: true}, values}}, nil
}

// typed makes a column of the first type that holds every value: integer, float,
// boolean, or else text, in which objects and arrays stay JSON. Nil is null.
func typed(members []json.RawMessage) arrow.Array {
	mem := memory.DefaultAllocator
	if values := build(array.NewInt64Builder(mem), members, func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }); values != nil {
		return values
	}
	if values := build(array.NewFloat64Builder(mem), members, parseFloat); values != nil {
		return values
	}
	if values := build(array.NewBooleanBuilder(mem), members, unmarshal[bool]); values != nil {
		return values
	}
	return build(array.NewStringBuilder(mem), members, func(s string) (string, error) {
		if s[0] == '"' {
			return unmarshal[string](s)
		}
		return s, nil
	})
}

func parseFloat(s string) (float64, error) {
	if value.ParseNumber([]byte(s)).Minor != 0 {
		return 0, strconv.ErrRange // an integer that float64 would round
	}
	return strconv.ParseFloat(s, 64)
}

func unmarshal[T any](s string) (v T, err error) {
	err = json.Unmarshal([]byte(s), &v)
	return v, err
}

// build returns nil if a member cannot be parsed.
func build[T any](to interface {
	array.Builder
	Append(T)
}, members []json.RawMessage, parse func(string) (T, error)) arrow.Array {
	for _, raw := range members {
		if raw == nil {
			to.AppendNull()
		} else if v, err := parse(string(raw)); err == nil {
			to.Append(v)
		} else {
			return nil
		}
	}
	return to.NewArray()
}
