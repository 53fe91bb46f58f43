package main

import (
	"errors"
	"strings"
	"unicode"

	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/option"
)

// message returns the text of an error, with options spelled as flags.
func message(err error) string {
	var role ingest.Role
	if file, ok := errors.AsType[*ingest.FileError](err); ok {
		role = file.Role
	}
	return printable(option.Spell(err, func(name option.Name) string { return flagFor(name, role) }))
}

// flagFor returns the flag that sets an option, for a file in the given role.
func flagFor(name option.Name, role ingest.Role) string {
	switch {
	case name == "Format" && role == ingest.Polygons:
		return "--polygons-format"
	case name == "Format" && role == ingest.Output:
		return "--to"
	case name == "Format":
		return "--from"
	case name == "Header" && role == ingest.Polygons:
		return "--polygons-header"
	case name == "Layer" && role == ingest.Points:
		return "--points-layer"
	case name == "BadRowsNull":
		return "--bad-rows null"
	}
	flag, before := "--", ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(before) {
			flag += "-"
		}
		flag, before = flag+string(unicode.ToLower(r)), r
	}
	return flag
}

// printable keeps what a file said from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
