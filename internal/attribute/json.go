package attribute

import (
	"encoding/json"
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

// jsonMembers returns the members that a dotted path may start with, from text that
// holds JSON objects. That is how nested properties of GeoJSON are read.
func jsonMembers(parent Attribute, path string) (found []Attribute, err error) {
	texts, rows := parent.Column(), parent.Values.Len()
	first, _, _ := strings.Cut(path, ".")
	members := map[string][]json.RawMessage{} // of every key; nil for those that are not asked for
	for row := range rows {
		var object map[string]json.RawMessage
		if text, ok := texts.At(row); !ok || json.Unmarshal(text, &object) != nil {
			continue
		}
		for key, raw := range object {
			column, seen := members[key]
			if !seen && (strings.EqualFold(key, path) || strings.EqualFold(key, first)) {
				column = make([]json.RawMessage, rows)
			}
			if members[key] = column; column != nil && string(raw) != "null" {
				column[row] = raw
			}
		}
	}
	keys := slices.Sorted(maps.Keys(members))
	for _, key := range keys {
		if members[key] != nil {
			values := typed(members[key])
			found = append(found, Attribute{arrow.Field{Name: parent.Name + "." + key, Type: values.DataType(), Nullable: true}, values})
		}
	}
	switch {
	case len(keys) == 0:
		return nil, errNoMembers
	case len(found) == 0:
		return nil, fmt.Errorf("has only the members %q", keys[:min(len(keys), 60)])
	}
	return found, nil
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
