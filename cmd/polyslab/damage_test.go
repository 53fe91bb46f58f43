//go:build integration && linux

package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/polyslab/polyslab/ingest"
)

var damageTrials = flag.Int("damage", 24, "how many damaged copies of each file to try")

// sample is a good file, and how the command reads it.
type sample struct {
	path string
	role ingest.Role
	// beside, if set, is the extension of the file beside it that is damaged instead.
	beside string
	// Text that loses or gains a byte may be another good file, with fewer rows.
	cutIsGood, flipIsGood bool
}

// TestDamagedFiles truncates and flips bytes in a file of each format. Every run
// must give all the rows or an error that names the file, in 2 GB and 20 seconds.
func TestDamagedFiles(t *testing.T) {
	data := func(path string) string { return shared(t, "data/"+path) }
	folder := t.TempDir()
	written := func(name string) string {
		path := filepath.Join(folder, name)
		if out, err := exec.Command("polyslab", "classify", filepath.Join(root, "testdata/countries.geojson"), filepath.Join(root, "testdata/cities.csv"),
			"--prefix", "old_", "--keep", "name", "-o", path).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return path
	}
	const polygons, points = ingest.Polygons, ingest.Points
	samples := []sample{
		{path: written("a.csv"), role: points, cutIsGood: true, flipIsGood: true},
		{path: written("a.tsv"), role: points, cutIsGood: true, flipIsGood: true},
		{path: written("a.jsonl"), role: points, cutIsGood: true},
		{path: written("a.csv.gz"), role: points},
		{path: written("a.jsonl.zst"), role: points},
		{path: written("a.parquet"), role: points},
		{path: written("a.arrow"), role: points},
		{path: written("a.arrows"), role: points, cutIsGood: true}, // a stream's end mark is optional
		{path: data("writers/dk_v2.parquet"), role: points},
		{path: data("writers/pl_nested.parquet"), role: points},
		{path: data("writers/pa_zstd.arrow"), role: points},
		{path: data("writers/pl_default.arrow"), role: points},
		{path: data("formats/geoarrow/example_point_native.parquet"), role: points},
		{path: data("formats/geoarrow/example_point_wkb.arrows"), role: points, cutIsGood: true},
		{path: data("formats/geoarrow/natural-earth_cities.fgb"), role: points},
		{path: data("formats/shapefile/baltim.shp"), role: points},

		{path: "testdata/files/zones.geojson", role: polygons},
		{path: writeFile(t, filepath.Join(folder, "a.wkt"), "POLYGON ((0 0, 4 0, 4 4, 0 0))\nMULTIPOLYGON (((5 5, 9 5, 9 9, 5 5)))\n"), role: polygons, cutIsGood: true},
		{path: data("poly/brazil.geojson.gz"), role: polygons},
		{path: data("formats/topojson/polygon-q1e4.topojson"), role: polygons},
		{path: data("formats/shapefile/nc.shp"), role: polygons},
		{path: data("formats/shapefile/nc.shp"), role: polygons, beside: ".dbf"},
		{path: data("formats/shapefile/nc.shp"), role: polygons, beside: ".shx"},
		{path: data("formats/shapefile/nybb_16a.zip"), role: polygons},
		{path: data("formats/geopackage/nc.gpkg"), role: polygons},
		{path: data("formats/flatgeobuf/poly00.fgb"), role: polygons},
		{path: data("formats/geoarrow/example_multipolygon_native.parquet"), role: polygons},
		{path: data("formats/geoarrow/example_multipolygon_geo.parquet"), role: polygons},
		{path: data("formats/geoarrow/example_multipolygon.arrows"), role: polygons, cutIsGood: true},
		{path: data("levels/excalibur-spec/parser-spec/orthogonal-complex.tmx"), role: polygons, flipIsGood: true},
		{path: data("levels/excalibur-spec/parser-spec/orthogonal-complex.tmj"), role: polygons, flipIsGood: true},
		{path: data("levels/svg/flag-tr.svg"), role: polygons, flipIsGood: true},
	}
	for _, v := range samples {
		t.Run(string(v.role)+"/"+filepath.Base(v.path)+v.beside, func(t *testing.T) {
			t.Parallel()
			v.damage(t)
		})
	}
}

func (v sample) damage(t *testing.T) {
	folder := t.TempDir()
	stem, _, _ := strings.Cut(filepath.Base(v.path), ".")
	family, _ := filepath.Glob(filepath.Join(filepath.Dir(v.path), stem+".*"))
	for _, path := range family {
		writeFile(t, filepath.Join(folder, filepath.Base(path)), readFile(t, path))
	}
	v.path = filepath.Join(folder, filepath.Base(v.path))
	target := v.path
	if v.beside != "" {
		target = filepath.Join(folder, stem+v.beside)
	}
	want, err := v.rows(t.Context(), false)
	if err != nil || want < 1 {
		t.Fatalf("the good file gives %d rows: %v", want, err)
	}

	good := readFile(t, target)
	random := rand.New(rand.NewPCG(9, uint64(len(good))))
	for trial := range *damageTrials {
		// Headers and footers are damaged as often as all that lies between them.
		ends := min(len(good), 1024)
		at := []int{random.IntN(ends), len(good) - 1 - random.IntN(ends), random.IntN(len(good)), random.IntN(len(good))}[random.IntN(4)]
		bad, what, mayShrink := []byte(good[:at]), fmt.Sprintf("cut at %d", at), v.cutIsGood
		if trial%3 != 0 {
			mask := []byte{0xff, 1 << random.IntN(8)}[trial%2]
			bad, what, mayShrink = []byte(good), fmt.Sprintf("byte %d flipped by %#x", at, mask), v.flipIsGood
			bad[at] ^= mask
		}
		writeFile(t, target, string(bad))
		switch got, err := v.rows(t.Context(), random.IntN(2) == 0); {
		case err != nil:
			t.Errorf("%s: %v", what, err)
		case got >= 0 && got < want && !mayShrink:
			t.Errorf("%s: success with %d of %d rows", what, got, want)
		}
	}
}

// rows runs the command, and returns how many points or polygons it found, or
// -1 for a proper refusal. Points are copied in their own format, or converted.
func (v sample) rows(ctx context.Context, convert bool) (rows int, err error) {
	args, report := []string{"inspect", v.path}, "features %d"
	if v.role == ingest.Points {
		args, report = []string{"classify", "testdata/files/zones.geojson", v.path, "--points-crs", "same", "-o", os.DevNull}, "%d row"
		if convert {
			args = append(args, "--to", "jsonl")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", append([]string{"-c", `ulimit -d 2000000 && exec polyslab "$@"`, "sh"}, args...)...)
	out, _ := command.CombinedOutput()
	stem, _, _ := strings.Cut(v.path[len(filepath.Dir(v.path)):], ".")
	switch code := command.ProcessState.ExitCode(); {
	case code == 1 && bytes.Contains(out, []byte(stem+".")):
		return -1, nil
	case code == 0:
		if _, err := fmt.Sscanf(strings.ReplaceAll(string(out), ",", ""), report, &rows); err == nil {
			return rows, nil
		}
	}
	return 0, fmt.Errorf("%v: %v: %.600s", args, command.ProcessState, out)
}
