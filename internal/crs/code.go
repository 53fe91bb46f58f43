package crs

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

//go:generate python table/generate.py
//go:generate python testdata/generate.py

// The tables are searched as they lie in the binary, so they cost nothing until
// a code is looked up. Each file's second line describes its columns.
var (
	//go:embed table/systems.tsv
	systemTable string
	//go:embed table/parts.tsv
	partTable string
	//go:embed table/datums.tsv
	datumTable string
)

// parseCode reads a code such as EPSG:2263, also as a URN or a URL.
func parseCode(text string) (*System, error) {
	// A compound code names its horizontal system first.
	code := strings.TrimPrefix(strings.ToLower(text), "urn:ogc:def:crs,")
	code, _, _ = strings.Cut(code, ",crs:")
	code, _, _ = strings.Cut(strings.TrimPrefix(code, "+init="), "+")
	words := strings.FieldsFunc(code, func(r rune) bool { return strings.ContainsRune(":/#= ", r) })

	switch squash(code) {
	case "undefined", "unknown", "srid0", "epsg0":
		return nil, nil
	case "wgs84", "crs84":
		return lookupCode("4326"), nil
	}
	if len(words) > 0 {
		last := words[len(words)-1]
		switch last {
		case "crs84", "crs84h":
			return lookupCode("4326"), nil
		case "crs83":
			return lookupCode("4269"), nil
		case "crs27":
			return lookupCode("4267"), nil
		}
		if _, err := strconv.ParseUint(last, 10, 32); err == nil && (len(words) == 1 || slices.ContainsFunc(words, namesOurTable)) {
			if s := lookupCode(last); s != nil {
				return s, nil
			}
			return nil, fmt.Errorf("%.80q is not a geographic or projected system that polyslab knows by code", text)
		}
	}
	return nil, fmt.Errorf("%.80q is not a code such as EPSG:4326, nor WKT, nor PROJJSON", text)
}

func namesOurTable(authority string) bool {
	return slices.Contains([]string{"epsg", "esri", "srid", "epsg.xml", "epsg.io"}, authority)
}

// lookupCode returns the system with an EPSG or Esri code, or nil.
func lookupCode(code string) *System {
	return tabulated(rowWith(systemTable, "\n"+code+"\t"))
}

// lookupName returns the systems that EPSG or Esri calls by this name.
func lookupName(name string) (systems []*System) {
	if strings.ContainsAny(name, "\t\n") || strings.Trim(name, "0123456789.c") == "" { // It would match another column.
		return nil
	}
	needle := "\t" + name + "\t"
	for line := range strings.Lines(systemTable) {
		if row := rowWith(line, needle); row != nil {
			systems = append(systems, tabulated(row))
		}
	}
	return systems
}

// tabulated builds the system in a row of systemTable.
func tabulated(row []string) *System {
	switch len(row) {
	case 0:
		return nil
	case 2:
		return lookupCode(row[1])
	}
	s := &System{name: row[1], code: "EPSG:" + row[0]}
	if code := tabulatedNumber(row[0]); code > 32767 && code < 200000 {
		s.code = "ESRI:" + row[0]
	}

	base := part("b" + row[2])
	s.datum = newDatum(base[0], base[0]) // an id, or a name if it has none
	s.datum.ellipsoid = newEllipsoid(tabulatedNumber(base[1]), tabulatedNumber(base[2]))
	s.datum.meridian = tabulatedNumber(base[3])
	if row[3][0] != 'c' {
		s.unit = tabulatedNumber(row[3])
		return s
	}

	values := part(row[3])
	method := part("m" + values[0])
	s.unit = tabulatedNumber(values[1])
	s.conversion = newConversion(method[0], strings.Fields(method[1]))
	for i, name := range method[2:] {
		s.conversion.set(name, tabulatedNumber(values[2+i]))
	}
	return s
}

func part(key string) []string { return rowWith(partTable, "\n"+key+"\t")[1:] }

// rowWith returns the fields of the first row in which needle ends, or nil.
func rowWith(table, needle string) []string {
	i := strings.Index(table, needle)
	if i < 0 {
		return nil
	}
	start := strings.LastIndexByte(table[:i+len(needle)], '\n') + 1
	row, _, _ := strings.Cut(table[start:], "\n")
	return strings.Split(strings.TrimSuffix(row, "\r"), "\t") // Git may check the tables out with CRLF.
}

// tabulatedNumber cannot fail: a test reads every row of the tables.
func tabulatedNumber(field string) float64 {
	value, _ := strconv.ParseFloat(field, 64)
	return value
}
