package formattest

import (
	"bytes"
	"embed"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

//go:embed testdata/*.zip testdata/*.fgb testdata/*.gpkg
var samples embed.FS

// Sample returns one of the files that testdata/write.py writes.
func Sample(t testing.TB, name string) []byte {
	data, err := samples.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Shape shows a polygon as [part][part], a part as (ring)(ring), and a ring with its closing vertex.
// Its marks follow, each as <x y ...>.
func Shape(polygons *index.Polygons, polygon int) string {
	var parts strings.Builder
	for part := range polygons.Parts(polygon) {
		parts.WriteString("[")
		for x, y := range part.Rings() {
			vertices := make([]string, len(x))
			for i := range x {
				vertices[i] = fmt.Sprint(x[i], y[i])
			}
			fmt.Fprintf(&parts, "(%s)", strings.Join(vertices, ","))
		}
		parts.WriteString("]")
	}
	for mark := range polygons.Marks() {
		if mark.Polygon == polygon {
			fmt.Fprintf(&parts, "<%s>", strings.Trim(fmt.Sprint(mark.XY), "[]"))
		}
	}
	return parts.String()
}

// Layer shows what read gives: a line for each feature with its Shape and its attributes, or the error.
func Layer(read format.LayerReader, in format.Input, o format.Options) string {
	layer, err := read(in, o)
	if err != nil {
		return "error: " + err.Error()
	}
	lines := make([]string, layer.Polygons.Len())
	if layer.Attributes != nil {
		lines = rows(arrow18.FromV15(layer.Attributes))
	}
	if len(lines) != layer.Polygons.Len() {
		panic("the attributes and the polygons differ in number")
	}
	for i := range lines {
		lines[i] = Shape(layer.Polygons, i) + lines[i]
	}
	return strings.Join(append(lines, layer.Notes...), "\n")
}

// Points shows what open gives: a line for each row, or the error.
func Points(open format.SourceOpener, in format.Input, o format.Options) string {
	source, err := open(in, o)
	if err != nil {
		return "error: " + err.Error()
	}
	defer source.Close()
	var lines []string
	err = Each(source, format.Everything(source.Schema()), func(_ format.Block, batch arrow.RecordBatch) error {
		lines = append(lines, rows(batch)...)
		return nil
	})
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(lines, "\n")
}

func rows(batch arrow.RecordBatch) []string {
	if err := array.ValidateRecord(batch); err != nil {
		panic(err)
	}
	members, lines := text.Members(batch.Schema().Fields(), batch.Column), make([]string, batch.NumRows())
	for i := range lines {
		lines[i] = "{" + string(members(nil, i)) + "}"
	}
	return lines
}

// Check fails unless got is want or, if want starts with "error: ", is an error that contains the rest.
func Check(t testing.TB, name, got, want string) {
	t.Helper()
	if part, ok := strings.CutPrefix(want, "error: "); ok && Failed(got) && strings.Contains(got, part) {
		return
	}
	if got != want {
		t.Errorf("%s:\ngot\n%.2000s\nwant\n%.2000s", name, got, want)
	}
}

// Failed reports whether Layer or Points showed an error.
func Failed(shown string) bool { return strings.HasPrefix(shown, "error: ") }

// CheckDamage cuts data short at every step'th length, which must be an error,
// and changes the byte there, which must give an error or as many rows as before.
func CheckDamage(t testing.TB, data []byte, step int, show func([]byte) string) {
	t.Helper()
	lines := func(shown string) int { return strings.Count(shown, "}\n") + strings.Count(shown+"$", "}$") }
	want := lines(show(data))
	for i := 0; i < len(data); i += step {
		if got := show(data[:i:i]); !Failed(got) {
			t.Fatalf("cut to %d bytes, it gave %s", i, got)
		}
		changed := bytes.Clone(data)
		changed[i] ^= 0x81
		if got := show(changed); !Failed(got) && 0 < lines(got) && lines(got) < want {
			t.Fatalf("with byte %d changed, it gave only %s", i, got)
		}
	}
}
