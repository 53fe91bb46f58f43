package parquet

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/tablemeta"
)

// The numbers of the fields of SchemaElement.
const (
	elementType       = 1
	elementWidth      = 2
	elementRepetition = 3
	elementName       = 4
	elementChildren   = 5
	elementConverted  = 6
	elementScale      = 7
	elementPrecision  = 8
	elementLogical    = 10
)

// The values of elementRepetition.
const (
	required = iota
	optional
	repeated
)

const maxDepth = 100 // of elements; a list takes two

// element is a SchemaElement with its children.
type element struct {
	thrift.Struct
	children []element
}

func (e element) name() string { return e.String(elementName) }

func (e element) repetition() int64 { return e.Int(elementRepetition) }

// unflatten returns the tree at the start of a list of elements, and the rest.
func unflatten(list []thrift.Struct, depth int) (e element, rest []thrift.Struct) {
	if len(list) == 0 {
		column.Fail("damaged: the schema ends early")
	} else if depth > maxDepth {
		column.Fail("columns nest deeper than the limit of %d", maxDepth)
	}
	e.Struct, rest = list[0], list[1:]
	for range e.Int(elementChildren) {
		var child element
		child, rest = unflatten(rest, depth+1)
		e.children = append(e.children, child)
	}
	return e, rest
}

// node is a column, or a part of one, as Arrow sees it.
type node struct {
	field       arrow.Field
	children    []*node // a struct's fields, or a list's item
	isList      bool
	first, last int // its leaves are those from first up to last
	levels
}

// levels place a node among the entries of its leaves.
type levels struct {
	def  uint8 // from this definition level up it is not null
	slot uint8 // from this one up it has a place in its array, if only a null one
	rep  uint8 // up to this repetition level an entry begins a new place
}

// inside returns the levels of the items of a list.
func (l levels) inside() levels { return levels{l.def + 1, l.def + 1, l.rep + 1} }

// leaf is a column of physical values.
type leaf struct {
	column.Leaf
	node  *node
	path  []string
	shape []int64 // the repetition of each element on the path
}

// tree is a file's schema.
type tree struct {
	columns []*node
	leaves  []*leaf

	metadata arrow.Metadata
	typed    map[string]geometa.Geometry // the columns of Parquet's own geometry types
	path     []element                   // while parsing
}

// parseSchema reads a list of elements. Stored is the Arrow schema that they were
// made from, if that is known, and tells what Parquet's types cannot.
func parseSchema(elements []thrift.Struct, stored *arrow.Schema, metadata arrow.Metadata) (t *tree, err error) {
	defer column.Catch(&err)
	root, rest := unflatten(elements, 0)
	if len(rest) > 0 {
		column.Fail("damaged: the schema has parts that belong to no column")
	}
	var hints []arrow.Field
	if stored != nil {
		hints = stored.Fields()
	}
	t = &tree{metadata: metadata, typed: map[string]geometa.Geometry{}}
	for i, e := range root.children {
		t.columns = append(t.columns, t.parse(e, hintFor(hints, i, e.name()), levels{}))
	}
	return t, nil
}

func hintFor(hints []arrow.Field, i int, name string) arrow.Field {
	if i < len(hints) && hints[i].Name == name {
		return hints[i]
	}
	return arrow.Field{}
}

func fieldsOf(nodes []*node) []arrow.Field {
	fields := make([]arrow.Field, len(nodes))
	for i, n := range nodes {
		fields[i] = n.field
	}
	return fields
}

// storage returns a field with an extension type moved into its metadata.
func storage(f arrow.Field) arrow.Field {
	if extension, ok := f.Type.(arrow.ExtensionType); ok {
		f.Type = extension.StorageType()
		return geometa.WithExtension(f, extension.ExtensionName(), extension.Serialize())
	}
	return f
}

// itemOf returns the item of a field that is a list.
func itemOf(f arrow.Field) arrow.Field {
	if list, ok := storage(f).Type.(arrow.ListLikeType); ok {
		return list.ElemField()
	}
	return arrow.Field{}
}

// parse returns the node for an element within one at the given levels.
func (t *tree) parse(e element, hint arrow.Field, at levels) *node {
	switch e.repetition() {
	case required:
	case optional:
		at.def++
	case repeated: // with no annotation around it, a list that is never null
		item := t.parseValue(e, itemOf(hint), at.inside())
		return &node{arrow.Field{Name: e.name(), Type: listOf(item.field, hint.Type)}, []*node{item}, true, item.first, item.last, at}
	default:
		column.Fail("damaged: column %q is neither required, optional nor repeated", e.name())
	}
	return t.parseValue(e, hint, at)
}

// parseValue is parse for one value of an element, however often that repeats.
func (t *tree) parseValue(e element, hint arrow.Field, at levels) *node {
	t.path = append(t.path, e)
	defer func() { t.path = t.path[:len(t.path)-1] }()
	hint = storage(hint)
	n := &node{levels: at, first: len(t.leaves)}
	n.field = arrow.Field{Name: e.name(), Nullable: e.repetition() == optional, Metadata: hint.Metadata}
	annotation := annotationOf(e).kind
	switch {
	case len(e.children) == 0:
		t.parseLeaf(e, n, hint.Type)
	case len(e.children) == 1 && e.children[0].repetition() == repeated && (annotation == logicalList || annotation == logicalMap):
		t.parseList(e, n, hint, annotation == logicalMap)
	default:
		var hints []arrow.Field
		if s, ok := hint.Type.(*arrow.StructType); ok {
			hints = s.Fields()
		}
		for i, child := range e.children {
			n.children = append(n.children, t.parse(child, hintFor(hints, i, child.name()), at))
		}
		n.field.Type = arrow.StructOf(fieldsOf(n.children)...)
	}
	n.last = len(t.leaves)
	return n
}

func (t *tree) parseList(e element, n *node, hint arrow.Field, isMap bool) {
	var item *node
	// In the forms of older writers, the repeated element is itself the item.
	middle := e.children[0]
	if len(middle.children) != 1 || middle.children[0].repetition() == repeated || middle.name() == "array" || middle.name() == e.name()+"_tuple" {
		item = t.parseValue(middle, itemOf(hint), n.inside())
	} else {
		t.path = append(t.path, middle)
		item = t.parse(middle.children[0], itemOf(hint), n.inside())
		t.path = t.path[:len(t.path)-1]
		isMap = false
	}
	n.isList, n.children = true, []*node{item}
	if pair := fieldsOf(item.children); isMap && len(pair) == 2 && !pair[0].Nullable {
		m := arrow.MapOfFields(pair[0], pair[1])
		n.field.Type, item.field.Type = m, m.Elem()
	} else {
		n.field.Type = listOf(item.field, hint.Type)
	}
}

func listOf(item arrow.Field, hint arrow.DataType) arrow.DataType {
	switch hint := hint.(type) {
	case *arrow.LargeListType:
		return arrow.LargeListOfField(item)
	case *arrow.FixedSizeListType:
		if hint.Len() > 0 {
			return arrow.FixedSizeListOfField(hint.Len(), item)
		}
	}
	return arrow.ListOfField(item)
}

func (t *tree) parseLeaf(e element, n *node, hint arrow.DataType) {
	l := &leaf{node: n, Leaf: column.Leaf{Type: column.Type(e.Int(elementType)), MaxDef: n.def, MaxRep: n.rep}}
	for _, e := range t.path {
		l.path, l.shape = append(l.path, e.name()), append(l.shape, e.repetition())
	}
	widths := [...]int{column.Boolean: 1, column.Int32: 4, column.Int64: 8, column.Int96: 12, column.Float: 4, column.Double: 8,
		column.FixedByteArray: int(e.Int(elementWidth))}
	if !e.Has(elementType) || l.Type < 0 || int(l.Type) >= len(widths) {
		column.Fail("damaged: column %q has no type", l.path[0])
	}
	if l.Width = widths[l.Type]; l.Type == column.FixedByteArray && (l.Width < 1 || l.Width > column.MaxBytes) {
		column.Fail("damaged: column %q has values of %d bytes", l.path[0], l.Width)
	}

	a := annotationOf(e)
	natural := naturalType(l, a)
	if _, spark := t.metadata.GetValue(tablemeta.SparkKey); spark && l.Type == column.Int96 {
		natural = arrow.FixedWidthTypes.Timestamp_us // all that Spark has, and it reaches the year 9999
	}
	n.field.Type = refine(natural, hint)
	l.Order, l.Categorical = orderOf(l, natural, a), n.field.Type.ID() == arrow.DICTIONARY
	t.leaves = append(t.leaves, l)

	switch _, named := n.field.Metadata.GetValue(geometa.NameKey); {
	case (a.kind == logicalGeometry || a.kind == logicalGeography) && len(t.path) == 1:
		t.typed[e.name()] = geometryOf(a, t.metadata)
	case a.kind == logicalJSON && !named && natural.ID() == arrow.STRING:
		n.field = geometa.WithExtension(n.field, "arrow.json", "")
	case a.kind == logicalUUID && !named && l.Width == 16:
		n.field = geometa.WithExtension(n.field, "arrow.uuid", "")
	}
}

// differ says why the pages of another schema cannot stand in a file of this one.
func (t *tree) differ(other *tree) error {
	for i, n := range t.columns {
		if i >= len(other.columns) || !slices.EqualFunc(t.leaves[n.first:n.last], other.leaves[other.columns[i].first:other.columns[i].last], sameStorage) {
			return fmt.Errorf("column %q is stored otherwise than in the first file, in its type or in whether it may be null, so the two cannot be joined unchanged; run the files apart, or write an Arrow file", n.field.Name)
		}
	}
	if len(other.columns) > len(t.columns) {
		return fmt.Errorf("column %q is not in the first file", other.columns[len(t.columns)].field.Name)
	}
	return nil
}

func sameStorage(a, b *leaf) bool {
	return a.Type == b.Type && a.Width == b.Width && slices.Equal(a.shape, b.shape) && arrow.TypeEqual(a.node.field.Type, b.node.field.Type)
}

// try runs work on the leaf, and names its column in the error.
func (l *leaf) try(work func()) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("column %q: %w", l.path[0], err)
		}
	}()
	defer column.Catch(&err)
	work()
	return nil
}
