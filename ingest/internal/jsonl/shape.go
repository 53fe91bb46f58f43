package jsonl

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// kind is the set of JSON types that a field has had. Null adds none.
type kind uint16

const (
	isBool kind = 1 << iota
	isInt       // that a float64 holds too
	isLong      // an integer that only an int64 holds
	isHuge      // a number that neither holds
	isFloat
	isString
	isList
	isObject
	isMap // an object with more than maxMembers names in all
)

// maxMembers is the most names that a nested object may have to become a
// struct. With more, its names are data rather than columns.
const maxMembers = 1000

// shape is what has been seen of a field.
type shape struct {
	kinds   kind
	points  bool   // whether its first value is the text of a point
	item    *shape // of a list
	names   names  // of an object
	members []*shape
}

// names numbers an object's member names in the order first seen.
type names struct {
	list  []string
	keys  []string // each as it is usually written, with its quotes
	index map[string]int
}

func (n *names) add(name string) int {
	if n.index == nil {
		n.index = map[string]int{}
	}
	n.index[name], n.list = len(n.list), append(n.list, name)
	key, _ := jsontext.AppendQuote(nil, name) // its error is for a name that is not UTF-8, which takes the slow way
	n.keys = append(n.keys, string(key))
	return len(n.list) - 1
}

// read reads a member's name, and returns its number, or else -1 and the name.
// Rows mostly repeat their order, so it tries guess first.
func (n *names) read(s *scanner, guess int) (int, []byte) {
	raw := s.raw()
	if guess < len(n.keys) && string(raw) == n.keys[guess] {
		return guess, nil
	}
	name := s.content(raw)
	if i, ok := n.index[string(name)]; ok {
		return i, nil
	}
	return -1, name
}

// member returns the number of a member, adding it if there is room, or else -1.
func (sh *shape) member(name string, most int) int {
	if i, ok := sh.names.index[name]; ok {
		return i
	}
	if len(sh.members) == most {
		sh.kinds |= isMap
		return -1
	}
	sh.members = append(sh.members, new(shape))
	return sh.names.add(name)
}

// observeRows returns the shape of a chunk's rows, as far as they can be read.
func observeRows(s *scanner) *shape {
	root := new(shape)
	for s.nextRow() {
		root.observe(s, text.MaxColumns, 0)
	}
	return root
}

// observe reads a value at some depth, of which an object may have most members.
func (sh *shape) observe(s *scanner, most, depth int) {
	if depth > format.MaxDepth {
		s.fail(fmt.Errorf("nested deeper than the limit of %d", format.MaxDepth))
	}
	switch s.peek() {
	case '{':
		sh.kinds |= isObject
		i := -1
		for s.bracket(); s.more(); {
			var name []byte
			if i, name = sh.names.read(s, i+1); i < 0 && s.err == nil {
				i = sh.member(string(name), most)
			}
			if i < 0 {
				s.raw()
			} else {
				sh.members[i].observe(s, maxMembers, depth+1)
			}
		}
	case '[':
		if sh.kinds |= isList; sh.item == nil {
			sh.item = new(shape)
		}
		for s.bracket(); s.more(); {
			sh.item.observe(s, maxMembers, depth+1)
		}
	default:
		raw := s.raw()
		k := kindOf(raw)
		if k == isString && sh.kinds == 0 {
			sh.points = text.Geometry(raw[1:len(raw)-1]) == "POINT"
		}
		sh.kinds |= k
	}
}

// merge adds what has been seen in other.
func (sh *shape) merge(other *shape, most int) {
	sh.kinds |= other.kinds
	if other.item != nil {
		if sh.item == nil {
			sh.item = new(shape)
		}
		sh.item.merge(other.item, maxMembers)
	}
	for from, name := range other.names.list {
		if i := sh.member(name, most); i >= 0 {
			sh.members[i].merge(other.members[from], maxMembers)
		}
	}
}

// typeID returns the type that holds every value seen. Text holds any, as its JSON.
func (sh *shape) typeID() arrow.Type {
	switch k := sh.kinds; {
	case k == 0:
	case k == isBool:
		return arrow.BOOL
	case k&^(isInt|isLong) == 0:
		return arrow.INT64
	case k&^(isInt|isFloat) == 0:
		return arrow.FLOAT64
	case k == isList:
		return arrow.LIST
	case k == isObject && len(sh.members) > 0:
		return arrow.STRUCT
	}
	return arrow.STRING
}

func (sh *shape) dataType() arrow.DataType {
	switch sh.typeID() {
	case arrow.LIST:
		return arrow.ListOf(sh.item.dataType())
	case arrow.STRUCT:
		return arrow.StructOf(sh.fields()...)
	}
	return scalarType(sh.typeID())
}

func scalarType(id arrow.Type) arrow.DataType {
	switch id {
	case arrow.BOOL:
		return arrow.FixedWidthTypes.Boolean
	case arrow.INT64:
		return arrow.PrimitiveTypes.Int64
	case arrow.FLOAT64:
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.BinaryTypes.String
}

func (sh *shape) fields() []arrow.Field {
	fields := make([]arrow.Field, len(sh.members))
	for i, member := range sh.members {
		fields[i] = arrow.Field{Name: sh.names.list[i], Type: member.dataType(), Nullable: true}
	}
	return fields
}

// size counts the fields at every depth.
func (sh *shape) size() int {
	n := 1
	if sh.item != nil {
		n += sh.item.size()
	}
	for _, member := range sh.members {
		n += member.size()
	}
	return n
}
