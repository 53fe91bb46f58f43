// Package formattest gives the tests of every format their inputs, drives a
// source or a sink as a job would, and shows as text what a reader made of a file.
//
// It may import polyslab, index, ingest/arrow18, ingest/internal/format,
// ingest/internal/text and Arrow v18, and only tests may import it.
package formattest

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// Stream returns data as a stream.
func Stream[T string | []byte](data T) format.Input {
	return format.Input{Reader: bytes.NewReader([]byte(data))}
}

// Save returns the path of a new file that holds data.
func Save(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// File opens a file until the test ends.
func File(t testing.TB, path string) format.Input {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	info, err := file.Stat()
	if err != nil {
		t.Fatal(err)
	}
	return format.Input{Reader: file, Path: path, File: file, Size: info.Size()}
}

// Each decodes the blocks in order.
func Each(s format.Source, request format.Request, use func(format.Block, arrow.RecordBatch) error) error {
	for b, err := range s.Blocks(context.Background(), request) {
		if err != nil {
			return err
		}
		batch, err := b.Decode()
		if err == nil {
			err = use(b, batch)
			batch.Release()
		}
		if b.Release(); err != nil {
			return err
		}
	}
	return nil
}

// Write encodes and writes rows.
func Write(sink format.Sink, rows format.Rows) error {
	write, err := sink.Encode(rows)
	if err != nil {
		return err
	}
	return write()
}
