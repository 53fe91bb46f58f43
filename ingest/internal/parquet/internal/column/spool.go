package column

import (
	"io"

	"github.com/polyslab/polyslab/ingest/internal/scratch"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// spool holds bytes until it is their turn: up to a limit in memory, and the
// earlier ones in a temporary file.
type spool struct {
	limit  int
	size   int64
	memory *table.Arena
	blocks [][]byte
	file   *scratch.File
}

const spoolBlock = 1 << 18

func (s *spool) add(b []byte) {
	s.size += int64(len(b))
	for len(b) > 0 {
		if n := len(s.blocks); n == 0 || len(s.blocks[n-1]) == cap(s.blocks[n-1]) {
			s.grow()
		}
		last := &s.blocks[len(s.blocks)-1]
		n := min(len(b), cap(*last)-len(*last))
		*last, b = append(*last, b[:n]...), b[n:]
	}
}

func (s *spool) grow() {
	if len(s.blocks)*spoolBlock > s.limit {
		if s.file == nil {
			var err error
			if s.file, err = scratch.Create(); err != nil {
				Fail("a row group this large needs a temporary file: %w", err)
			}
		}
		s.empty(s.file)
	}
	if s.blocks == nil {
		s.memory = table.NewArena()
	}
	// Blocks start small, for the sake of tables with thousands of columns.
	s.blocks = append(s.blocks, table.Make[byte](s.memory, spoolBlock>>max(6-len(s.blocks), 0))[:0])
}

func (s *spool) empty(to io.Writer) {
	for _, block := range s.blocks {
		write(to, block)
	}
	if s.blocks != nil {
		s.memory.Release()
	}
	s.blocks = nil
}

// drain writes everything, and starts afresh.
func (s *spool) drain(to io.Writer) {
	if file := s.file; file != nil {
		defer file.Close()
		if _, err := io.Copy(to, io.NewSectionReader(file, 0, s.size)); err != nil {
			Fail("%w", err)
		}
	}
	s.empty(to)
	s.size, s.file = 0, nil
}

func write(to io.Writer, b []byte) {
	if _, err := to.Write(b); err != nil {
		Fail("%w", err)
	}
}
