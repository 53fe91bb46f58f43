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

	inputFlags
	resultFlags
}

func (c *serveCommand) Run(context.Context) error {
	// Ctrl-C reaches every process of the terminal, and is the client's to act on.
	signal.Ignore(os.Interrupt)
	signal.Reset(syscall.SIGTERM, syscall.SIGHUP)
	if n := int(c.Workers); n > 0 && n < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(n) // so that reading and the collector keep to a Spark task's cores too
	}
	spec := c.spec(c.Polygons, nil)
	c.resultFlags.apply(&spec.Options)
	spec.Polygons.Only(spec.Options.Attributes()...)
	config := serve.Config{Spec: spec, Read: spec.Polygons.ReadLayer, Message: message}
	if c.Snapshot {
		config.Read = func() (*polyslab.Layer, error) { return serve.ReadSnapshot(c.Polygons) }
	}
	return serve.Run(context.Background(), os.Stdin, os.Stdout, config)
}
