package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTraps(t *testing.T) { checkCases(t, filepath.Join(root, "testdata", "traps.jsonl"), "") }

// checkCases runs the command once for each polygon in a file of cases.
func checkCases(t *testing.T, path, kernel string) {
	type point struct {
		WKT, Want string
		X, Y      json.Number // as written, so that the command does the parsing
	}
	byPolygon := map[string][]point{}
	for line := range strings.Lines(readFile(t, path)) {
		var p point
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			t.Fatal(err)
		}
		byPolygon[p.WKT] = append(byPolygon[p.WKT], p)
	}
	if len(byPolygon) == 0 {
		t.Fatalf("%s has no cases", path)
	}
	folder := t.TempDir()
	for polygon, points := range byPolygon {
		text := "x,y\n"
		for _, p := range points {
			text += fmt.Sprintf("%s,%s\n", p.X, p.Y)
		}
		rows := table(t, kernel, "classify", "--location", "--results-only",
			writeFile(t, filepath.Join(folder, "polygon.wkt"), polygon), writeFile(t, filepath.Join(folder, "points.csv"), text))
		if len(rows) != len(points) {
			t.Fatalf("%s: %d rows for %d points", polygon, len(rows), len(points))
		}
		for i, p := range points {
			if want := []string{strconv.FormatBool(p.Want != "exterior"), p.Want}; !slices.Equal(rows[i], want) {
				t.Errorf("(%s, %s) in %s gives %v, want %v", p.X, p.Y, polygon, rows[i], want)
			}
		}
	}
}
