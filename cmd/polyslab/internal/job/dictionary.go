package job

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// maxDictionary keeps a dictionary, which a sink goes through for every block,
// small beside the block.
const maxDictionary = 1 << 14

// suitsDictionaries reports whether added text should reach the sink as numbers
// in a dictionary, which spares copying each row's text only to encode it again.
func (j *Job) suitsDictionaries() bool {
	if j.target == nil || !j.target.TakesDictionaries() || j.Layer.Polygons.Len() > maxDictionary {
		return false
	}
	// An attribute that is a dictionary already must keep its type, and declared could not tell it from ours.
	return j.Layer.Attributes == nil || !slices.ContainsFunc(fieldsFromLibrary(j.Layer.Attributes.Schema()),
		func(f arrow.Field) bool { return decoded(f.Type) != f.Type })
}

// declared returns the fields that the file gets for some added columns.
func (j *Job) declared(added []arrow.Field) []arrow.Field {
	added = slices.Clone(added)
	for i := 0; j.spec.Options.Dictionary && i < len(added); i++ {
		added[i].Type = decoded(added[i].Type)
	}
	return added
}

// decoded returns the type of the values of a dictionary or a list of them, and any other type itself.
func decoded(t arrow.DataType) arrow.DataType {
	if list, ok := t.(*arrow.ListType); ok && list.Elem().ID() == arrow.DICTIONARY {
		return arrow.ListOf(decoded(list.Elem()))
	}
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return dictionary.ValueType
	}
	return t
}
