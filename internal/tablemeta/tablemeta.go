// Package tablemeta keeps what other programs say of a table in its metadata
// true, or drops it, when the table gains columns, loses rows or is joined to another.
//
// It may import internal/geometa and Arrow v18.
package tablemeta

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/internal/geometa"
)

// schemaKeys are where programs repeat the schema in their own terms. Each shows
// only the columns that it finds there, and goes by the file's schema if it finds none.
var schemaKeys = []string{
	SparkKey, "parquet.avro.schema", "avro.schema", "iceberg.schema", "pig.schema",
	"parquet.proto.class", "parquet.proto.descriptor", "thrift.class", "thrift.descriptor",
}

// Rewritten returns the metadata for a schema whose columns may have changed in any way.
func Rewritten(schema *arrow.Schema) arrow.Metadata {
	metadata := schema.Metadata()
	for _, key := range schemaKeys {
		metadata = geometa.Set(metadata, key, "")
	}
	return labelAsText(metadata, schema.Fields())
}

// Extended returns the metadata for a table whose columns are unchanged, and followed by added.
func Extended(metadata arrow.Metadata, added []arrow.Field) arrow.Metadata {
	if len(added) == 0 {
		return metadata
	}
	spark, _ := metadata.GetValue(SparkKey)
	return geometa.Set(Rewritten(arrow.NewSchema(added, &metadata)), SparkKey, extendSpark(spark, added))
}

// Joined returns the metadata for the rows of one file followed by those of
// another. Later is empty if it cannot be known.
func Joined(first, later arrow.Metadata) arrow.Metadata {
	geo, _ := first.GetValue(geometa.FileKey)
	laterGeo, _ := later.GetValue(geometa.FileKey)
	return Renumbered(geometa.Set(first, geometa.FileKey, geometa.JoinFileMetadata(geo, laterGeo)))
}
