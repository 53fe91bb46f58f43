package main

import (
	"cmp"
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
	switch source := c.source(c.File); {
	case c.At != nil:
		return c.explain(ctx, source)
	case c.pointFlags != (pointFlags{badRowFlags: c.badRowFlags}): // a flag that only points have
		return show(c.describePoints(ctx))
	default:
		return c.describe(ctx, source)
	}
}

func (c *inspectCommand) explain(ctx context.Context, source *job.Polygons) error {
	layer, err := source.ReadLayer()
	if err != nil {
		return err
	}
	o := options(c.placeFlags, c.ruleFlags)
	classifier, layer, err := source.Index(layer, o, nil)
	if err != nil {
		return err
	}
	err = show(inspect.Point(ctx, classifier, layer, o.Pick, c.At.x, c.At.y))
	showRunNotes(classifier.Notes())
	return err
}

// describe takes the file for polygons and, if it has none, for points.
func (c *inspectCommand) describe(ctx context.Context, source *job.Polygons) error {
	// The types of a large file's attributes are not worth the memory that their values take.
	const large = 1 << 26
	if info, err := os.Stat(c.File); err == nil && info.Size() > large {
		source.Only()
	}
	layers, _ := source.Layers() // what is wrong comes again when one is read
	layer, failure := source.ReadLayer()
	var classifier *polyslab.Classifier
	if failure == nil {
		read := layer
		if classifier, layer, failure = source.Index(read, options(c.ruleFlags), nil); failure != nil {
			classifier, layer = nil, read
		}
	}
	mayBePoints := failure != nil && c.Radius == "" && (layer == nil && len(layers) < 2 || layer != nil && layer.Polygons.Vertices() == 0)
	if mayBePoints && !source.IsStream() {
		facts, err := c.describePoints(ctx)
		if err == nil {
			return show(facts, nil)
		}
		if err.Error() != failure.Error() && ingest.CheckFormat(c.File, "", ingest.Points) == nil {
			fmt.Fprintln(os.Stderr, "polyslab: as points:", message(err))
		}
	}
	var facts []inspect.Fact
	if layer != nil {
		var err error
		if facts, err = inspect.Layer(ctx, classifier, layer); err != nil {
			return err
		}
	}
	if len(layers) > 0 {
		// They are worth showing even if one must be chosen before more can be said.
		facts = append(facts, inspect.Fact{Topic: "layers", Text: strings.Join(layers, ", ")})
	}
	return show(facts, failure)
}

func (c *inspectCommand) describePoints(ctx context.Context) ([]inspect.Fact, error) {
	spec := inputFlags{polygonFlags: c.polygonFlags, pointFlags: c.pointFlags, placeFlags: c.placeFlags, ruleFlags: c.ruleFlags}.spec("", []string{c.File})
	spec.Read.Layer = cmp.Or(c.PointsLayer, c.Layer)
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
