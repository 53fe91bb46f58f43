package tiled

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/polyslab/polyslab/ingest/internal/level"
)

// maxCells is the most cells in the tile layers that are read, at 4 bytes each.
const maxCells = level.MaxExpansion / 4

// chunk is a rectangle of cells, row by row. A finite map has one for each layer.
type chunk struct {
	X      int        `xml:"x,attr" json:"x"`
	Y      int        `xml:"y,attr" json:"y"`
	Width  int        `xml:"width,attr" json:"width"`
	Height int        `xml:"height,attr" json:"height"`
	Text   cellText   `xml:",chardata" json:"data"`
	Tiles  []cellTile `xml:"tile" json:"-"`
}

type cellTile struct {
	GID uint32 `xml:"gid,attr"`
}

// cellText is CSV or base64, left as text until its layer is asked for.
type cellText string

// UnmarshalJSON takes a string, or an array as the CSV between its brackets.
func (t *cellText) UnmarshalJSON(value []byte) error {
	if value[0] == '[' {
		*t = cellText(value[1 : len(value)-1])
		return nil
	}
	return json.Unmarshal(value, (*string)(t))
}

// packing says how a layer's chunks are written.
type packing struct {
	Encoding    string  `xml:"encoding,attr" json:"encoding"`
	Compression string  `xml:"compression,attr" json:"compression"`
	Chunks      []chunk `xml:"chunk" json:"chunks"`
}

// cells returns a tile layer's chunks, from either notation.
func (l *layer) cells() packing {
	p, whole := l.packing, chunk{Text: l.Text}
	if l.Type == "" {
		p, whole = l.Data.packing, l.Data.chunk
	}
	if len(whole.Tiles) > 0 || strings.TrimSpace(string(whole.Text)) != "" {
		whole.Width, whole.Height = l.Width, l.Height
		p.Chunks = append(p.Chunks, whole)
	}
	return p
}

// unpack returns a chunk's global tile ids. Its size must be within maxCells.
func (p packing) unpack(c chunk) (ids []uint32, err error) {
	switch text := strings.TrimSpace(string(c.Text)); {
	case p.Encoding == "base64":
		ids, err = unpackBase64(text, p.Compression, c.Width*c.Height)
	case p.Encoding != "" && p.Encoding != "csv":
		err = fmt.Errorf("the encoding %.40q is unknown", p.Encoding)
	case text != "":
		ids, err = unpackCSV(text)
	default:
		for _, t := range c.Tiles {
			ids = append(ids, t.GID)
		}
	}
	if err == nil && len(ids) != c.Width*c.Height {
		err = fmt.Errorf("they do not fill %d by %d cells", c.Width, c.Height)
	}
	if err != nil {
		return nil, fmt.Errorf("its tiles cannot be read: %w; save the map from Tiled again", err)
	}
	return ids, nil
}

func unpackCSV(text string) (ids []uint32, _ error) {
	for field := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		id, err := strconv.ParseUint(strings.TrimSpace(field), 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%.20q is not a tile's number", field)
		}
		ids = append(ids, uint32(id))
	}
	return ids, nil
}

// unpackBase64 stops one id past those expected, so that no data can expand further.
func unpackBase64(text, compression string, expected int) ([]uint32, error) {
	packed, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, err
	}
	var r io.Reader = bytes.NewReader(packed)
	switch compression {
	case "":
	case "gzip":
		r, err = gzip.NewReader(r)
	case "zlib":
		r, err = zlib.NewReader(r)
	case "zstd":
		var z *zstd.Decoder
		if z, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(level.MaxExpansion)); err == nil {
			defer z.Close()
		}
		r = z
	default:
		err = fmt.Errorf("the compression %.40q is unknown", compression)
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, 4*int64(expected+1)))
	if err == nil && len(data)%4 != 0 {
		err = errors.New("the last is cut short")
	}
	ids := make([]uint32, len(data)/4)
	for i := range ids {
		ids[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return ids, err
}
