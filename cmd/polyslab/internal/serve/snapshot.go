package serve

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
)

// snapshot is a layer as one file, for sending to another machine. The file
// that it was read from would not do: it may have others beside it or refer to
// them, and no common format keeps each part's fill rule.
type snapshot struct {
	Polygons   [][]part
	Marks      map[int][][]float64 // by polygon
	Attributes []byte              // an Arrow IPC stream of one batch, or empty
	CRS        string
	YDown      bool
	Edges      polyslab.Edges
	Radius     string
	Tolerance  float64
}

type part struct {
	Fill  index.Fill
	Rings [][]float64 // x0, y0, x1, y1, ...
}

func writeSnapshot(w io.Writer, layer *polyslab.Layer) error {
	s := snapshot{Polygons: make([][]part, layer.Polygons.Len()), Marks: map[int][][]float64{},
		CRS: layer.CRS, YDown: layer.YDown, Edges: layer.Edges, Radius: layer.Radius, Tolerance: layer.Tolerance}
	for mark := range layer.Polygons.Marks() {
		s.Marks[mark.Polygon] = append(s.Marks[mark.Polygon], mark.XY)
	}
	for i := range s.Polygons {
		for from := range layer.Polygons.Parts(i) {
			to := part{Fill: from.Fill()}
			for x, y := range from.Rings() {
				xy := make([]float64, 0, 2*len(x))
				for v := range x {
					xy = append(xy, x[v], y[v])
				}
				to.Rings = append(to.Rings, xy)
			}
			s.Polygons[i] = append(s.Polygons[i], to)
		}
	}
	if layer.Attributes != nil {
		batch := arrow18.FromV15(layer.Attributes)
		defer batch.Release()
		var stream bytes.Buffer
		if err := ipc.NewWriter(&stream).Write(batch); err != nil {
			return err
		}
		s.Attributes = stream.Bytes()
	}
	return gob.NewEncoder(w).Encode(s)
}

// ReadSnapshot reads a file that holds the reply to a "snapshot" request.
func ReadSnapshot(path string) (*polyslab.Layer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	layer, err := readSnapshot(file)
	if err != nil {
		return nil, fmt.Errorf("%s: not a snapshot of polygons from this version of polyslab: %w", path, err)
	}
	return layer, nil
}

func readSnapshot(r io.Reader) (*polyslab.Layer, error) {
	var s snapshot
	if err := gob.NewDecoder(r).Decode(&s); err != nil {
		return nil, err
	}
	layer := &polyslab.Layer{Polygons: new(index.Polygons), CRS: s.CRS, YDown: s.YDown, Edges: s.Edges, Radius: s.Radius, Tolerance: s.Tolerance}
	for i, parts := range s.Polygons {
		layer.Polygons.AddPolygon()
		for _, part := range parts {
			layer.Polygons.AddPart(part.Fill)
			for _, xy := range part.Rings {
				if err := layer.Polygons.AddRing(xy); err != nil {
					return nil, err
				}
			}
		}
		for _, xy := range s.Marks[i] {
			layer.Polygons.AddMark(xy)
		}
	}
	if len(s.Attributes) > 0 {
		stream, err := ipc.NewReader(bytes.NewReader(s.Attributes))
		if err != nil {
			return nil, err
		}
		defer stream.Release()
		batch, err := stream.Read()
		if err != nil {
			return nil, err
		}
		layer.Attributes = arrow18.ToV15(batch)
	}
	return layer, nil
}
