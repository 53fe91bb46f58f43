package job

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
)

// maxDictionary keeps a dictionary, which a sink goes through for every block,
// small beside the block.
const maxDictionary = 1 << 14

// suitsDictionaries reports whether added text should reach the sink as numbers
// in a dictionary, which spares copying each row's text only to encode it again.
func (j *Job) suitsDictionaries() bool {
	kind, err := j.spec.Output.kind(j.Points.Format())
	if err != nil || !kind.Decodes || j.Layer.Polygons.Len() > maxDictionary {
		return false
	}
	// An attribute that is a dictionary already must keep its type, and declared could not tell it from ours.
	return j.Layer.Attributes == nil || !slices.ContainsFunc(arrow18.SchemaFromV15(j.Layer.Attributes.Schema()).Fields(),
		func(f arrow.Field) bool { return decoded(f.Type) != f.Type })
}

// declared returns the schema that the file gets for records whose last columns are added ones.
func (j *Job) declared(records *arrow.Schema, added int) *arrow.Schema {
	if !j.spec.Options.Dictionary {
		return records
	}
	fields, metadata := records.Fields(), records.Metadata()
	for i := len(fields) - added; i < len(fields); i++ {
		fields[i].Type = decoded(fields[i].Type)
	}
	return arrow.NewSchema(fields, &metadata)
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
