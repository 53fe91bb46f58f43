package inspect

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/internal/crs"
)

// Point explains the answer for a point, which the classifier may move or transform:
// what each part whose box holds it says, and what follows from that. If
// the point seems not to line up with the polygons, an error follows the facts.
func Point(ctx context.Context, c *polyslab.Classifier, layer *polyslab.Layer, pick polyslab.Pick, x, y float64) ([]Fact, error) {
	point := record(x, y)
	defer point.Release()
	xs, ys, err := c.Coordinates(point)
	if err != nil {
		return nil, err
	}
	var r report
	r.add("point", "%s, %s", number(x), number(y))
	owner, location := c.Index().Locate(xs[0], ys[0])
	switch {
	case owner == polyslab.Invalid:
		r.add("answer", "null: the point is out of range")
		return r, nil
	case xs[0] == crs.Nowhere:
		r.add("moved to", "nowhere: it has no place in the polygons' system")
	case xs[0] != x || ys[0] != y:
		r.add("moved to", "%s, %s", number(xs[0]), number(ys[0]))
	}

	candidates := c.Index().Explain(xs[0], ys[0])
	for _, part := range candidates {
		if part.Location == polyslab.OnBoundary {
			r.add("candidate", "%s: %v", label(layer, part.Polygon), part.Location)
		} else {
			r.add("candidate", "%s: winding number %d, %v", label(layer, part.Polygon), part.Winding, part.Location)
		}
	}
	switch {
	case owner != polyslab.None:
		owners, labels := []int32{owner}, []string{}
		if pick == polyslab.All {
			owners = c.Index().Matches(xs, ys, make([]int32, 1), nil)
		}
		for _, owner := range owners {
			labels = append(labels, label(layer, int(owner)))
		}
		r.add("answer", "inside (%v), owned by %s", location, strings.Join(labels, " and "))
	case len(candidates) == 0:
		r.add("answer", "outside: no polygon's box holds the point")
	default:
		r.add("answer", "outside (%v)", location)
	}
	if err := c.ClassifyXY(ctx, []float64{x}, []float64{y}, make([]int32, 1)); err != nil {
		return nil, err
	}
	r.notes(layer)
	return r, c.Check()
}

func record(x, y float64) arrow.Record {
	number := arrow.PrimitiveTypes.Float64
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "x", Type: number}, {Name: "y", Type: number}}, nil))
	defer b.Release()
	b.Field(0).(*array.Float64Builder).Append(x)
	b.Field(1).(*array.Float64Builder).Append(y)
	return b.NewRecord()
}

// label gives a polygon's number, with its attribute "name" or else its first text.
func label(layer *polyslab.Layer, polygon int) string {
	name := ""
	for i := 0; layer.Attributes != nil && i < int(layer.Attributes.NumCols()); i++ {
		column, ok := layer.Attributes.Column(i).(interface{ Value(int) string })
		if ok && column.Value(polygon) != "" && (name == "" || strings.EqualFold(layer.Attributes.ColumnName(i), "name")) {
			name = fmt.Sprintf(" %q", column.Value(polygon))
		}
	}
	return fmt.Sprintf("polygon %d%s", polygon, name)
}
