package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/polyslab/polyslab/cmd/polyslab/internal/view"
	"github.com/polyslab/polyslab/index"
)

type viewCommand struct {
	Polygons string   `arg:"" optional:"" help:"A file of polygons: ${polygons}. Default: none, and 200 random points."`
	Points   []string `arg:"" optional:"" help:"Files or folders of points, or - for standard input: ${points}."`

	pictureFlags
	Listen string `default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"Where to serve the page; :8080 opens it to the network. Default: a free port that only this machine can reach."`
}

func (viewCommand) Help() string {
	return `It prints the page's address and serves it until Ctrl-C.

Examples:

    polyslab view
    polyslab view castle.tmx deaths.csv --y z --scale 16 --flip-y --offset 0,384 --pick last`
}

// Validate is called by kong.
func (c *viewCommand) Validate() error {
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return fmt.Errorf("--listen: %q is not HOST:PORT, as in localhost:8080", c.Listen)
	}
	return c.validate(c.Polygons, c.Points)
}

func (c *viewCommand) Run(ctx context.Context) error {
	server, err := view.Listen(c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	scene, err := c.scene(ctx)
	if err != nil {
		return err
	}
	fmt.Println(strings.Join(server.URLs(), "\n"))
	if !server.Local() {
		fmt.Fprintln(os.Stderr, "anyone who can reach this port can see the polygons and the points")
	}
	if !c.Quiet {
		fmt.Fprintln(os.Stderr, "open that address in a browser; Ctrl-C stops")
	}
	return server.Serve(ctx, scene)
}

func (c *viewCommand) scene(ctx context.Context) (*view.Scene, error) {
	if c.Polygons == "" {
		return view.RandomScene(), nil
	}
	scene := &view.Scene{Title: filepath.Base(c.Polygons), Points: view.NewPoints()}
	return scene, c.open(ctx, c.Polygons, c.Points, func(s subject) (err error) {
		scene.Layer, scene.Index, scene.All, scene.NonZero = s.layer, s.index(), s.stacked(), s.options.Fill == index.NonZero
		scene.Counts, err = s.each(ctx, scene.Points.Add)
		return err
	})
}
