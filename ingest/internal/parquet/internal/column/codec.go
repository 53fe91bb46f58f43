package column

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// The codecs, numbered as in the format.
const (
	uncompressed = iota
	codecSnappy
	codecGzip
	codecLZO
	codecBrotli
	codecHadoopLZ4
	codecZstd
	codecLZ4
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // only options can fail
	return d
})

// decompress returns the size bytes that b holds, and never makes more.
func decompress(a *table.Arena, codec int64, b []byte, size int) []byte {
	if codec == uncompressed || size == 0 {
		return b[:size]
	}
	const slack = 32 // lets zstd copy in whole vectors
	out := table.Make[byte](a, size+slack)[:size]
	var n int
	var err error
	switch codec {
	case codecSnappy:
		if n, err = s2.DecodedLen(b); err == nil && n == size {
			_, err = s2.Decode(out, b)
		}
	case codecZstd:
		out, err = zstdDecoder().DecodeAll(b, out[:0])
		n = len(out)
	case codecGzip:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(b)); err == nil {
			n, err = readAll(r, out)
		}
	case codecBrotli:
		n, err = readAll(brotli.NewReader(bytes.NewReader(b)), out)
	case codecHadoopLZ4:
		// Some writers put a bare block under this number.
		if n = unframeLZ4(b, out); n == size {
			break
		}
		fallthrough
	case codecLZ4:
		n, err = lz4.UncompressBlock(b, out[:size:size])
	case codecLZO:
		Fail("LZO compression is not supported; write the file with snappy or zstd")
	default:
		err = fmt.Errorf("there is no codec %d", codec)
	}
	if err != nil {
		Fail("damaged: a page does not decompress: %v", err)
	} else if n != size {
		Fail("damaged: a page does not have the size that its header gives")
	}
	return out[:size:size]
}

// readAll fills out, and then reads on so that a checksum is verified.
func readAll(r io.Reader, out []byte) (int, error) {
	n, err := io.ReadFull(r, out)
	if err != nil {
		return n, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(more), err
}

// unframeLZ4 decompresses blocks that each follow their two sizes, as far as it can.
func unframeLZ4(b, out []byte) (n int) {
	for len(b) >= 8 {
		stored := int(binary.BigEndian.Uint32(b[4:]))
		if b = b[8:]; stored > len(b) {
			break
		}
		size, err := lz4.UncompressBlock(b[:stored], out[n:])
		if err != nil {
			break
		}
		n, b = n+size, b[stored:]
	}
	return n
}
