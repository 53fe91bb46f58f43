package text

import (
	"errors"
	"io"
	"time"
)

// patience is how long the first bytes from a pipe wait for a chunk to fill.
const patience = 100 * time.Millisecond

var errSlow = errors.New("no more has arrived")

// pipe is a reader that gives errSlow rather than keep what has arrived waiting.
// Standard input takes no deadline, so a goroutine does the reading.
type pipe struct {
	r        io.Reader
	buffer   []byte
	unread   []byte
	err      error
	arrival  chan arrival     // nil unless a read is under way
	deadline <-chan time.Time // nil until some bytes have been given
}

type arrival struct {
	n   int
	err error
}

func newPipe(r io.Reader) *pipe { return &pipe{r: r, buffer: make([]byte, chunkSize)} }

// rewind makes the pipe wait for its next bytes however long they take.
func (p *pipe) rewind() { p.deadline = nil }

func (p *pipe) Read(b []byte) (int, error) {
	for len(p.unread) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		if p.arrival == nil {
			p.arrival = make(chan arrival, 1)
			go func(to chan<- arrival) {
				n, err := p.r.Read(p.buffer)
				to <- arrival{n, err}
			}(p.arrival)
		}
		select {
		case got := <-p.arrival:
			p.unread, p.err, p.arrival = p.buffer[:got.n], got.err, nil
		case <-p.deadline:
			return 0, errSlow
		}
	}
	if p.deadline == nil {
		p.deadline = time.After(patience)
	}
	n := copy(b, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
