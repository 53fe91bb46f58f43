package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/serve"
)

// serveCommand is run by the Python package, whose options are its flags.
type serveCommand struct {
	Polygons string `arg:"" help:"A file of polygons."`
	Snapshot bool   `hidden:"" help:"The file holds polygons that another process has already read."`

	polygonFlags
	badRowFlags
	placeFlags
	ruleFlags
	resultFlags
}

func (c *serveCommand) Run(context.Context) error {
	// Ctrl-C reaches every process of the terminal, and is the client's to act on.
	signal.Ignore(os.Interrupt)
	signal.Reset(syscall.SIGTERM, syscall.SIGHUP)
	if n := int(c.Workers); n > 0 && n < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(n) // so that reading and the collector keep to a Spark task's cores too
	}
	return serve.Run(context.Background(), os.Stdin, os.Stdout, serve.Config{Load: c.load, Message: message})
}

func (c *serveCommand) load() (layer *polyslab.Layer, classifier *polyslab.Classifier, err error) {
	if c.Snapshot {
		layer, err = serve.ReadSnapshot(c.Polygons)
	} else {
		layer, err = c.source(c.Polygons).ReadLayer()
	}
	if err != nil {
		return nil, nil, err
	}
	classifier, err = polyslab.New(layer, options(c.badRowFlags, c.placeFlags, c.ruleFlags, c.resultFlags))
	return layer, classifier, err
}
