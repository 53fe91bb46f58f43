package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/workload"
)

type benchCommand struct {
	Polygons string   `arg:"" help:"A file of polygons, or generated:NAME."`
	Files    []string `arg:"" name:"points" optional:"" help:"Files or folders of points. Default: generated points."`

	Points uint32       `group:"Benchmark" placeholder:"N" help:"How many points to generate, or the most to read. Default: 2,000,000 or all, but fewer for a classic method."`
	Dist   string       `group:"Benchmark" enum:"uniform,clustered,near,track,grid,vertex" default:"uniform" placeholder:"NAME" help:"How generated points lie: uniform, clustered, near (edges), track, grid (whole numbers) or vertex (all on one). Default: uniform."`
	Seed   uint64       `group:"Benchmark" default:"1" placeholder:"N" help:"The seed for generated points. Default: 1."`
	Method bench.Method `group:"Benchmark" enum:"auto,cells,slabs,crossing,angle-sum,convex" default:"auto" placeholder:"NAME" help:"What to time: auto, as classify would run; cells, at full size; slabs alone; or the classic crossing, angle-sum or convex. Default: auto."`
	ID     bool         `group:"Benchmark" help:"Time the owner column, not the boolean."`
	Runs   uint16       `group:"Benchmark" placeholder:"N" help:"How many times to read, to build and to query. Default: for about a second each."`
	Verify bool         `group:"Benchmark" help:"Check a sample against rational arithmetic on every edge."`
	Save   string       `group:"Benchmark" placeholder:"FILE" help:"Write the points, so that other tools can be timed on them."`
	JSON   bool         `group:"Benchmark" help:"Print one JSON object, not a table."`
	inputFlags
}

func (benchCommand) Help() string {
	return `Reading, building and querying are timed apart. The generated sets are ` + workload.Names() + `.

Examples:

    polyslab bench countries.geojson --dist near --workers 1 --verify
    polyslab bench zones.zip trips.parquet --json
    polyslab bench generated:level --method convex`
}

func (c *benchCommand) Run(ctx context.Context) error {
	const defaultPoints = 2_000_000
	spec := c.spec(c.Polygons, c.Files)
	var layer *polyslab.Layer
	polygonReads, err := bench.Repeat(c.reads(c.Polygons), func() (err error) {
		layer, err = benchLayer(&spec.Polygons)
		return err
	}, bench.Drop(&layer))
	if err != nil {
		return err
	}
	o := spec.Options
	timed := bench.Job{
		Polygons: layer.Polygons, Rules: index.Options{Boundary: o.Boundary, Fill: o.Fill, Pick: o.Pick},
		Method: c.Method, Workers: o.Workers, Owners: c.ID, Verify: c.Verify, Runs: int(c.Runs),
	}

	inputs, pointReads := spec.Polygons.Paths(), []time.Duration{0}
	if affordable := c.Method.Affordable(layer.Polygons); len(c.Files) == 0 {
		timed.X, timed.Y, err = workload.Points(layer.Polygons, c.Dist, cmp.Or(int(c.Points), min(defaultPoints, affordable)), c.Seed)
	} else {
		var points *job.Job
		spec.Polygons.Loaded = layer
		pointReads, err = bench.Repeat(c.reads(c.Files...), func() (err error) {
			defer points.Close()
			inputs = points.Inputs()
			timed.X, timed.Y, err = points.Load(ctx, cmp.Or(int(c.Points), affordable))
			return err
		}, bench.Drop(&timed.X), bench.Drop(&timed.Y), func() (err error) {
			points, err = job.Open(spec)
			return err
		})
	}
	if err == nil && c.Save != "" {
		err = job.Save(ctx, c.Save, inputs, bench.Batch(timed.X, timed.Y))
	}
	if err != nil {
		return err
	}

	report, err := bench.Run(ctx, timed)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Polygons, err)
	}
	report.ReadPolygonsMS, report.ReadPolygonsSpread = bench.Milliseconds(bench.Median(polygonReads)), bench.Spread(polygonReads)
	report.ReadPointsMS, report.ReadPointsSpread = bench.Milliseconds(bench.Median(pointReads)), bench.Spread(pointReads)
	if c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		_, err = fmt.Print(report)
	}
	if c.Verify && report.Verified.Wrong > 0 && c.Method.Exact() {
		return errors.New("an exact method gave wrong answers; please report this, with the input")
	}
	return err
}

// reads returns how many times to read some inputs: once, unless all are files or folders.
func (c *benchCommand) reads(paths ...string) int {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
			return 1
		}
	}
	return int(c.Runs)
}

// Validate is called by kong.
func (c *benchCommand) Validate() error {
	if c.Points > bench.MaxPoints {
		return fmt.Errorf("--points is over the limit of %d, as they are all held in memory", bench.MaxPoints)
	}
	return nil
}

func benchLayer(source *job.Polygons) (*polyslab.Layer, error) {
	name, generated := strings.CutPrefix(source.Path, "generated:")
	if !generated {
		return source.ReadLayer()
	}
	shape, err := workload.Named(name)
	if err != nil {
		return nil, err
	}
	return &polyslab.Layer{Polygons: shape.Polygons()}, nil
}
