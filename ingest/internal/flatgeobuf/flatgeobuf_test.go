package flatgeobuf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

func asLayer(data []byte) string {
	return formattest.Layer(ReadLayer, formattest.Stream(data), format.Options{})
}
func asPoints(data []byte) string {
	return formattest.Points(Open, formattest.Stream(data), format.Options{})
}

func TestSamples(t *testing.T) {
	formattest.Check(t, "areas", asLayer(formattest.Sample(t, "areas.fgb")),
		`[(0 0,8 0,8 8,0 8,0 0)(2 2,2 6,6 6,6 2,2 2)]{"name":"Zoë","big":1152921504606846977,"share":0.25,"open":true,"seen":"2024-02-29T13:30:00.000000Z"}
{"name":null,"big":null,"share":null,"open":null,"seen":null}
[(3 3,5 3,5 5,3 3)][(10 0,12 0,12 2,10 0)]{"name":"東京","big":-3,"share":-1.5,"open":false,"seen":null}`)
	formattest.Check(t, "spots", asPoints(formattest.Sample(t, "spots.fgb")),
		`{"name":"Zoë","big":1152921504606846977,"share":0.25,"open":true,"seen":"2024-02-29T13:30:00.000000Z","geometry":"POINT Z (1 1.5 7)"}
{"name":null,"big":null,"share":null,"open":null,"seen":null,"geometry":null}
{"name":"東京","big":-3,"share":-1.5,"open":false,"seen":null,"geometry":"POINT Z (-4 3.25 8)"}`)

	if layer, err := ReadLayer(formattest.Stream(formattest.Sample(t, "areas.fgb")), format.Options{}); err != nil || layer.CRS != "EPSG:2263" {
		t.Errorf("got %v, %v; want EPSG:2263", layer, err)
	}
}

func TestIndexOfSeveralLevelsIsPassed(t *testing.T) {
	if got := asPoints(formattest.Sample(t, "indexed.fgb")); strings.Count(got, "POINT") != 17 || !strings.Contains(got, "POINT (16 0)") {
		t.Errorf("got %s, want 17 points", got)
	}
}

func TestStreamMayArriveAByteAtATime(t *testing.T) {
	data := formattest.Sample(t, "indexed.fgb")
	slow := format.Input{Reader: iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(data)))}
	formattest.Check(t, "slow", formattest.Points(Open, slow, format.Options{}), asPoints(data))
}

func TestFeaturesBeyondOneRun(t *testing.T) {
	const copies = 1000
	data := formattest.Sample(t, "areas.fgb")
	header := &buffer{data: data[12:][:binary.LittleEndian.Uint32(data[8:])]}
	want := strings.Repeat("\n"+asLayer(data), copies)[1:]
	binary.LittleEndian.PutUint64(header.data[header.root().find(headerCount):], 3*copies)
	start := 12 + len(header.data)
	formattest.Check(t, "copies", asLayer(append(data[:start:start], bytes.Repeat(data[start:], copies)...)), want)
}

func TestPointsAreMarks(t *testing.T) {
	if got := asLayer(formattest.Sample(t, "spots.fgb")); !strings.HasPrefix(got, "<1 1.5>{") || strings.Count(got, "<") != 2 {
		t.Errorf("got %s, want two marks", got)
	}
}

func TestLateTimeWithoutAZone(t *testing.T) {
	const copies = 2000
	data := formattest.Sample(t, "spots.fgb")
	header := &buffer{data: data[12:][:binary.LittleEndian.Uint32(data[8:])]}
	binary.LittleEndian.PutUint64(header.data[header.root().find(headerCount):], 3*copies)
	start := 12 + len(header.data)
	data = append(data[:start:start], bytes.Repeat(data[start:], copies)...)
	// The last time loses its Z, which is left over as padding.
	const local = "2024-02-29T13:30:00"
	data[bytes.LastIndex(data, []byte(local))-4]--

	got := formattest.Points(Open, formattest.File(t, formattest.Save(t, "a.fgb", data)), format.Options{})
	if !strings.Contains(got, `"seen":"`+local+`"`) {
		t.Errorf("got %.300s, want %s as it was written", got, local)
	}
	formattest.Check(t, "stream", asPoints(data), "error: only some of its times have a zone")
}

func TestBlocksKeepToMaxRows(t *testing.T) {
	source, err := Open(formattest.Stream(formattest.Sample(t, "indexed.fgb")), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	request, got := format.Everything(source.Schema()), ""
	request.MaxRows = 7
	err = formattest.Each(source, request, func(block format.Block, batch arrow.RecordBatch) error {
		got += fmt.Sprintf("%d from %s, ", batch.NumRows(), block.Place(0))
		return nil
	})
	formattest.Check(t, "blocks", fmt.Sprint(got, err), "7 from feature 0, 7 from feature 7, 3 from feature 14, <nil>")
}

func TestDamage(t *testing.T) {
	formattest.CheckDamage(t, formattest.Sample(t, "areas.fgb"), 2, asLayer)
	formattest.CheckDamage(t, formattest.Sample(t, "spots.fgb"), 7, asPoints)
}

func FuzzFlatGeobuf(f *testing.F) {
	for _, name := range []string{"areas.fgb", "spots.fgb", "indexed.fgb"} {
		f.Add(formattest.Sample(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if layer, table := asLayer(data), asPoints(data); !formattest.Failed(layer) && formattest.Failed(table) {
			t.Errorf("it is a sound layer but not a sound table: %s", table)
		}
	})
}
