package ingest

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// compression is the compression around a whole file, by its name.
type compression string

const (
	plain     compression = ""
	gzipped   compression = "gzip"
	zstandard compression = "zstd"
)

// A file that is held in memory may grow to freeSize when it is decompressed,
// and beyond that by a factor of maxGrowth. Real files grow 3 to 30 times.
const (
	freeSize      = 1 << 28
	maxGrowth     = 250
	maxZstdWindow = 1 << 28
)

// What one worker compresses at a time follows from these, and so does its memory.
const (
	gzipBlock  = 1 << 20
	zstdWindow = 1 << 20
)

// compressor is a writer that compresses. Flush makes what it was given readable.
type compressor interface {
	io.WriteCloser
	Flush() error
}

// compress returns a writer that compresses into w on several cores.
func (c compression) compress(w io.Writer, workers int) (compressor, error) {
	if c == gzipped {
		z := pgzip.NewWriter(w)
		return z, z.SetConcurrency(gzipBlock, workers)
	}
	return zstd.NewWriter(w, zstd.WithEncoderConcurrency(workers), zstd.WithConcurrentBlocks(true), zstd.WithWindowSize(zstdWindow))
}

func (c compression) decoder(r io.Reader) (io.ReadCloser, error) {
	if c == gzipped {
		return gzip.NewReader(r)
	}
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}

// decompressor reads a compressed file. If bounded, it refuses one that grows past the limits.
type decompressor struct {
	compression compression
	decoder     io.ReadCloser
	packed      counter
	unpacked    int64
	bounded     bool
}

func decompress(r io.Reader, c compression, bounded bool) (_ *decompressor, err error) {
	d := &decompressor{compression: c, packed: counter{Reader: r}, bounded: bounded}
	if d.decoder, err = c.decoder(&d.packed); err != nil {
		return nil, d.damaged(err)
	}
	return d, nil
}

func (d *decompressor) Close() error { return d.decoder.Close() }

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	d.unpacked += int64(n)
	switch {
	case d.bounded && d.unpacked > min(format.MaxWholeFile, max(freeSize, maxGrowth*d.packed.n)):
		return 0, fmt.Errorf("decompresses to more than the limit of %d MiB and %d times its size, or of %d GiB; decompress or split it first",
			freeSize>>20, maxGrowth, format.MaxWholeFile>>30)
	case err != nil && (err != io.EOF || d.packed.n == 0):
		return n, d.damaged(err)
	}
	return n, err
}

// damaged does not wrap err: a format would take io.ErrUnexpectedEOF for a short last block.
func (d *decompressor) damaged(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s data ends early; the file is truncated", d.compression)
	}
	return fmt.Errorf("not valid %s data: %v", d.compression, err)
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}
