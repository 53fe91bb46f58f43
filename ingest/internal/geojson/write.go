package geojson

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/rings"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// Form is how the features that we write are held together.
type Form bool

// The forms.
const (
	Collection Form = false // one FeatureCollection
	Sequence   Form = true  // one Feature a line
)

// start begins a file, and returns the text that goes before each feature's properties.
func (f Form) start(w io.Writer, system string) (file *list, featureStart string) {
	members := crsMember(system)
	if f == Collection {
		file = collection(w, members...)
		return file, file.separator + `{"type":"Feature","properties":{`
	}
	return sequence(w, false), `{"type":"Feature",` + joined(members) + `"properties":{`
}

// WriteLayer writes a feature for each row, with the row's values as properties.
// Column 0 is an int32: the number of the feature's polygon, or null for none.
func (f Form) WriteLayer(w io.Writer, layer *polyslab.Layer, rows arrow.RecordBatch) error {
	numbers := rows.Column(0).(*array.Int32)
	properties := text.Members(rows.Schema().Fields(), rows.Column)
	file, featureStart := f.start(w, layer.CRS)
	out := features.NewBuffer()
	for row := range numbers.Len() {
		b := append(properties(append(out.Data, featureStart...), row), geometryStart...)
		var shells []*rings.Ring
		if numbers.IsValid(row) {
			var err error
			if shells, err = rings.Shells(layer.Polygons, int(numbers.Value(row))); err != nil {
				return fmt.Errorf("polygon %d: %w", numbers.Value(row), err)
			}
		}
		if out.Data = append(append(appendArea(b, shells), '}'), file.terminator...); len(out.Data) >= chunkSize {
			if err := file.writer(out)(); err != nil {
				return err
			}
			out = features.NewBuffer()
		}
	}
	if err := file.writer(out)(); err != nil {
		return err
	}
	return file.Close()
}

// geometryStart follows the properties of a feature that we write.
const geometryStart = `},"geometry":`

func appendArea(b []byte, shells []*rings.Ring) []byte {
	switch len(shells) {
	case 0:
		return append(b, "null"...)
	case 1:
		return append(appendPolygon(append(b, `{"type":"Polygon","coordinates":`...), shells[0]), '}')
	}
	b = append(b, `{"type":"MultiPolygon","coordinates":[`...)
	for _, shell := range shells {
		b = append(appendPolygon(b, shell), ',')
	}
	return append(b[:len(b)-1], "]}"...)
}

// appendPolygon writes the shell anticlockwise and its holes clockwise, as RFC 7946 asks.
func appendPolygon(b []byte, shell *rings.Ring) []byte {
	b = appendRing(append(b, '['), shell.XY, shell.Area < 0)
	for _, hole := range shell.Holes {
		b = appendRing(append(b, ','), hole.XY, hole.Area > 0)
	}
	return append(b, ']')
}

func appendRing(b []byte, xy []float64, backward bool) []byte {
	b = append(b, '[')
	for i := 0; i < len(xy); i += 2 {
		at := i
		if backward {
			at = len(xy) - 2 - i
		}
		b = append(appendPosition(b, xy[at], xy[at+1], math.NaN()), ',')
	}
	return append(b[:len(b)-1], ']')
}

// appendPosition leaves out a z that is not finite.
func appendPosition(b []byte, x, y, z float64) []byte {
	b = strconv.AppendFloat(append(b, '['), x, 'f', -1, 64)
	b = strconv.AppendFloat(append(b, ','), y, 'f', -1, 64)
	if !math.IsNaN(z) && !math.IsInf(z, 0) {
		b = strconv.AppendFloat(append(b, ','), z, 'f', -1, 64)
	}
	return append(b, ']')
}
