package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/plot"
	"github.com/polyslab/polyslab/index"
)

type plotCommand struct {
	Polygons string   `arg:"" help:"A file of polygons: ${polygons}."`
	Points   []string `arg:"" optional:"" help:"Files or folders of points, or - for standard input: ${points}."`

	pictureFlags
	Output string  `group:"Output" short:"o" required:"" placeholder:"FILE.png" help:"The picture to write, or - for standard output."`
	Width  int     `group:"Output" default:"1200" placeholder:"PIXELS" help:"Its width. Default: 1200."`
	Shade  *string `group:"Output" enum:"count" placeholder:"count" help:"Colour each polygon by its number of points, in place of drawing them."`
	Extent *extent `group:"Output" placeholder:"X0,Y0,X1,Y1" help:"Two corners of what to show, in the polygons' coordinates. Default: the polygons and the points."`
}

func (plotCommand) Help() string {
	return `Points are blue inside and orange outside, and shown as a density when there are many.

Examples:

    polyslab plot countries.geojson cities.csv -o cities.png
    polyslab plot castle.tmx deaths.csv --y z --scale 16 --flip-y --offset 0,384 -o deaths.png
    polyslab plot zones.zip trips.parquet --shade count -o trips.png`
}

// Validate is called by kong.
func (c *plotCommand) Validate() error {
	switch extension := strings.ToLower(filepath.Ext(c.Output)); {
	case extension != "" && extension != ".png":
		return fmt.Errorf("--output: the picture is a PNG, so name it .png and not %s", extension)
	case c.Output == job.Stdout && isTerminal(os.Stdout):
		return errors.New("--output: a terminal cannot show a PNG; name a file")
	case c.Shade != nil && len(c.Points) == 0:
		return errors.New("--shade: there are no points to count; name them after the polygons")
	case c.Width < plot.MinWidth || c.Width > plot.MaxWidth:
		return fmt.Errorf("--width: %d is not from %d to %d", c.Width, plot.MinWidth, plot.MaxWidth)
	}
	return c.validate(c.Polygons, c.Points)
}

func (c *plotCommand) Run(ctx context.Context) error {
	return c.open(ctx, c.Polygons, c.Points, func(s subject) error {
		return job.WriteFile(ctx, c.Output, s.paths, func(w io.Writer) error {
			picture := plot.New(s.layer, plot.Options{Width: c.Width, Extent: (*index.Box)(c.Extent)})
			counts, err := s.each(ctx, func(x, y []float64, owners []int32) error {
				picture.Add(x, y, owners)
				return nil
			})
			if err != nil {
				return err
			}
			if c.Shade == nil {
				counts = nil
			}
			return plot.WritePNG(w, picture.Image(s.index(), counts))
		})
	})
}

type extent index.Box

func (e *extent) UnmarshalText(text []byte) error {
	var v [4]float64
	fields := strings.Split(string(text), ",")
	ok := len(fields) == len(v)
	for i := 0; ok && i < len(v); i++ {
		v[i], ok = finite(fields[i])
	}
	if *e = (extent{min(v[0], v[2]), min(v[1], v[3]), max(v[0], v[2]), max(v[1], v[3])}); !ok {
		return fmt.Errorf("%q is not four numbers with commas between, as in -10,35,30,60", text)
	}
	return nil
}

// pictureFlags are the flags of plot and view, which need no points.
type pictureFlags struct {
	inputFlags
	Quiet bool `short:"q" help:"Show no progress, notes or summary."`
}

// subject is what a picture is made of.
type subject struct {
	layer      *polyslab.Layer
	classifier *polyslab.Classifier
	options    polyslab.Options
	paths      []string // of every input
	job        *job.Job // nil if there are no points
}

// stacked reports whether points in one place can count toward several polygons.
func (s subject) stacked() bool {
	return s.options.Pick == index.All || len(s.options.Match)+len(s.options.Between) > 0
}

// index says which polygon to draw at each place. Of a stack it is the smallest, so that it hides least.
func (s subject) index() *index.Index {
	if s.stacked() {
		return index.New(s.layer.Polygons, index.Options{Boundary: s.options.Boundary, Fill: s.options.Fill, Pick: index.Smallest})
	}
	return s.classifier.Index()
}

// each passes the points to add, and returns how many each polygon has, or nil if there are no points.
func (s subject) each(ctx context.Context, add func(x, y []float64, owners []int32) error) ([]int64, error) {
	if s.job == nil {
		return nil, nil
	}
	counts := make([]int64, s.layer.Polygons.Len())
	return counts, s.job.Each(ctx, func(x, y []float64, owners, matches []int32) error {
		for _, polygon := range matches {
			counts[polygon]++
		}
		return add(x, y, owners)
	})
}

func (f pictureFlags) validate(polygons string, points []string) error {
	return fileFlags{Polygons: polygons, Points: points, inputFlags: f.inputFlags}.Validate()
}

// open reads the polygons and opens the points, if there are any, for use.
func (f pictureFlags) open(ctx context.Context, polygons string, points []string, use func(subject) error) error {
	spec := f.spec(polygons, points)
	if len(points) > 0 {
		return runJob(spec, f.Quiet, func(j *job.Job) error {
			return use(subject{j.Layer, j.Classifier, spec.Options, j.Inputs(), j})
		})
	}
	layer, err := spec.Polygons.ReadLayer()
	if err != nil {
		return err
	}
	classifier, layer, err := spec.Polygons.Index(layer, spec.Options, nil)
	if err != nil {
		return err
	}
	if !f.Quiet {
		showNotes(polygons, layer)
	}
	return use(subject{layer, classifier, spec.Options, spec.Polygons.Paths(), nil})
}
