package condition

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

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
