// Command peers times polyslab interleaved with GEOS,
// compares its answers with GEOS's point by point, and prints a Markdown table.
//
//	go run . [flags] FOLDER
//
// FOLDER holds polygon files in any format that polyslab reads. It needs cgo and
// GEOS 3.12 or later, which is why it is a module of its own.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/workload"
)

var (
	which  = flag.String("table", "jobs", "the table to make: jobs, batches, warm, details or hard")
	only   = flag.String("sets", "", "the sets to use, in order, separated by commas; all by default")
	rounds = flag.Int("rounds", 5, "how many times each contender takes its turn")
	scale  = flag.Float64("scale", 1, "a factor on the numbers of points and the generated sets' sizes")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	makers := map[string]func(folder string) table{
		"jobs":    func(folder string) table { return jobs(chosen(folder), 0) },
		"batches": func(folder string) table { return jobs(chosen(folder), 8192) },
		"warm":    func(folder string) table { return warm(chosen(folder)) },
		"details": func(folder string) table { return details(chosen(folder)) },
		"hard":    func(string) table { return hardSets(shapes(true)) },
	}
	if makers[*which] == nil {
		log.Fatalf("no table is called %q", *which)
	}
	log.Printf("%s, %d cores, %s, GEOS %s", bench.CPU(), runtime.GOMAXPROCS(0), runtime.Version(), geosVersion())
	fmt.Println(makers[*which](flag.Arg(0)))
}

// set is some polygons, loaded when their turn comes.
type set struct {
	name string
	load func() *index.Polygons
}

func files(folder string) (sets []set) {
	for _, entry := range must(os.ReadDir(folder)) {
		if ingest.CheckFormat(entry.Name(), "", ingest.Polygons) != nil {
			continue // a file beside a Shapefile, or a note
		}
		name, _, _ := strings.Cut(entry.Name(), ".")
		sets = append(sets, set{name, func() *index.Polygons {
			return must(ingest.ReadLayer(filepath.Join(folder, entry.Name()), ingest.Options{})).Polygons
		}})
	}
	return sets
}

// chosen applies the flag -sets, which may also name generated sets.
func chosen(folder string) (kept []set) {
	if *only == "" {
		return files(folder)
	}
	for name := range strings.SplitSeq(*only, ",") {
		kept = append(kept, named(slices.Concat(files(folder), shapes(false), shapes(true)), name))
	}
	return kept
}

func named(sets []set, name string) set {
	i := slices.IndexFunc(sets, func(s set) bool { return s.name == name })
	if i < 0 {
		log.Fatalf("no set is called %q", name)
	}
	return sets[i]
}

func shapes(hard bool) (sets []set) {
	for _, shape := range workload.Shapes {
		if shape.Hard == hard {
			shape.Size = scaled(shape.Size)
			sets = append(sets, set{shape.Name, shape.Polygons})
		}
	}
	return sets
}

func scaled(n int) int { return max(int(float64(n)**scale), min(n, 16)) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
