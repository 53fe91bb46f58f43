package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/polyslab/polyslab/ingest/internal/jsonscan"
)

// scanner is a cursor whose data ends where the line in hand does.
type scanner struct {
	jsonscan.Cursor
	lines []byte // each with its line feed
	next  int    // where the next one starts
}

func newScanner(lines []byte) scanner {
	return scanner{Cursor: jsonscan.Cursor{Verbatim: true}, lines: lines}
}

// nextRow ends the line in hand, and moves to the opening brace of the next that is not blank.
func (s *scanner) nextRow() bool {
	if !s.AtEnd() {
		s.Unexpected("the end of the line")
	}
	for s.Err == nil && s.next < len(s.lines) {
		end := s.next + bytes.IndexByte(s.lines[s.next:], '\n')
		s.Data, s.At, s.next = s.lines[:end], s.next, end+1
		if s.Peek() == '{' {
			return true
		} else if !s.AtEnd() {
			s.Unexpected("an object")
		}
	}
	return false
}

// failure returns the scanner's error, at a place.
func (s *scanner) failure(place string) error {
	if errors.Is(s.Err, jsonscan.ErrExpected) {
		return fmt.Errorf("%s: %w; each line must be one whole object", place, s.Err)
	}
	return fmt.Errorf("%s: %w", place, s.Err)
}

// scalar passes a value and returns its kind, which for a number tells the types that hold it.
func (s *scanner) scalar() kind {
	switch s.Peek() {
	case '"':
		s.Skip()
		return isString
	case 't', 'f':
		s.Skip()
		return isBool
	case 'n', '{', '[':
		s.Skip()
		return 0
	}
	const alwaysExact, alwaysFinite = 15, 300 // characters
	start := s.At
	integer, exponent := s.SkipNumber()
	switch number := s.Data[start:s.At]; {
	case integer && len(number) > alwaysExact:
		if n, err := strconv.ParseInt(string(number), 10, 64); err != nil {
			return isHuge
		} else if n > 1<<53 || n < -1<<53 {
			return isLong
		}
		return isInt
	case integer:
		return isInt
	case exponent || len(number) > alwaysFinite:
		// 1e999 is the way to write infinity in JSON.
		if _, err := strconv.ParseFloat(string(number), 64); err != nil && !bytes.HasSuffix(number, []byte("1e999")) {
			return isHuge
		}
	}
	return isFloat
}
