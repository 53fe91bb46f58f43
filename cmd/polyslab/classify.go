package main

import (
	"context"

	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
)

type classifyCommand struct {
	fileFlags
	resultFlags
	ResultsOnly bool `group:"Output" help:"Write only the added columns."`
}

func (classifyCommand) Help() string {
	return `Every row comes out, in order, with the boolean column "inside" added. It is null for a point without coordinates.

Examples:

    polyslab classify countries.geojson cities.csv --keep name
    polyslab classify zones.zip trips.parquet --x pickup_lon --y pickup_lat --id -o out.parquet
    cat log.jsonl | polyslab classify level.tmx - --from jsonl --x pos.x --y pos.z --pick last --keep name`
}

// Validate is called by kong.
func (c *classifyCommand) Validate() error { return c.validateResults(c.resultFlags) }

func (c *classifyCommand) Run(ctx context.Context) error {
	return runJob(c.job(c.resultFlags), c.Quiet, func(j *job.Job) error { return j.Classify(ctx, c.ResultsOnly) })
}
