// Package serve answers requests to classify points on a pair of pipes, so that
// a program in another language can build an index once and use it many times.
// The Python package is its client, and the protocol is private to the two.
//
// A request is a line of JSON followed, for most operations, by one Arrow IPC
// stream. A reply is two little-endian 64-bit lengths, a JSON header and a
// body. The first reply is unasked, and says that the polygons are read. Nothing
// is written until the whole request has been read, so a client needs no second
// thread to avoid deadlock, and a request that fails leaves the pipes in step.
//
// It may import polyslab, index, ingest/arrow18, internal/coords,
// internal/geometa and Arrow.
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
)

// Config is what a session needs from the command.
type Config struct {
	// Load reads the polygons and builds their classifier.
	Load func() (*polyslab.Layer, *polyslab.Classifier, error)
	// Message words an error for the user.
	Message func(error) string
}

type request struct {
	// Op is one of:
	//   - "describe": a stream of no batches gets the result columns' schema, and Paths
	//   - "classify": a stream of coordinates gets a stream of the result columns
	//   - "contains": the same, with the boolean column alone
	//   - "snapshot": there is no stream, and the reply is what ReadSnapshot reads
	Op             string
	X, Y, Geometry string
	Expect         int64   // how many points are known to be coming, these included
	Run            int64   // joins the "classify" requests that carry one input
	Last           bool    // ends the run, and has it checked as a whole
	Forget         []int64 // runs that were abandoned
}

type header struct {
	Error string   `json:"error,omitempty"`
	Notes []string `json:"notes,omitempty"` // about the polygons
	Paths [][]int  `json:"paths,omitempty"` // of the coordinates in the schema
}

// errOutOfStep marks a request whose end cannot be found, which ends the session.
var errOutOfStep = errors.New("unreadable request")

type session struct {
	layer      *polyslab.Layer
	classifier *polyslab.Classifier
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
	s := &session{runs: map[int64]*run{}, in: bufio.NewReaderSize(in, small), out: bufio.NewWriterSize(out, small)}

	// Loading can take long, and must not keep the process alive after its client.
	loaded, asked := make(chan error, 1), make(chan error, 1)
	go func() { loaded <- s.load(ctx, config) }()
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
	return s.serve(ctx, config.Message)
}

// likelyPoints is how many points a session is taken to be for. Unless the
// polygons are very many, it has the fast index built from the start, which a
// series of small requests would otherwise spend long without.
const likelyPoints = 2_000_000

func (s *session) load(ctx context.Context, config Config) (err error) {
	if s.layer, s.classifier, err = config.Load(); err != nil {
		return err
	}
	// A small request need not wait for it. A large one does, and meets any failure itself.
	go s.classifier.Expect(ctx, likelyPoints)
	return s.reply(header{Notes: s.layer.Notes})
}

func (s *session) serve(ctx context.Context, message func(error) string) error {
	for {
		line, err := s.in.ReadBytes('\n')
		if err == io.EOF && len(line) == 0 {
			return nil
		}
		var r request
		if err == nil {
			err = json.Unmarshal(line, &r)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errOutOfStep, err)
		}
		h, err := s.answer(ctx, r)
		if errors.Is(err, errOutOfStep) {
			return err
		} else if err != nil {
			h = header{Error: message(err)}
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
	switch r.Op {
	case "describe":
		return s.describe(r)
	case "classify":
		return header{}, s.classify(ctx, r)
	case "contains":
		return header{}, s.contains(ctx, r)
	case "snapshot":
		return header{}, writeSnapshot(&s.body, s.layer)
	}
	return header{}, fmt.Errorf("%w: no operation %q; use the same version of the package and the command", errOutOfStep, r.Op)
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
