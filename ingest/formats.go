package ingest

import (
	"github.com/polyslab/polyslab/ingest/internal/csv"
	"github.com/polyslab/polyslab/ingest/internal/flatgeobuf"
	"github.com/polyslab/polyslab/ingest/internal/geojson"
	"github.com/polyslab/polyslab/ingest/internal/geopackage"
	"github.com/polyslab/polyslab/ingest/internal/ipc"
	"github.com/polyslab/polyslab/ingest/internal/jsonl"
	"github.com/polyslab/polyslab/ingest/internal/parquet"
	"github.com/polyslab/polyslab/ingest/internal/shapefile"
	"github.com/polyslab/polyslab/ingest/internal/svg"
	"github.com/polyslab/polyslab/ingest/internal/tiled"
	"github.com/polyslab/polyslab/ingest/internal/topojson"
	"github.com/polyslab/polyslab/ingest/internal/wkt"
)

// formats is the table of formats. Where two share an extension, the first that
// can play the role is taken.
var formats = []Format{
	{Name: "csv", Extensions: "csv txt", Streams: true, Text: true, ReadLayer: csv.ReadLayer, Open: csv.Open, Create: csv.Create},
	{Name: "tsv", Extensions: "tsv tab", Streams: true, Text: true, ReadLayer: csv.ReadLayerTSV, Open: csv.OpenTSV, Create: csv.CreateTSV},
	{Name: "parquet", Extensions: "parquet parq pq geoparquet", Decodes: true, ReadLayer: parquet.ReadLayer, Open: parquet.Open, Create: parquet.Create},
	{Name: "arrow", Extensions: "arrow feather ipc", ReadLayer: ipc.ReadLayer, Open: ipc.Open, Create: ipc.Create},
	{Name: "arrows", Extensions: "arrows", Streams: true, ReadLayer: ipc.ReadLayer, Open: ipc.Open, Create: ipc.CreateStream},
	{Name: "jsonl", Extensions: "jsonl ndjson json", Streams: true, Text: true, Open: jsonl.Open, Create: jsonl.Create},
	{Name: "geojson", Extensions: "geojson", Streams: true, ReadLayer: geojson.ReadLayer, Open: geojson.Open,
		Create: geojson.Collection.Create, CreateAt: geojson.Collection.CreateAt, WriteLayer: geojson.Collection.WriteLayer},
	{Name: "geojsonl", Extensions: "geojsonl geojsons geojsonseq ndgeojson", Streams: true, ReadLayer: geojson.ReadLayer, Open: geojson.Open,
		Create: geojson.Sequence.Create, CreateAt: geojson.Sequence.CreateAt, WriteLayer: geojson.Sequence.WriteLayer},
	{Name: "topojson", Extensions: "topojson", ReadLayer: topojson.ReadLayer, Layers: topojson.Layers},
	{Name: "json", Extensions: "json jsonl ndjson", ReadLayer: topojson.ReadJSON, Layers: topojson.JSONLayers},
	{Name: "shapefile", Extensions: "shp zip shz", ReadLayer: shapefile.ReadLayer, Layers: shapefile.Layers, Open: shapefile.Open},
	{Name: "geopackage", Extensions: "gpkg", ReadLayer: geopackage.ReadLayer, Layers: geopackage.Layers, Open: geopackage.Open},
	{Name: "flatgeobuf", Extensions: "fgb", Streams: true, ReadLayer: flatgeobuf.ReadLayer, Open: flatgeobuf.Open},
	{Name: "wkt", Extensions: "wkt ewkt", ReadLayer: wkt.ReadLayer},
	{Name: "tiled", Extensions: "tmx tmj", ReadLayer: tiled.ReadLayer, Layers: tiled.Layers},
	{Name: "svg", Extensions: "svg", ReadLayer: svg.ReadLayer, Layers: svg.Layers},
}
