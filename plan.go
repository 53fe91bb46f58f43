package polyslab

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
)

// plan is all that follows from the points' schema, so that a batch repeats none of it.
type plan struct {
	schema    *arrow.Schema
	columns   *coords.Columns
	alignment *crs.Alignment
	// output is lazy because a name that is taken matters only to calls that return a record.
	output func() (schemas, error)
}

type schemas struct{ results, appended *arrow.Schema }

func (c *Classifier) planFor(schema *arrow.Schema) (*plan, error) {
	if last := c.lastPlan.Load(); last != nil && (last.schema == schema || sameSchema(last.schema, schema)) {
		return last, nil
	}
	columns, err := coords.Find(schema, c.names)
	if err != nil {
		return nil, err
	}
	points := crs.Points{Given: c.opts.PointsCRS, Declared: columns.CRS}
	if len(columns.Names) == 2 {
		points.X, points.Y = columns.Names[0], columns.Names[1]
	}
	p := &plan{schema: schema, columns: columns}
	if p.alignment, err = crs.Align(points, c.layer.CRS, c.extent); err != nil {
		return nil, err
	}
	if err := c.checkReach(p.alignment); err != nil {
		return nil, err
	}
	p.output = sync.OnceValues(func() (schemas, error) {
		added, err := c.resultFields(schema)
		metadata := schema.Metadata()
		return schemas{arrow.NewSchema(added, nil), arrow.NewSchema(slices.Concat(schema.Fields(), added), &metadata)}, err
	})
	c.lastPlan.Store(p)
	return p, nil
}

// sridAlignment is the alignment of points whose values name their system.
type sridAlignment struct {
	srid      int
	alignment *crs.Alignment
}

func (c *Classifier) alignSRID(srid int) (*crs.Alignment, error) {
	if last := c.lastSRID.Load(); last != nil && last.srid == srid {
		return last.alignment, nil
	}
	alignment, err := crs.Align(crs.Points{Declared: "EPSG:" + strconv.Itoa(srid)}, c.layer.CRS, c.extent)
	if err == nil {
		err = c.checkReach(alignment)
	}
	if err != nil {
		return nil, err
	}
	c.lastSRID.Store(&sridAlignment{srid, alignment})
	return alignment, nil
}

func sameSchema(a, b *arrow.Schema) bool { return a.Equal(b) && a.Metadata().Equal(b.Metadata()) }

// ResultSchema returns the columns that Results gives for points with a schema:
// "inside", then those that the options add. It reports what is wrong with the
// names or the coordinate system of the points before any is read.
func (c *Classifier) ResultSchema(points *arrow.Schema) (*arrow.Schema, error) {
	p, err := c.planFor(points)
	if err != nil {
		return nil, err
	}
	output, err := p.output()
	if err != nil {
		return nil, err
	}
	return output.results, nil
}

var locationCodes = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

func (e *engine) resultFields(points *arrow.Schema) ([]arrow.Field, error) {
	ofOwner := func(t arrow.DataType) arrow.DataType {
		if e.opts.Pick == All {
			return arrow.ListOf(t)
		}
		return t
	}
	names := namer{prefix: e.opts.Prefix}
	for _, field := range points.Fields() {
		names.take(field.Name)
	}
	var fields []arrow.Field
	add := func(wanted bool, name string, t arrow.DataType) {
		if wanted {
			fields = append(fields, arrow.Field{Name: names.result(name), Type: t, Nullable: true})
		}
	}
	add(true, "inside", arrow.FixedWidthTypes.Boolean)
	add(e.opts.ID, "polygon", ofOwner(arrow.PrimitiveTypes.Int32))
	add(e.opts.Location && e.opts.Dictionary, "location", locationCodes)
	add(e.opts.Location && !e.opts.Dictionary, "location", arrow.BinaryTypes.String)
	add(e.reach != nil, "distance", arrow.PrimitiveTypes.Float64)
	for _, field := range e.keptFields(&names) {
		if e.opts.Pick == All {
			field = arrow.Field{Name: field.Name, Type: arrow.ListOf(field.Type), Nullable: true}
		}
		fields = append(fields, field)
	}
	return fields, names.err
}

func (e *engine) keptFields(names *namer) (fields []arrow.Field) {
	for _, column := range e.kept {
		field := e.layer.Attributes.Schema().Field(column)
		field.Name, field.Nullable = names.attribute(field.Name), true
		if e.shares(field.Type) {
			field.Type = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: field.Type}
		}
		fields = append(fields, field)
	}
	return fields
}

// shares reports whether a kept attribute goes out as a dictionary of the layer's own column.
func (e *engine) shares(t arrow.DataType) bool { return e.opts.Dictionary && t.ID() == arrow.STRING }

// namer gives added columns names that differ from all others in any letter
// case, since SQL engines and spreadsheets cannot tell "Name" from "name".
type namer struct {
	prefix string
	taken  map[string]bool
	err    error
}

func (n *namer) take(name string) {
	if n.taken == nil {
		n.taken = map[string]bool{}
	}
	n.taken[strings.ToLower(name)] = true
}

func (n *namer) result(name string) string {
	name = n.prefix + name
	if n.taken[strings.ToLower(name)] && n.err == nil {
		n.err = option.Errorf("there is already a column named %q; set %v to give the added columns other names", name, option.Name("Prefix"))
	}
	n.take(name)
	return name
}

func (n *namer) attribute(name string) string {
	if n.taken[strings.ToLower(n.prefix+name)] {
		name = "polygon_" + name
	}
	return n.result(name)
}
