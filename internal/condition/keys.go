package condition

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/polyslab/polyslab/internal/intern"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

// These take the place of the number of a key or a group.
const (
	noGroup   = -1 // no polygon has such values
	nullGroup = -2 // a value is null
)

// keyReader spells the keys of a block of points or polygons, so that equal keys are equal bytes.
type keyReader struct {
	columns []*value.Column
	kinds   []value.Kind
	start   int
	scalars [][]value.Scalar // by column, but for those compared as text
	room    []byte
}

func (k *keyReader) read(columns []*value.Column, kinds []value.Kind, start, n int) {
	k.columns, k.kinds, k.start = columns, kinds, start
	k.scalars = resized(k.scalars, len(columns))
	for c, column := range columns {
		if kinds[c] != value.Text {
			k.scalars[c] = resized(k.scalars[c], n)
			column.Read(kinds[c], k.scalars[c], start)
		}
	}
}

// key returns a row's key, until the next call, if state is neither noGroup nor nullGroup.
func (k *keyReader) key(i int) (key []byte, state int32) {
	key = k.room[:0]
	for c, column := range k.columns {
		if k.kinds[c] == value.Text {
			text, ok := column.At(k.start + i)
			switch {
			case !ok:
				return nil, nullGroup
			case len(k.columns) == 1:
				return text, 0
			}
			key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
			continue
		}
		switch s := k.scalars[c][i]; {
		case s.Unreadable():
			state = noGroup
		case !s.Valid():
			return nil, nullGroup
		default:
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(s.Major+0)) // which makes -0 into 0
			key = binary.LittleEndian.AppendUint64(key, uint64(s.Minor))
		}
	}
	k.room = key
	return key, state
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// compactKeys finds keys that are nearby integers, as levels and customers' numbers are, with no hashing.
type compactKeys struct {
	least int64
	keys  []int32 // nil if the keys are not such
}

func compactKeysOf(table *intern.Table) compactKeys {
	integers := make([]int64, table.Len())
	for key := range integers {
		f := math.Float64frombits(binary.LittleEndian.Uint64(table.Key(int32(key))))
		if f != math.Trunc(f) || math.Abs(f) > 1<<52 {
			return compactKeys{}
		}
		integers[key] = int64(f)
	}
	if len(integers) == 0 || slices.Max(integers)-slices.Min(integers) > int64(8*len(integers)+1<<16) {
		return compactKeys{}
	}
	c := compactKeys{least: slices.Min(integers)}
	c.keys = slices.Repeat([]int32{noGroup}, int(slices.Max(integers)-c.least+1))
	for key, n := range integers {
		c.keys[n-c.least] = int32(key)
	}
	return c
}

func (c *compactKeys) find(s value.Scalar) int32 {
	if n := int64(s.Major); float64(n) == s.Major && uint64(n-c.least) < uint64(len(c.keys)) {
		return c.keys[n-c.least]
	}
	if s.Valid() || s.Unreadable() {
		return noGroup
	}
	return nullGroup
}

// Agreement watches a whole run for a point whose key some polygon has. The zero
// value is ready, and it is safe for concurrent use.
type Agreement struct {
	agreed atomic.Bool
	note   atomic.Pointer[error]
}

func (a *Agreement) observe(b *Batch, start int, keys []int32) {
	if a.agreed.Load() {
		return
	}
	if slices.Max(keys) >= 0 {
		a.agreed.Store(true)
	} else if i := slices.Index(keys, noGroup); i >= 0 && a.note.Load() == nil {
		var points, polygons []string
		for c := range b.keys {
			points, polygons = append(points, describe(b.columns[c], start+i)), append(polygons, b.example(c))
		}
		note := option.Errorf("%v: no point has the key of any polygon, so none is inside: a point has %s, and a polygon %s",
			optionMatch, strings.Join(points, " with "), strings.Join(polygons, " with "))
		a.note.Store(&note)
	}
}

// Note returns a remark if points have had keys and none has been a polygon's, else nil.
// It is no failure, because one partition of a larger run may be like that.
func (a *Agreement) Note() error {
	if note := a.note.Load(); note != nil && !a.agreed.Load() {
		return *note
	}
	return nil
}

// example describes a polygon's value for a key.
func (s *Set) example(key int) string {
	attribute := s.attributes[key]
	for polygon, v := range s.read(attribute, value.Other) {
		if v.Unreadable() && s.layer.Selected(polygon) {
			return describe(attribute, polygon)
		}
	}
	return "null in \"" + attribute.Name + "\""
}
