// Package serve answers requests to classify points on a pair of pipes, so that
// a program in another language can build an index once and use it many times.
// The Python package is its client, and the protocol is private to the two.
//
// A request is a line of JSON followed, for most operations, by one Arrow IPC
// stream. A reply is two little-endian 64-bit lengths, a JSON header and a
// body. The first request has the polygons read, so a client may write their
// file while the process starts. Nothing is written until the whole request has
// been read, so a client needs no second thread to avoid deadlock, and a request
// that fails leaves the pipes in step.
//
// It may import polyslab, index, ingest, job, the packages of internal and Arrow.
package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
)

// Config is what a session needs from the command.
type Config struct {
	// Spec has the options, and says how to read any file of points.
	Spec job.Spec
	// Read reads the polygons.
	Read func() (*polyslab.Layer, error)
	// Message words an error for the user.
	Message func(error) string
}

type request struct {
	// Op is "load" at first, and then one of:
	//   - "find": a stream of no batches gets Paths, and perhaps Convert
	//   - "describe": a stream of no batches gets the result columns' schema
	//   - "classify": a stream of points gets a stream of the result columns; if
	//     they are exploded, a last column has each one's row in the request
	//   - "contains": the same, with the boolean column alone
	//   - "count": a stream of points gets nothing, or if it is the last, the counts
	//   - "file": there is no stream; Points is classified or counted into Output
	//   - "snapshot": there is no stream, and the reply is what ReadSnapshot reads
	Op             string
	X, Y, Geometry string
	Count          *counting
	Points, Output string  // paths
	Expect         int64   // how many points are thought to be coming, these included
	Run            int64   // joins the requests that carry one input
	Converted      bool    // the client has done what find's Convert asked
	Resumes        bool    // the run is of no use without its earlier requests
	Last           bool    // ends the run, and has it checked as a whole
	Forget         []int64 // runs that were abandoned
}

type counting struct {
	polyslab.CountOptions
	Shapes bool
}

type header struct {
	Error   string      `json:"error,omitempty"`
	Notes   []string    `json:"notes,omitempty"` // about the polygons, or a run that has ended
	Paths   [][]int     `json:"paths,omitempty"` // of the columns that are read, in the schema
	Convert *conversion `json:"convert,omitempty"`
}

// errOutOfStep marks a request whose end cannot be found, which ends the session.
var errOutOfStep = errors.New("unreadable request")

type session struct {
	Config
	layer      *polyslab.Layer // as it was read
	classifier *polyslab.Classifier
	converted  *polyslab.Classifier // for converted points; nil until it is needed
	given      *conversion          // what all points need, given their system as an option
	runs       map[int64]*run
	in         *bufio.Reader
	out        *bufio.Writer
	body       bytes.Buffer // of the reply being made
	buffers    recycler
}

// Run answers requests until in ends, as it does when the client dies.
func Run(ctx context.Context, in io.Reader, out io.Writer, config Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Reads and writes larger than these buffers go around them.
	const small = 32 << 10
	s := &session{Config: config, runs: map[int64]*run{}, in: bufio.NewReaderSize(in, small), out: bufio.NewWriterSize(out, small)}
	first, err := s.next()
	if err == io.EOF {
		return nil
	} else if err != nil {
		return err
	} else if first.Op != "load" {
		return unknown(first)
	}

	// Loading can take long, and must not keep the process alive after its client.
	loaded, asked := make(chan error, 1), make(chan error, 1)
	go func() { loaded <- s.load(ctx, first) }()
	go func() {
		_, err := s.in.Peek(1)
		asked <- err
	}()
	for range 2 {
		var err error
		select {
		case err = <-loaded:
		case err = <-asked:
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return s.serve(ctx)
}

func (s *session) load(ctx context.Context, r request) (err error) {
	if s.layer, err = s.Read(); err != nil {
		return err
	}
	var indexed *polyslab.Layer
	s.classifier, indexed, err = s.Spec.Polygons.Index(s.layer, s.Spec.Options, nil)
	if s.given = s.conversion(err, s.Spec.Options.PointsCRS); s.given != nil {
		indexed, err = s.indexConverted()
		s.classifier = s.converted
	}
	if err != nil {
		return err
	}
	// A small request need not wait for it. A large one does, and meets any failure itself.
	go s.classifier.Expect(ctx, r.Expect)
	return s.reply(header{Notes: indexed.Notes, Convert: s.given})
}

// next reads a request's line, or returns io.EOF if there are no more.
func (s *session) next() (r request, err error) {
	line, err := s.in.ReadBytes('\n')
	if err == io.EOF && len(line) == 0 {
		return r, io.EOF
	} else if err == nil {
		err = json.Unmarshal(line, &r)
	}
	if err != nil {
		return r, fmt.Errorf("%w: %w", errOutOfStep, err)
	}
	return r, nil
}

func (s *session) serve(ctx context.Context) error {
	for {
		r, err := s.next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		h, err := s.answer(ctx, r)
		if errors.Is(err, errOutOfStep) {
			return err
		} else if err != nil {
			h = header{Error: s.Message(err)}
			s.body.Reset()
		}
		if err := s.reply(h); err != nil {
			return err
		}
	}
}

func (s *session) answer(ctx context.Context, r request) (header, error) {
	for _, id := range r.Forget {
		delete(s.runs, id)
	}
	if r.Converted && s.converted == nil {
		if _, err := s.indexConverted(); err != nil {
			return header{}, s.withStream(func(stream) error { return err })
		}
	}
	switch r.Op {
	case "find":
		return s.find(r)
	case "describe":
		return header{}, s.describe(r)
	case "classify":
		return s.advance(ctx, r, s.classify)
	case "contains":
		return s.advance(ctx, r, s.contains)
	case "count":
		return s.advance(ctx, r, s.count)
	case "file":
		return s.file(ctx, r)
	case "snapshot":
		return header{}, writeSnapshot(&s.body, s.layer)
	}
	return header{}, unknown(r)
}

func unknown(r request) error {
	return fmt.Errorf("%w: no operation %q; use the same version of the package and the command", errOutOfStep, r.Op)
}

// noting returns a header with notes.
func (s *session) noting(notes []error) (h header) {
	for _, note := range notes {
		h.Notes = append(h.Notes, s.Message(note))
	}
	return h
}

func (s *session) reply(h header) error {
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	binary.Write(s.out, binary.LittleEndian, []int64{int64(len(text)), int64(s.body.Len())})
	s.out.Write(text)
	s.body.WriteTo(s.out)
	return s.out.Flush()
}
