package main

import (
	"context"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
)

type countCommand struct {
	fileFlags
	Sum       []string `group:"Output" placeholder:"COLUMN" help:"Add up these columns of the points."`
	Mean      []string `group:"Output" placeholder:"COLUMN" help:"Average these."`
	Min       []string `group:"Output" placeholder:"COLUMN" help:"Give the least value of these."`
	Max       []string `group:"Output" placeholder:"COLUMN" help:"Give the greatest value of these."`
	By        []string `group:"Output" placeholder:"COLUMN" help:"Give each polygon a row for each value of these columns of the points. Add :hour, :day or :month to group a time."`
	SkipEmpty bool     `group:"Output" help:"Leave out the rows whose count is 0."`
	Shapes    bool     `group:"Output" help:"Add each polygon's shape, as GeoParquet or GeoArrow."`
	ownerFlags
}

func (countCommand) Help() string {
	return `Every polygon gets a row, and a last row with a null polygon counts the unmatched points. GeoJSON output has the shapes too.

Examples:

    polyslab count countries.geojson cities.csv --keep name
    polyslab count zones.zip trips.parquet --mean fare --by pickup_at:hour -o fares.csv
    polyslab count zones.zip trips.parquet --keep zone --shapes -o map.parquet`
}

func (c *countCommand) Run(ctx context.Context) error {
	return runJob(c.job(c.ownerFlags), c.Quiet, func(j *job.Job) error {
		return j.Count(ctx, polyslab.CountOptions{Sum: c.Sum, Mean: c.Mean, Min: c.Min, Max: c.Max, By: c.By, SkipEmpty: c.SkipEmpty}, c.Shapes)
	})
}
