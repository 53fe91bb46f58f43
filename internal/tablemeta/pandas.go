package tablemeta

import (
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/internal/geometa"
)

const pandasKey = "pandas"

// frame is the part of pandas' metadata that can go out of date.
type frame struct {
	Index   []json.RawMessage `json:"index_columns"` // each a column's name, or a Range
	Columns []json.RawMessage `json:"columns"`
	Labels  []struct {
		Type string `json:"pandas_type"`
	} `json:"column_indexes"` // the levels of the columns' names
}

// parseFrame returns an empty frame for metadata that pandas would not read either.
func parseFrame(metadata arrow.Metadata) (f frame) {
	if text, _ := metadata.GetValue(pandasKey); json.Unmarshal([]byte(text), &f) != nil {
		return frame{}
	}
	return f
}

// withMember replaces one member of the metadata of a frame, and keeps the others as they are.
func withMember(metadata arrow.Metadata, name string, value any) arrow.Metadata {
	text, _ := metadata.GetValue(pandasKey)
	var members map[string]json.RawMessage
	json.Unmarshal([]byte(text), &members) // parseFrame has found members in it
	members[name], _ = json.Marshal(value)
	changed, _ := json.Marshal(members)
	return geometa.Set(metadata, pandasKey, string(changed))
}

// labelAsText stops pandas from making numbers, dates or tuples of the columns'
// names if some of the fields are not the frame's own, since it would fail on those.
func labelAsText(metadata arrow.Metadata, fields []arrow.Field) arrow.Metadata {
	f := parseFrame(metadata)
	if len(f.Labels) == 0 || len(f.Labels) == 1 && f.Labels[0].Type == "unicode" {
		return metadata
	}
	own := map[string]bool{}
	for _, raw := range f.Columns {
		var column struct {
			Field string `json:"field_name"`
		}
		if json.Unmarshal(raw, &column) == nil {
			own[column.Field] = true
		}
	}
	if slices.ContainsFunc(fields, func(f arrow.Field) bool { return !own[f.Name] }) {
		return withMember(metadata, "column_indexes", []any{})
	}
	return metadata
}

// Range is an index of evenly spaced numbers, which pandas stores in no column.
type Range struct {
	Name              json.RawMessage // null, text or a number
	Start, Stop, Step int64
}

func (f frame) indexRange() (r Range, ok bool) {
	ok = len(f.Index) == 1 && json.Unmarshal(f.Index[0], &r) == nil && r.Step != 0
	return r, ok
}

// NamedRange returns the range that identifies a table's rows, or nil.
func NamedRange(metadata arrow.Metadata) *Range {
	if r, ok := parseFrame(metadata).indexRange(); ok && r.Name != nil && string(r.Name) != "null" {
		return &r
	}
	return nil
}

// Len returns the number of rows. If a table has another, the range is not its own.
func (r *Range) Len() int64 {
	if r.Step > 0 {
		return max((r.Stop-r.Start+r.Step-1)/r.Step, 0)
	}
	return max((r.Stop-r.Start+r.Step+1)/r.Step, 0)
}

// Fill sets ids to those of the rows from first on.
func (r *Range) Fill(ids []int64, first int64) {
	for i := range ids {
		ids[i] = r.Start + (first+int64(i))*r.Step
	}
}

// Field returns the last column that pandas would have stored the range as, after the given ones.
func (r *Range) Field(others []arrow.Field) arrow.Field {
	name := string(r.Name)
	json.Unmarshal(r.Name, &name) // fails, leaving its digits, on a number
	if slices.ContainsFunc(others, func(f arrow.Field) bool { return f.Name == name }) {
		name = "__index_level_0__"
	}
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
}

// StoredAs returns metadata in which a column is the index, if the range was.
func (r *Range) StoredAs(field arrow.Field, metadata arrow.Metadata) arrow.Metadata {
	if NamedRange(metadata) == nil {
		return metadata
	}
	column, _ := json.Marshal(map[string]any{"name": r.Name, "field_name": field.Name, "pandas_type": "int64", "numpy_type": "int64", "metadata": nil})
	metadata = withMember(metadata, "columns", append(parseFrame(metadata).Columns, column))
	return withMember(metadata, "index_columns", []string{field.Name})
}

// Renumbered returns the metadata for a table whose rows are not those that it had.
// A range that counts from 0 with no name stays: it is what pandas gives any table.
func Renumbered(metadata arrow.Metadata) arrow.Metadata {
	if r, ok := parseFrame(metadata).indexRange(); ok && (r.Start != 0 || r.Step != 1 || NamedRange(metadata) != nil) {
		return withMember(metadata, "index_columns", []any{})
	}
	return metadata
}
