//go:build integration

package ingest

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

func publicLevels(t *testing.T) string {
	if os.Getenv("POLYSLAB_DATA") == "" {
		t.Fatal("set POLYSLAB_DATA to the folder of shared data")
	}
	return filepath.Join(os.Getenv("POLYSLAB_DATA"), "data", "levels")
}

func TestPublicLevelsLoadOrAreRefusedForAReason(t *testing.T) {
	refusals := map[string]string{"example-city.tmj": `.tx": there is no file`, "flag-pk.svg": "clip-path may cut"}
	files := 0
	err := filepath.WalkDir(publicLevels(t), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".tmx", ".tmj", ".svg"}, filepath.Ext(path)) {
			return err
		}
		files++
		layer, err := ReadLayer(path, Options{})
		if reason, refused := refusals[entry.Name()]; refused {
			formattest.Refused(t, err, reason)
			return nil
		} else if err != nil {
			t.Error(err)
			return nil
		}
		if layer.Polygons.Edges() == 0 {
			t.Errorf("%s has no shapes", path)
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Errorf("read %d files: %v", files, err)
	}
}

func TestBothNotationsOfAMapAgree(t *testing.T) {
	for _, name := range []string{"dottiled/map-with-many-layers", "excalibur-spec/parser-spec/orthogonal-complex"} {
		var rows [2]string
		var vertices [2][]float64
		for i, extension := range []string{".tmx", ".tmj"} {
			layer, err := ReadLayer(filepath.Join(publicLevels(t), name+extension), Options{})
			if err != nil {
				t.Fatal(err)
			}
			rows[i], vertices[i] = formattest.Rows(layer)+strings.Join(layer.Notes, ""), numberedVertices(layer)
		}
		if rows[0] != rows[1] {
			t.Errorf("%s: the attributes differ:\n%s\n\n%s", name, rows[0], rows[1])
		}
		// Tiled writes six significant digits in XML, and more in JSON.
		if !slices.EqualFunc(vertices[0], vertices[1], func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
			t.Errorf("%s: the vertices differ:\n%v\n%v", name, vertices[0], vertices[1])
		}
	}
}

func numberedVertices(layer *polyslab.Layer) (all []float64) {
	for polygon := range layer.Polygons.Len() {
		for part := range layer.Polygons.Parts(polygon) {
			for x, y := range part.Rings() {
				all = slices.Concat(all, []float64{float64(polygon)}, x, y)
			}
		}
	}
	return all
}
