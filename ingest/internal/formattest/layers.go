package formattest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
)

// Expect checks that the points, written "x,y x,y", are inside and outside the layer.
func Expect(t *testing.T, layer *polyslab.Layer, inside, outside string) {
	t.Helper()
	ix := index.New(layer.Polygons, index.Options{})
	for want, points := range map[bool]string{true: inside, false: outside} {
		for point := range strings.FieldsSeq(points) {
			var x, y float64
			if _, err := fmt.Sscanf(point, "%g,%g", &x, &y); err != nil {
				t.Fatal(err)
			}
			if owner, _ := ix.Locate(x, y); owner >= 0 != want {
				t.Errorf("%s: inside is %v, want %v", point, !want, want)
			}
		}
	}
}

// Rows returns a line of NAME=VALUE for each feature, leaving out nulls.
func Rows(layer *polyslab.Layer) string {
	var lines []string
	for row := range layer.Polygons.Len() {
		var cells []string
		for i, column := range layer.Attributes.Columns() {
			if column.IsValid(row) {
				cells = append(cells, layer.Attributes.ColumnName(i)+"="+column.ValueStr(row))
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, "\n")
}

// Refused checks that err mentions want.
func Refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %.300v, want one with %q", err, want)
	}
}

// WellFormed checks that a layer has a row of attributes for each polygon.
func WellFormed(t *testing.T, layer *polyslab.Layer) {
	t.Helper()
	if n := layer.Polygons.Len(); n > 0 && layer.Attributes.NumRows() != int64(n) {
		t.Errorf("%d polygons have %d rows of attributes", n, layer.Attributes.NumRows())
	}
}
