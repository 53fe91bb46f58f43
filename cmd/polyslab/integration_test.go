//go:build integration

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/kernel"
)

// shared returns a path in the folder of public test data.
func shared(t *testing.T, path string) string {
	folder := os.Getenv("POLYSLAB_DATA")
	if folder == "" {
		t.Fatal("set POLYSLAB_DATA to the folder of test data")
	}
	return filepath.Join(folder, path)
}

func TestSuitesUnderEachKernel(t *testing.T) {
	for _, name := range kernel.Available() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkCases(t, shared(t, "cases/suites.jsonl"), name)
			checkCases(t, shared(t, "cases/traps.jsonl"), name)
		})
	}
}

// TestTotalsUnderEachKernel compares with the totals that GEOS gives on real data.
func TestTotalsUnderEachKernel(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(readFile(t, shared(t, "data/expected.tsv"))), "\n")
	if want := "polygons\tpoints\trows\tinside\tinside_boundary_excluded\tsum_of_first_polygon\tpairs"; lines[0] != want || len(lines) != 1+9 {
		t.Fatalf("expected.tsv has %d lines under %q", len(lines), lines[0])
	}
	for _, name := range kernel.Available() {
		for _, line := range lines[1:] {
			fields := strings.Split(line, "\t")
			t.Run(name+"/"+fields[0]+"/"+fields[1], func(t *testing.T) {
				t.Parallel()
				polygons, points := shared(t, "data/poly/"+fields[0]+".geojson.gz"), shared(t, "data/points/"+fields[1]+".parquet")
				classify := func(flags ...string) [][]string {
					return table(t, name, append([]string{"classify", polygons, points, "--results-only"}, flags...)...)
				}
				isTrue := func(row []string) int { return strings.Count(row[0], "true") }
				owners := classify("--id")
				got := []int{
					len(owners),
					total(owners, isTrue),
					total(classify("--boundary", "exclude"), isTrue),
					total(owners, func(row []string) int { return number(row[1]) }),
					total(classify("--id", "--pick", "all"), func(row []string) int {
						return len(strings.FieldsFunc(row[1], func(r rune) bool { return r < '0' || r > '9' }))
					}),
				}
				var want []int
				for _, field := range fields[2:] {
					want = append(want, number(field))
				}
				if !slices.Equal(got, want) {
					t.Errorf("totals are %v, want %v", got, want)
				}
			})
		}
	}
}

func total(rows [][]string, value func([]string) int) (sum int) {
	for _, row := range rows {
		sum += value(row)
	}
	return sum
}

// number is 0 for an empty cell.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
