package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
)

type filterCommand struct {
	fileFlags
	Outside   bool `group:"Output" help:"Keep the rows outside instead of those inside."`
	FailIfAny bool `group:"Output" help:"Exit with 1 if any row is kept, or is null."`
	resultFlags
}

func (filterCommand) Help() string {
	return `Rows without coordinates are neither inside nor outside. They are left out, and counted in the summary.

Examples:

    polyslab filter countries.geojson cities.csv --where continent=Africa
    polyslab filter walkable.svg spawns.csv --outside --fail-if-any`
}

func (c *filterCommand) Run(ctx context.Context) error {
	var stats polyslab.Stats
	err := runJob(c.job(c.resultFlags), c.Quiet, func(j *job.Job) error {
		defer func() { stats = j.Classifier.Stats() }()
		return j.Filter(ctx, !c.Outside)
	})
	if !c.FailIfAny || err != nil && !closedPipe(err) {
		return err
	}
	kept, side := stats.Inside, "inside"
	if c.Outside {
		kept, side = outside(stats), "outside"
	}
	switch {
	case kept+stats.Null > 0:
		return fmt.Errorf("--fail-if-any: %s %s and %s null", plural(kept, "row"), side, humanize.Comma(stats.Null))
	case err != nil:
		return errors.New("--fail-if-any: the output was closed before every row was checked")
	}
	return nil
}
