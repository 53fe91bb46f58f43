package table

import "github.com/apache/arrow-go/v18/arrow"

// Names numbers the columns of a format that declares none, in the order in
// which they first appear, and learns their types. The zero value is empty.
//
// A column takes the type of its values: boolean, int64, float64 (also for
// integers among floats, if that rounds none), or else string.
type Names struct {
	list   []string
	kinds  []Kind
	number map[string]int
}

// Len returns the number of names.
func (n *Names) Len() int { return len(n.list) }

// Find returns a name's number, or -1. It is quickest if guess is right.
func (n *Names) Find(name []byte, guess int) int {
	if guess < len(n.list) && n.list[guess] == string(name) {
		return guess
	}
	if i, ok := n.number[string(name)]; ok {
		return i
	}
	return -1
}

// Add notes that a name has a value of some kind, and returns its number.
func (n *Names) Add(name []byte, kind Kind, guess int) int {
	i := n.Find(name, guess)
	if i < 0 {
		if i = len(n.list); i == 0 {
			n.number = map[string]int{}
		}
		n.list, n.kinds = append(n.list, string(name)), append(n.kinds, kind)
		n.number[n.list[i]] = i
	}
	n.kinds[i] |= kind
	return i
}

// Join adds the names of later rows.
func (n *Names) Join(other *Names) {
	for i, name := range other.list {
		n.Add([]byte(name), other.kinds[i], i)
	}
}

// Fields describes the columns.
func (n *Names) Fields() []arrow.Field {
	fields := make([]arrow.Field, len(n.list))
	for i, name := range n.list {
		fields[i] = Field(name, n.kinds[i].commonType())
	}
	return fields
}

// commonType returns the one type that holds values of all the kinds in k with no loss.
func (k Kind) commonType() arrow.DataType {
	switch {
	case k == KindNull:
	case k == KindBool:
		return arrow.FixedWidthTypes.Boolean
	case k&^(KindInt|kindWideInt) == 0:
		return arrow.PrimitiveTypes.Int64
	case k&^(KindInt|KindFloat) == 0:
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.BinaryTypes.String
}
