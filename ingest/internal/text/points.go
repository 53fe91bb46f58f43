package text

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/decimal"
)

// FindPoints is coords.Find for the Arrow that files are read with.
func FindPoints(fields []arrow.Field, names coords.Names) (*coords.Columns, error) {
	return coords.Find(arrow18.SchemaToV15(arrow.NewSchema(fields, nil)), names)
}

// HasPoints reports whether the names of some fields lead to coordinates.
func HasPoints(fields []arrow.Field) bool {
	_, err := FindPoints(fields, coords.Names{})
	return err == nil
}

// MarkPoints marks the fields in which points were seen, unless names are enough to go by.
func MarkPoints(fields []arrow.Field, seen func(field int) bool) []arrow.Field {
	marked := slices.Clone(fields)
	found := false
	for i := range marked {
		if seen(i) {
			marked[i].Metadata, found = arrow.NewMetadata([]string{coords.SeenPoints}, []string{"text"}), true
		}
	}
	if found && !HasPoints(fields) {
		return marked
	}
	return fields
}

// Axis returns the axis of the value at a path, if it is a coordinate.
func Axis(request format.Request, path ...int) decimal.Axis {
	i := slices.IndexFunc(request.Points, func(p []int) bool { return slices.Equal(p, path) })
	return [...]decimal.Axis{decimal.NoAxis, decimal.X, decimal.Y}[i+1]
}

// Geometry returns the type of a cell that starts as WKT, GeoJSON or hexadecimal
// WKB does, such as "POINT" (for MULTIPOINT too), and otherwise "".
func Geometry(cell []byte) string {
	const shortestWKB = 18
	cell = bytes.TrimPrefix(cell, []byte(`\x`))
	start := strings.ToUpper(string(cell[:min(len(cell), 60)]))
	switch {
	case strings.HasPrefix(start, "{") && bytes.Contains(cell, []byte(`"coordinates"`)):
		for _, kind := range [...]string{"Polygon", "LineString", "Point"} {
			if bytes.Contains(cell, []byte(kind+`"`)) {
				return strings.ToUpper(kind)
			}
		}
	case strings.HasPrefix(start, "SRID="):
		_, start, _ = strings.Cut(start, ";")
		start = strings.TrimSpace(start)
	case len(start) >= shortestWKB && strings.Trim(start, "0123456789ABCDEF") == "":
		if strings.HasPrefix(start, "010100") || strings.HasPrefix(start, "00") && start[4:10] == "000001" {
			return "POINT"
		} else if start[0] == '0' && start[1] <= '1' && strings.Contains(start[2:10], "00") {
			return "GEOMETRY"
		}
	}
	for _, kind := range [...]string{"POINT", "LINESTRING", "POLYGON", "GEOMETRYCOLLECTION"} {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(start, "MULTI"), kind); ok {
			rest = strings.TrimLeft(rest, " ZM")
			inner := strings.TrimLeft(rest, "( ")
			if rest == "EMPTY" || strings.HasPrefix(rest, "(") && (kind == "GEOMETRYCOLLECTION" || inner == "" || !unicode.IsLetter(rune(inner[0]))) {
				return kind
			}
		}
	}
	return ""
}
