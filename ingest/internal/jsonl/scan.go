package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/ingest/internal/text"
)

var errUnfinished = errors.New("the object does not end on this line")

// scanner reads rows with jsontext. It keeps its first error and then sees no
// more, so that callers need check only once.
type scanner struct {
	decoder    *jsontext.Decoder
	lines      []byte // each with its line feed
	start, end int    // of the row in hand, and of its line
	err        error
	unquoted   []byte
}

func newScanner(lines []byte) scanner {
	// Rows that are only copied may be in any encoding, and repeat a name that is not read.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(withoutNaN(lines)), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return scanner{decoder: decoder, lines: lines}
}

// withoutNaN returns lines, or a copy with numbers of the same length for the NaN
// and Infinity that Python writes. Values are taken from the original.
func withoutNaN(lines []byte) []byte {
	valid := lines
	for _, word := range [...]string{"NaN", "Infinity"} {
		for at := 0; ; {
			i := bytes.Index(lines[at:], []byte(word))
			if i < 0 {
				break
			}
			i, at = at+i, at+i+len(word)
			if i > 0 && strings.IndexByte(":,[ \t-", lines[i-1]) >= 0 && strings.IndexByte(",]} \t", lines[at]) >= 0 {
				if &valid[0] == &lines[0] {
					valid = bytes.Clone(lines)
				}
				copy(valid[i:at], "0E000000")
			}
		}
	}
	return valid
}

// at returns where the last token ended.
func (s *scanner) at() int { return int(s.decoder.InputOffset()) }

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// nextRow ends the line in hand, and finds the object on the next that is not blank.
func (s *scanner) nextRow() bool {
	at := s.at()
	if at > s.end {
		s.fail(errUnfinished)
	} else if rest := bytes.TrimSpace(s.lines[at:s.end]); s.err == nil && len(rest) > 0 {
		s.fail(fmt.Errorf("expected the end of the line, found %s", text.Quote(rest)))
	}
	for at < len(s.lines) && s.lines[at] <= ' ' {
		at++
	}
	if s.err != nil || at == len(s.lines) {
		return false
	}
	if s.start, s.end = at, at+bytes.IndexByte(s.lines[at:], '\n'); s.lines[at] != '{' {
		s.fail(fmt.Errorf("expected an object, found %s", text.Quote(s.lines[at:s.end])))
	}
	return s.err == nil
}

// failure returns the scanner's error, which is in the row at s.start.
func (s *scanner) failure(place string) error {
	bad, isSyntax := errors.AsType[*jsontext.SyntacticError](s.err)
	switch {
	case s.err == errUnfinished || s.at() > s.end || isSyntax && (bad.ByteOffset >= int64(s.end) || bad.Err == io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: %w; check whether it was cut short, or put each object on one line, as jq -c . does", place, errUnfinished)
	case isSyntax:
		return fmt.Errorf("%s: %w; each line must be one whole object", place, bad.Err)
	}
	return fmt.Errorf("%s: %w", place, s.err)
}

// peek returns the kind of the next token, or 0 after an error.
func (s *scanner) peek() jsontext.Kind {
	if s.err != nil {
		return 0
	}
	next := s.decoder.PeekKind()
	if next == 0 {
		s.bracket() // for the error
	}
	return next
}

// bracket passes the start or the end of an object or array.
func (s *scanner) bracket() {
	if s.err == nil {
		_, s.err = s.decoder.ReadToken()
	}
}

// more reports whether an object or array has another item, and otherwise ends it.
func (s *scanner) more() bool {
	next := s.peek()
	if next == '}' || next == ']' {
		s.bracket()
		return false
	}
	return next != 0
}

// raw passes a name or a value, and returns its JSON.
func (s *scanner) raw() []byte {
	if s.err != nil {
		return nil
	}
	var value jsontext.Value
	value, s.err = s.decoder.ReadValue()
	return s.lines[s.at()-len(value) : s.at()]
}

// content returns a string's value, valid until the next call, and any other JSON as it is.
func (s *scanner) content(raw []byte) []byte {
	if len(raw) == 0 || raw[0] != '"' {
		return raw
	}
	inner := raw[1 : len(raw)-1]
	if bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	var err error
	if s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], raw); err != nil && !utf8.Valid(inner) {
		return inner // for the caller to refuse, if it needs the value
	} else if err != nil {
		s.fail(fmt.Errorf("%s has half of a surrogate pair, which is no character; correct it", text.Quote(inner)))
	}
	return s.unquoted
}

// kindOf returns the kind of a scalar, which for a number tells the types that hold it.
func kindOf(raw []byte) kind {
	const alwaysExact, alwaysFinite = 15, 300 // characters
	switch {
	case len(raw) == 0 || raw[0] == 'n' || raw[0] == '{' || raw[0] == '[':
		return 0
	case raw[0] == '"':
		return isString
	case raw[0] == 't' || raw[0] == 'f':
		return isBool
	}
	var point, letter bool
	for _, c := range raw {
		point, letter = point || c == '.', letter || c > '9'
	}
	switch integer := !point && !letter; {
	case integer && len(raw) > alwaysExact:
		if n, err := strconv.ParseInt(string(raw), 10, 64); err != nil {
			return isHuge
		} else if n > 1<<53 || n < -1<<53 {
			return isLong
		}
		return isInt
	case integer:
		return isInt
	case letter || len(raw) > alwaysFinite:
		// 1e999 is the way to write infinity in JSON.
		if _, err := strconv.ParseFloat(string(raw), 64); err != nil && !bytes.HasSuffix(raw, []byte("1e999")) {
			return isHuge
		}
	}
	return isFloat
}
