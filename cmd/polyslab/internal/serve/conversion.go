package serve

import (
	"cmp"
	"strings"

	arrow15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/internal/coords"
)

// conversion asks the client to take points to the polygons' system, with a library that knows more systems.
type conversion struct {
	From    string  `json:"source"`
	To      string  `json:"target"`
	Refusal string  `json:"refusal"` // for the user, if the client cannot do it either
	Paths   [][]int `json:"paths"`   // of the coordinates
}

// conversion returns nil unless err says that there is no way from a system to the polygons'.
func (s *session) conversion(err error, from string) *conversion {
	o := s.Spec.Options
	moved := cmp.Or(o.Scale, 1) != 1 || o.FlipY || o.Offset != [2]float64{} // which must come first
	if err == nil || moved || !strings.Contains(err.Error(), "cannot transform points") {
		return nil
	}
	if strings.Contains(err.Error(), "where the polygons lie") {
		return nil // Far from their datum's country, they are probably mislabelled.
	}
	return &conversion{From: from, To: s.layer.CRS, Refusal: s.Message(err)}
}

// conversionOf returns what the client must do to points of a schema, or nil.
func (s *session) conversionOf(r request, schema *arrow15.Schema, columns *coords.Columns) *conversion {
	needed := s.given
	if needed == nil {
		_, err := s.classifier.WithColumns(r.X, r.Y, r.Geometry).Layer(schema)
		// Columns that declare no system get one only by being longitude and latitude.
		if needed = s.conversion(err, cmp.Or(columns.CRS, "OGC:CRS84")); needed == nil {
			return nil
		}
	}
	return &conversion{needed.From, needed.To, needed.Refusal, columns.Paths}
}

// indexConverted makes the classifier for points that the client has converted.
func (s *session) indexConverted() (indexed *polyslab.Layer, err error) {
	o := s.Spec.Options
	o.PointsCRS = s.layer.CRS
	s.converted, indexed, err = s.Spec.Polygons.Index(s.layer, o, nil)
	return indexed, err
}
