package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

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
With --nearest, a row within reach counts as inside.

Examples:

    polyslab filter countries.geojson cities.csv --where continent=Africa
    polyslab filter walkable.svg spawns.csv --outside --fail-if-any`
}

// Validate is called by kong.
func (c *filterCommand) Validate() error { return c.validateResults(c.resultFlags) }

func (c *filterCommand) Run(ctx context.Context) error {
	var kept, null int64
	err := runJob(c.job(c.resultFlags), c.Quiet, func(j *job.Job) error {
		defer func() { kept, null = j.Kept(), j.Classifier.Stats().Null }()
		return j.Filter(ctx, !c.Outside)
	})
	if !c.FailIfAny || err != nil && !closedPipe(err) {
		return err
	}
	side := "inside"
	if c.Outside {
		side = "outside"
	}
	switch {
	case kept+null > 0:
		return fmt.Errorf("--fail-if-any: %s %s and %s null", plural(kept, "row"), side, humanize.Comma(null))
	case err != nil:
		return errors.New("--fail-if-any: the output was closed before every row was checked")
	}
	return nil
}
