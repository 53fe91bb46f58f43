// Package level holds what the readers of game levels and drawings share:
// affine transforms, flattening of curves, bounded XML, and the making of a layer.
//
// It may import polyslab, index, ingest/internal/format, ingest/internal/table,
// ingest/internal/text and internal/option.
package level

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/option"
)

// MaxExpansion is the most bytes that a file may draw in by one kind of
// reference, such as entities, templates or copies of its own elements.
const MaxExpansion = 1 << 28

// ErrTooDeep reports nesting past format.MaxDepth.
var ErrTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", format.MaxDepth)

// Builder makes a layer, one feature at a time.
type Builder struct {
	Pen

	polygons   index.Polygons
	table      table.Builder
	allowance  int64 // bytes of attributes still allowed
	passedOver map[string]int
}

// NewBuilder starts the layer of a file of the given size. A tolerance of 0 is the default.
func NewBuilder(size int, tolerance float64) (*Builder, error) {
	if !(tolerance >= 0) {
		return nil, option.Errorf("%v is %v; give a distance above zero", option.Name("Tolerance"), tolerance)
	}
	b := &Builder{Pen: Pen{Tolerance: cmp.Or(tolerance, DefaultTolerance)}, allowance: MaxExpansion, passedOver: map[string]int{}}
	b.Allow(size)
	return b, nil
}

// AddFeature starts the next polygon and its row of attributes.
func (b *Builder) AddFeature() {
	b.polygons.AddPolygon()
	b.table.AddRow()
}

// AddPart adds rings to the last feature.
func (b *Builder) AddPart(rings [][]float64, fill index.Fill) error {
	if len(rings) > 0 {
		b.polygons.AddPart(fill)
	}
	for _, ring := range rings {
		if err := b.polygons.AddRing(ring); err != nil {
			return err
		}
	}
	return nil
}

// AddMark gives the last feature the pen's first stroke, as a point or a line.
// It reports whether there is one.
func (b *Builder) AddMark() bool {
	if len(b.starts) == 0 {
		return false
	}
	b.polygons.AddMark(b.stroke(0))
	return true
}

// Allow raises the limits as if the file were so many bytes longer.
func (b *Builder) Allow(bytes int) {
	b.fileSize += bytes
	b.allowance += 16 * int64(bytes)
}

// Set gives the last feature an attribute. Once too many have been set it does
// nothing, and Err says so.
func (b *Builder) Set(name string, value any) {
	text, _ := value.(string)
	if b.Spend(len(name) + len(text)); b.allowance >= 0 {
		b.table.Set(name, value)
	}
}

// SetText is Set for text that is null when empty.
func (b *Builder) SetText(name, text string) {
	if text == "" {
		b.Set(name, nil)
	} else {
		b.Set(name, text)
	}
}

// Spend counts the work on one attribute, which a template or group can hand
// to any number of features.
func (b *Builder) Spend(bytes int) {
	const cell = 32
	b.allowance -= int64(cell + bytes)
}

// Err reports whether the attributes have passed their limit.
func (b *Builder) Err() error {
	if b.allowance < 0 {
		return fmt.Errorf("repeated attributes exceed the limit of %d MiB; remove those that you do not need", MaxExpansion>>20)
	}
	return nil
}

// PassOver counts something that is no area, point or line, for the layer's notes.
func (b *Builder) PassOver(kind string) { b.passedOver[kind]++ }

// Layer returns what was built.
func (b *Builder) Layer() (*polyslab.Layer, error) {
	record, err := b.table.Record()
	if err = cmp.Or(b.Err(), err); err != nil {
		return nil, err
	}
	polygons := b.polygons
	layer := &polyslab.Layer{Polygons: &polygons, Attributes: record, YDown: true}
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(b.passedOver)) {
		counts = append(counts, fmt.Sprintf("%s (%d)", kind, b.passedOver[kind]))
	}
	if counts != nil && polygons.Len() == 0 {
		return nil, fmt.Errorf("has no area, only objects that enclose nothing: %s; draw or trace the areas as shapes", strings.Join(counts, ", "))
	} else if counts != nil {
		layer.Notes = []string{"objects that enclose nothing: " + strings.Join(counts, ", ")}
	}
	return layer, nil
}

// Distinct returns the names that are not empty, each once, in their order.
func Distinct(names []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
