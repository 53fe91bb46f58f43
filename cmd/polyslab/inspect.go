package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/polyslab/polyslab/cmd/polyslab/internal/inspect"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
)

type inspectCommand struct {
	Polygons string `arg:"" help:"A file of polygons: ${polygons}."`
	At       *pair  `placeholder:"X,Y" help:"Explain the answer for this point instead."`
	polygonFlags
	placeFlags
	ruleFlags
}

func (inspectCommand) Help() string {
	return `Examples:

    polyslab inspect zones.gpkg
    polyslab inspect zones.zip --at -73.98,40.75 --points-crs EPSG:4326`
}

func (c *inspectCommand) Run(ctx context.Context) error {
	source := c.source(c.Polygons)
	if c.At != nil {
		layer, err := source.ReadLayer()
		if err != nil {
			return err
		}
		return show(inspect.Point(ctx, layer, options(c.placeFlags, c.ruleFlags), c.At.x, c.At.y))
	}
	layers, err := source.Layers()
	if err != nil {
		return err
	}
	facts, err := c.describe(ctx, source)
	if len(layers) > 0 {
		// They are worth showing even if one must be chosen before more can be said.
		facts = append(facts, inspect.Fact{Topic: "layers", Text: strings.Join(layers, ", ")})
	}
	return show(facts, err)
}

func (c *inspectCommand) describe(ctx context.Context, source *job.Polygons) ([]inspect.Fact, error) {
	layer, err := source.ReadLayer()
	if err != nil {
		return nil, err
	}
	return inspect.Layer(ctx, layer, options(c.ruleFlags))
}

func show(facts []inspect.Fact, failure error) error {
	for _, fact := range facts {
		if _, err := fmt.Printf("%-12s%s\n", fact.Topic, printable(fact.Text)); err != nil {
			return err
		}
	}
	return failure
}
