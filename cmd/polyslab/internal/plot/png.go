package plot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"io"

	"github.com/klauspost/compress/zlib"
)

// WritePNG writes an opaque picture. Package image/png tries five filters on
// every row, which takes longer than the drawing and gains nothing on flat colours.
func WritePNG(w io.Writer, picture *image.RGBA) error {
	const depth, rgb, level = 8, 2, 2
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	var data bytes.Buffer
	z, err := zlib.NewWriterLevel(&data, level)
	if err != nil {
		return err
	}
	line := make([]byte, 1+3*width+1) // no filter, the pixels, and room for the last one's alpha
	for y := range height {
		pixels := picture.Pix[y*picture.Stride:]
		for x := range width {
			*(*[4]byte)(line[1+3*x:]) = [4]byte(pixels[4*x:])
		}
		z.Write(line[:len(line)-1]) // a bytes.Buffer does not fail
	}
	z.Close()

	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	file := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(size, depth, rgb, 0, 0, 0))
	_, err = w.Write(appendChunk(appendChunk(file, "IDAT", data.Bytes()), "IEND", nil))
	return err
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
