package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/inspect"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest"
)

type inspectCommand struct {
	File string `arg:"" help:"A file or folder of polygons, or else of points."`
	At   *pair  `placeholder:"X,Y" help:"Explain the answer for this point instead."`
	polygonFlags
	pointFlags
	placeFlags
	ruleFlags
}

func (inspectCommand) Help() string {
	return `Examples:

    polyslab inspect zones.gpkg
    polyslab inspect zones.zip --at -73.98,40.75 --points-crs EPSG:4326
    polyslab inspect trips.parquet`
}

func (c *inspectCommand) Run(ctx context.Context) error {
	source := c.source(c.File)
	if c.At != nil {
		layer, err := source.ReadLayer()
		if err != nil {
			return err
		}
		return show(inspect.Point(ctx, layer, options(c.placeFlags, c.ruleFlags), c.At.x, c.At.y))
	}
	if c.pointFlags != (pointFlags{badRowFlags: c.badRowFlags}) {
		return show(c.describePoints(ctx))
	}
	// The types of a large file's attributes are not worth the memory that their values take.
	const large = 1 << 26
	info, err := os.Stat(c.File)
	if err == nil && info.Size() > large {
		source.Only()
	}
	layers, _ := source.Layers() // what is wrong comes again when one is read
	layer, failure := source.ReadLayer()
	once := c.File == ingest.Stdin || err == nil && !info.Mode().IsRegular() && !info.IsDir()
	if (failure != nil || layer.Polygons.Vertices() == 0) && !once && len(layers) < 2 {
		facts, err := c.describePoints(ctx)
		if err == nil {
			return show(facts, nil)
		}
		if failure != nil && err.Error() != failure.Error() && ingest.CheckFormat(c.File, "", ingest.Points) == nil {
			fmt.Fprintln(os.Stderr, "polyslab: as points:", message(err))
		}
	}
	var facts []inspect.Fact
	if failure == nil {
		facts, failure = inspect.Layer(ctx, layer, options(c.ruleFlags))
	}
	if len(layers) > 0 {
		// They are worth showing even if one must be chosen before more can be said.
		facts = append(facts, inspect.Fact{Topic: "layers", Text: strings.Join(layers, ", ")})
	}
	return show(facts, failure)
}

func (c *inspectCommand) describePoints(ctx context.Context) ([]inspect.Fact, error) {
	spec := inputFlags{polygonFlags: c.polygonFlags, pointFlags: c.pointFlags, placeFlags: c.placeFlags, ruleFlags: c.ruleFlags}.spec("", []string{c.File})
	spec.Polygons.Loaded = &polyslab.Layer{Polygons: new(index.Polygons)}
	j, err := job.Open(spec)
	if err != nil {
		return nil, err
	}
	defer j.Close()
	return inspect.Points(ctx, j)
}

func show(facts []inspect.Fact, failure error) error {
	for _, fact := range facts {
		if _, err := fmt.Printf("%-12s%s\n", fact.Topic, printable(fact.Text)); err != nil {
			return err
		}
	}
	return failure
}
