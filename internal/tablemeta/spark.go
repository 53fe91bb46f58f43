package tablemeta

import (
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
)

// SparkKey is where Spark keeps its schema.
const SparkKey = "org.apache.spark.sql.parquet.row.metadata"

// extendSpark adds fields to the schema that Spark keeps in a file. If that cannot
// be done it returns nothing, and Spark then goes by Parquet's own schema.
func extendSpark(schema string, added []arrow.Field) string {
	var columns struct {
		Type   string            `json:"type"`
		Fields []json.RawMessage `json:"fields"`
	}
	if json.Unmarshal([]byte(schema), &columns) != nil {
		return ""
	}
	for _, f := range added {
		t := sparkType(f.Type)
		if t == nil {
			return ""
		}
		field, _ := json.Marshal(map[string]any{"name": f.Name, "type": t, "nullable": true, "metadata": struct{}{}})
		columns.Fields = append(columns.Fields, field)
	}
	extended, _ := json.Marshal(columns)
	return string(extended)
}

// sparkType returns the JSON value for one of the usual types of results, or nil.
func sparkType(t arrow.DataType) any {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return "boolean"
	case *arrow.Int32Type:
		return "integer"
	case *arrow.Int64Type:
		return "long"
	case *arrow.Float64Type:
		return "double"
	case *arrow.StringType:
		return "string"
	case *arrow.Date32Type:
		return "date"
	case *arrow.ListType:
		if item := sparkType(t.Elem()); item != nil {
			return map[string]any{"type": "array", "elementType": item, "containsNull": true}
		}
	}
	return nil
}
