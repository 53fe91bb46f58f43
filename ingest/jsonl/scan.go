package jsonl

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// scanner reads JSON in place, a line at a time. A general decoder spends
// several times as long on a small object as all the rest of the job.
//
// It takes what RFC 8259 does, and also Python's NaN and Infinity and bytes that
// are not UTF-8. Its data ends with a line feed and has text.Padding, so no
// token can run past it. After a failure it rests on that line feed, where
// every loop ends. That, and a line feed ending a row, set it apart from
// jsonscan.Cursor, which checks for the end of its data at every step.
type scanner struct {
	data    []byte
	at      int
	depth   int
	scratch []byte
	err     error
	errAt   int
}

// The lowest and the highest bit of each byte, for testing eight bytes at once.
const ones, tops = 0x0101010101010101, 0x8080808080808080

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err, s.errAt = err, s.at
	}
	s.at = len(s.data) - 1
}

func (s *scanner) expected(what string) {
	if s.err != nil {
		return
	}
	rest, _, _ := bytes.Cut(s.data[s.at:], []byte("\n"))
	if rest = bytes.TrimSpace(rest); len(rest) == 0 {
		s.fail(fmt.Errorf("the line ends where JSON needs %s; keep each object on one line, and check whether the file was cut short", what))
	} else {
		s.fail(fmt.Errorf("found %s where JSON needs %s; each line must be one whole object", text.Quote(rest), what))
	}
}

// peek passes over spaces and returns the next byte.
func (s *scanner) peek() byte {
	for {
		if c := s.data[s.at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' {
			return c
		}
		s.at++
	}
}

// nextRow moves to the opening brace of the next line that is not blank.
func (s *scanner) nextRow() bool {
	for s.err == nil && s.at < len(s.data) {
		switch s.peek() {
		case '{':
			return true
		case '\n':
			s.at++
		default:
			s.expected("an object")
		}
	}
	return false
}

func (s *scanner) endRow() {
	if s.peek() != '\n' {
		s.expected("the end of the line")
	}
}

// enter passes the opening bracket, and reports whether an item follows.
func (s *scanner) enter(closing byte) bool {
	if s.depth++; s.depth > format.MaxDepth {
		s.fail(fmt.Errorf("nested deeper than the limit of %d; flatten the object", format.MaxDepth))
		return false
	}
	if s.at++; s.peek() != closing {
		return true
	}
	s.at++
	s.depth--
	return false
}

// more passes what follows an item, and reports whether another does.
func (s *scanner) more(closing byte) bool {
	switch s.peek() {
	case ',':
		s.at++
		return true
	case closing:
		s.at++
		s.depth--
	default:
		s.expected("a comma or " + string(closing))
	}
	return false
}

// key reads a member's name and colon. The name is valid until the next string is read.
func (s *scanner) key() (name []byte) {
	if s.peek() != '"' {
		s.expected("a name in double quotes")
		return nil
	}
	if name = s.text(); s.peek() == ':' {
		s.at++
	} else {
		s.expected("a colon")
	}
	return name
}

// text reads a string. Its value is valid until the next one is read.
func (s *scanner) text() []byte {
	start := s.at
	escaped := s.skipString()
	if s.err != nil {
		return nil
	}
	if !escaped {
		return s.data[start+1 : s.at-1]
	}
	var err error
	if s.scratch, err = jsontext.AppendUnquote(s.scratch[:0], s.data[start:s.at]); err != nil {
		if raw := s.data[start+1 : s.at-1]; !utf8.Valid(raw) {
			return raw // for the caller to refuse, if it needs the value
		}
		s.fail(fmt.Errorf("%s has half of a surrogate pair, which is no character; correct it", text.Quote(s.data[start+1:s.at-1])))
	}
	return s.scratch
}

func (s *scanner) skipString() (escaped bool) {
	data := s.data
	for at := s.at + 1; ; {
		word := binary.LittleEndian.Uint64(data[at : at+8])
		// The lowest quote, backslash or control character is the lowest byte to borrow.
		found := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & tops
		if at += bits.TrailingZeros64(found) / 8; found == 0 {
			continue
		}
		if s.at = at + 1; data[at] == '"' {
			return escaped
		}
		length := escapeLength(data[at:])
		if length == 0 {
			s.at = at
			s.expected("a closing quote or a valid escape")
			return false
		}
		at, escaped = at+length, true
	}
}

func escapeLength(b []byte) int {
	switch {
	case b[0] != '\\':
	case b[1] == 'u' && len(b) > 6 && len(bytes.TrimLeft(b[2:6], "0123456789abcdefABCDEF")) == 0:
		return 6
	case bytes.IndexByte([]byte(`"\/bfnrt`), b[1]) >= 0:
		return 2
	}
	return 0
}

// skip passes any value and returns its kind. Of numbers it tells only integers from floats.
func (s *scanner) skip() kind {
	switch s.peek() {
	case '"':
		s.skipString()
		return isString
	case '{':
		for more := s.enter('}'); more; more = s.more('}') {
			s.key()
			s.skip()
		}
		return isObject
	case '[':
		for more := s.enter(']'); more; more = s.more(']') {
			s.skip()
		}
		return isList
	case 'n':
		return s.word("null", 0)
	case 't':
		return s.word("true", isBool)
	case 'f':
		return s.word("false", isBool)
	case 'N':
		return s.word("NaN", isFloat)
	}
	return s.skipNumber()
}

func (s *scanner) word(word string, k kind) kind {
	if end := s.at + len(word); end < len(s.data) && string(s.data[s.at:end]) == word {
		s.at = end
	} else {
		s.expected("a value")
	}
	return k
}

func (s *scanner) skipNumber() kind {
	data, at, k := s.data, s.at, isInt
	if data[at] == '-' {
		at++
	}
	if data[at] == 'I' {
		s.at = at
		return s.word("Infinity", isFloat)
	}
	end := digits(data, at)
	valid := end == at+1 || end > at && data[at] != '0'
	if data[end] == '.' {
		at, end = end+1, digits(data, end+1)
		valid, k = valid && end > at, isFloat
	}
	if data[end]|0x20 == 'e' {
		if at = end + 1; data[at] == '+' || data[at] == '-' {
			at++
		}
		end = digits(data, at)
		valid, k = valid && end > at, isFloat|hasExponent
	}
	if valid {
		s.at = end
	} else {
		s.expected("a value")
	}
	return k
}

// digits returns where the run of digits from at ends.
func digits(data []byte, at int) int {
	for {
		// Digits become 0 to 9, and adding 0x76 sets the top bit of any other byte.
		word := binary.LittleEndian.Uint64(data[at:at+8]) ^ ones*'0'
		n := bits.TrailingZeros64(((word+ones*0x76)|word)&tops) / 8
		if at += n; n < 8 {
			return at
		}
	}
}
