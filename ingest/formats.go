package ingest

import (
	"github.com/polyslab/polyslab/ingest/internal/csv"
	"github.com/polyslab/polyslab/ingest/internal/flatgeobuf"
	"github.com/polyslab/polyslab/ingest/internal/geojson"
	"github.com/polyslab/polyslab/ingest/internal/geopackage"
	"github.com/polyslab/polyslab/ingest/internal/ipc"
	"github.com/polyslab/polyslab/ingest/internal/jsonl"
	"github.com/polyslab/polyslab/ingest/internal/kml"
	"github.com/polyslab/polyslab/ingest/internal/parquet"
	"github.com/polyslab/polyslab/ingest/internal/shapefile"
	"github.com/polyslab/polyslab/ingest/internal/svg"
	"github.com/polyslab/polyslab/ingest/internal/tiled"
	"github.com/polyslab/polyslab/ingest/internal/topojson"
	"github.com/polyslab/polyslab/ingest/internal/wkt"
)

// formats is the table of formats. Where two share an extension, the first that
// can play the role is taken.
var formats = []codec{
	{name: "csv", extensions: "csv txt", cells: true, columns: true, streams: true, text: true, repeats: true, readLayer: csv.Commas.ReadLayer, open: csv.Commas.Open, create: csv.Commas.Create},
	{name: "tsv", extensions: "tsv tab", cells: true, columns: true, streams: true, text: true, repeats: true, readLayer: csv.Tabs.ReadLayer, open: csv.Tabs.Open, create: csv.Tabs.Create},
	{name: "parquet", extensions: "parquet parq pq geoparquet", columns: true, decodes: true, repeats: true, readLayer: parquet.ReadLayer, open: parquet.Open,
		create: parquet.Create, writeLayer: parquet.WriteLayer, joins: parquet.Joins},
	{name: "arrow", extensions: "arrow feather ipc", ipc: true, columns: true, readLayer: ipc.ReadLayer, open: ipc.Open,
		create: ipc.Create, writeLayer: ipc.WriteLayer},
	{name: "arrows", extensions: "arrows", ipc: true, columns: true, streams: true, readLayer: ipc.ReadLayer, open: ipc.Open,
		create: ipc.CreateStream, writeLayer: ipc.WriteLayerStream},
	{name: "jsonl", extensions: "jsonl ndjson json", streams: true, text: true, repeats: true, open: jsonl.Open, create: jsonl.Create},
	{name: "geojson", extensions: "geojson", streams: true, repeats: true, readLayer: geojson.ReadLayer, open: geojson.Open,
		create: geojson.Collection.Create, createAt: geojson.Collection.CreateAt, writeLayer: geojson.Collection.WriteLayer},
	{name: "geojsonl", extensions: "geojsonl geojsons geojsonseq ndgeojson", streams: true, repeats: true, readLayer: geojson.ReadLayer, open: geojson.Open,
		create: geojson.Sequence.Create, createAt: geojson.Sequence.CreateAt, writeLayer: geojson.Sequence.WriteLayer},
	{name: "topojson", extensions: "topojson", readLayer: topojson.ReadLayer, layers: topojson.Layers},
	{name: "json", extensions: "json jsonl ndjson", readLayer: topojson.ReadJSON, layers: topojson.JSONLayers},
	{name: "shapefile", extensions: "shp zip shz", readLayer: shapefile.ReadLayer, layers: shapefile.Layers, open: shapefile.Open},
	{name: "geopackage", extensions: "gpkg", driver: "GPKG", needsPath: true, readLayer: geopackage.ReadLayer, layers: geopackage.Layers, open: geopackage.Open},
	{name: "flatgeobuf", extensions: "fgb", driver: "FlatGeobuf", streams: true, readLayer: flatgeobuf.ReadLayer, open: flatgeobuf.Open},
	{name: "kml", extensions: "kml kmz", readLayer: kml.ReadLayer, layers: kml.Layers, open: kml.Open},
	{name: "vertices", cells: true, readLayer: csv.ReadVertices},
	{name: "wkt", extensions: "wkt ewkt", readLayer: wkt.ReadLayer},
	{name: "tiled", extensions: "tmx tmj", readLayer: tiled.ReadLayer, layers: tiled.Layers},
	{name: "svg", extensions: "svg", readLayer: svg.ReadLayer, layers: svg.Layers},
	{name: "filegdb", extensions: "gdb", driver: "OpenFileGDB"},
	{name: "gml", extensions: "gml", driver: "GML"},
	{name: "esrijson", driver: "ESRIJSON"},
	{name: "gpx", extensions: "gpx", driver: "GPX"},
	{name: "xlsx", extensions: "xlsx xlsm", driver: "XLSX", needsPath: true},
	{name: "mapinfo", extensions: "mif", driver: "MapInfo File"},
	{name: "dxf", extensions: "dxf", driver: "DXF"},
}

// signatures tell, by how a file begins, the formats whose extension is another's.
var signatures = []struct{ extension, pattern, name string }{
	// The type or, where sorted keys put that last, a first feature.
	{"json", `^(?s:.{0,64})"FeatureCollection"|"features"\s*:\s*\[\s*\{\s*"geometry"`, "geojson"},
	{"json", `"(geometryType|type)"\s*:\s*"esri(Geometry|FieldType)|"features"\s*:\s*\[\s*\{\s*"attributes"`, "esrijson"},
	{"tab", `^(?i)!table\s`, "mapinfo"},
}
