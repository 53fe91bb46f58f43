package ingest

import (
	"github.com/polyslab/polyslab/ingest/csv"
	"github.com/polyslab/polyslab/ingest/geojson"
	"github.com/polyslab/polyslab/ingest/ipc"
	"github.com/polyslab/polyslab/ingest/jsonl"
	"github.com/polyslab/polyslab/ingest/svg"
	"github.com/polyslab/polyslab/ingest/tiled"
	"github.com/polyslab/polyslab/ingest/wkt"
)

// formats is the table of formats. Where two share an extension, the first that
// can play the role is taken.
var formats = []Format{
	{Name: "csv", Extensions: "csv txt", Streams: true, Text: true, ReadLayer: csv.ReadLayer, Open: csv.Open, Create: csv.Create},
	{Name: "tsv", Extensions: "tsv tab", Streams: true, Text: true, ReadLayer: csv.ReadLayerTSV, Open: csv.OpenTSV, Create: csv.CreateTSV},
	{Name: "arrow", Extensions: "arrow feather ipc", ReadLayer: ipc.ReadLayer, Open: ipc.Open, Create: ipc.Create},
	{Name: "arrows", Extensions: "arrows", Streams: true, ReadLayer: ipc.ReadLayer, Open: ipc.Open, Create: ipc.CreateStream},
	{Name: "jsonl", Extensions: "jsonl ndjson json", Streams: true, Text: true, Open: jsonl.Open, Create: jsonl.Create},
	{Name: "geojson", Extensions: "geojson json geojsonl geojsons geojsonseq ndgeojson jsonl ndjson", ReadLayer: geojson.ReadLayer, WriteLayer: geojson.WriteLayer},
	{Name: "wkt", Extensions: "wkt ewkt", ReadLayer: wkt.ReadLayer},
	{Name: "tiled", Extensions: "tmx tmj", ReadLayer: tiled.ReadLayer, Layers: tiled.Layers},
	{Name: "svg", Extensions: "svg", ReadLayer: svg.ReadLayer, Layers: svg.Layers},
}
