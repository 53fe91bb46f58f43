package tiled

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// property is a custom property, or an item of one that is a list.
type property struct {
	Name      string     `xml:"name,attr" json:"name"`
	Type      string     `xml:"type,attr" json:"type"`
	Value     any        `xml:"-" json:"value"`
	Text      *string    `xml:"value,attr" json:"-"`
	Multiline string     `xml:",chardata" json:"-"`
	Members   []property `xml:"properties>property" json:"-"`
	Items     []property `xml:"item" json:"-"`
}

// setProperty gives the last feature a property, replacing any of the same
// name. The members of a class or list are named NAME.MEMBER.
func setProperty(b *level.Builder, name string, p property, depth int) error {
	if depth > format.MaxDepth {
		return fmt.Errorf("property %.40q: %w", name, level.ErrTooDeep)
	}
	members, nested := p.members()
	if !nested {
		value, err := p.scalar(depth > 0)
		if err != nil {
			return fmt.Errorf("property %.40q is not a valid %s: %w", name, p.Type, err)
		}
		b.Set(name, value)
		return b.Err()
	}
	b.Spend(len(name))
	for _, member := range members {
		if err := setProperty(b, name+"."+member.Name, member, depth+1); err != nil {
			return err
		}
	}
	return b.Err()
}

func (p property) members() (members []property, nested bool) {
	switch value := p.Value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members = append(members, property{Name: name, Value: value[name]})
		}
		return members, true
	case []any:
		for i, item := range value {
			if typed, ok := item.(map[string]any); ok {
				item = typed["value"]
			}
			members = append(members, property{Name: strconv.Itoa(i), Value: item})
		}
		return members, true
	}
	for i, item := range p.Items {
		item.Name = strconv.Itoa(i)
		members = append(members, item)
	}
	return append(members, p.Members...), p.Type == "class" || p.Type == "list"
}

// scalar returns a string, bool, int64 or float64. JSON does not say whether a
// member's number is whole, so those are float64 in both notations.
func (p property) scalar(member bool) (any, error) {
	whole := !member && (p.Type == "int" || p.Type == "object")
	if number, ok := p.Value.(float64); ok && whole {
		return int64(number), nil
	}
	if p.Value != nil {
		return p.Value, nil
	}
	text := *cmp.Or(p.Text, &p.Multiline)
	number := cmp.Or(strings.TrimSpace(text), "0")
	switch {
	case whole:
		return strconv.ParseInt(number, 10, 64)
	case p.Type == "float" || p.Type == "int" || p.Type == "object":
		return strconv.ParseFloat(number, 64)
	case p.Type == "bool":
		return strconv.ParseBool(number)
	}
	return text, nil
}
