package svg

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2"

	"github.com/polyslab/polyslab/ingest/internal/level"
)

// scanner reads the lists of numbers in attributes. Its first failure ends the text.
type scanner struct {
	text []byte
	at   int
	err  error
}

func scan(text string) *scanner { return &scanner{text: []byte(text)} }

// more skips separators and reports whether anything follows.
func (s *scanner) more() bool {
	for s.at < len(s.text) && (s.text[s.at] == ',' || parse.IsWhitespace(s.text[s.at])) {
		s.at++
	}
	return s.at < len(s.text)
}

// take consumes the next character if it is c.
func (s *scanner) take(c byte) bool {
	found := s.more() && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) fail(wanted string) {
	if s.err == nil && s.at == len(s.text) {
		s.err = fmt.Errorf("ends where %s should follow", wanted)
	} else if s.err == nil {
		s.err = fmt.Errorf("has %.20q where %s should be", s.text[s.at:], wanted)
	}
	s.at = len(s.text)
}

func (s *scanner) number() float64 {
	s.more()
	end := s.at + parse.Number(s.text[s.at:])
	value, err := strconv.ParseFloat(string(s.text[s.at:end]), 64)
	if err != nil {
		s.fail("a number")
		return 0
	}
	// SVG allows "10.", which the parser stops short of. In "1.5.5" the dot starts a number.
	if s.at = end; end < len(s.text) && s.text[end] == '.' && parse.Number(s.text[end:]) == 0 {
		s.at++
	}
	return value
}

func (s *scanner) point() level.Point { return level.Point{X: s.number(), Y: s.number()} }

// flag reads an arc's 0 or 1, which needs no separator after it.
func (s *scanner) flag() bool {
	set := s.take('1')
	if !set && !s.take('0') {
		s.fail("0 or 1")
	}
	return set
}

// word reads the letters or percent sign that start here, in lower case.
func (s *scanner) word() string {
	start := s.at
	for s.at < len(s.text) && (isLetter(s.text[s.at]) || s.text[s.at] == '%') {
		s.at++
	}
	return strings.ToLower(string(s.text[start:s.at]))
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// length reads a number with its unit. A percentage is of whole, which is NaN if unknown.
func (s *scanner) length(whole float64) float64 {
	value := s.number()
	start := s.at
	switch unit := s.word(); {
	case unit == "" || unit == "px":
		return value
	case unit == "in":
		return value * 96
	case unit == "cm":
		return value * 96 / 2.54
	case unit == "mm":
		return value * 96 / 25.4
	case unit == "pt":
		return value * 96 / 72
	case unit == "pc":
		return value * 16
	case unit == "%" && value == 0:
		return 0
	case unit == "%" && !math.IsNaN(whole):
		return value * whole / 100
	}
	s.at = start
	s.fail("px, in, cm, mm, pt, pc or a percentage of a viewBox")
	return 0
}

// angle reads a number with its unit, as degrees.
func (s *scanner) angle() float64 {
	value := s.number()
	switch s.word() {
	case "", "deg":
		return value
	case "rad":
		return value * 180 / math.Pi
	case "turn":
		return value * 360
	}
	s.fail("an angle in deg, rad or turn")
	return 0
}

// end returns the failure, if any, once the whole text should have been read.
func (s *scanner) end(attribute string) error {
	if s.more() {
		s.fail("nothing more")
	}
	if s.err != nil {
		return fmt.Errorf("%s %w", attribute, s.err)
	}
	return nil
}
