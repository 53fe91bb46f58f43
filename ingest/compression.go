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

// Compression is the compression around a whole file.
type Compression string

// The compressions.
const (
	Plain Compression = ""
	Gzip  Compression = "gzip"
	Zstd  Compression = "zstd"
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

// Compressor is a writer that compresses. Flush makes what it was given readable.
type Compressor interface {
	io.WriteCloser
	Flush() error
}

// Compress returns a writer that compresses into w on several cores, or nil for Plain.
func (c Compression) Compress(w io.Writer, workers int) (Compressor, error) {
	switch c {
	case Gzip:
		z := pgzip.NewWriter(w)
		return z, z.SetConcurrency(gzipBlock, workers)
	case Zstd:
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(workers), zstd.WithConcurrentBlocks(true), zstd.WithWindowSize(zstdWindow))
	}
	return nil, nil
}

// decompressor reads a compressed file. If bounded, it refuses one that grows past the limits.
type decompressor struct {
	compression Compression
	decoder     io.ReadCloser
	packed      counter
	unpacked    int64
	bounded     bool
}

func decompress(r io.Reader, c Compression, bounded bool) (*decompressor, error) {
	d := &decompressor{compression: c, packed: counter{Reader: r}, bounded: bounded}
	var err error
	if c == Gzip {
		d.decoder, err = gzip.NewReader(&d.packed)
	} else {
		var z *zstd.Decoder
		if z, err = zstd.NewReader(&d.packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err == nil {
			d.decoder = z.IOReadCloser()
		}
	}
	if err != nil {
		return nil, d.damaged(err)
	}
	return d, nil
}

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
