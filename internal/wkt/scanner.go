package wkt

import (
	"fmt"
	"strconv"
)

// scanner keeps its first error, after which it sees no more text.
type scanner struct {
	text []byte
	at   int
	err  error
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c != ' ' && (c < '\t' || c > '\r') {
			return c
		}
	}
	return 0
}

func (s *scanner) atEnd() bool {
	s.peek()
	return s.at == len(s.text)
}

// word returns the next name or number without passing it.
func (s *scanner) word() []byte {
	s.peek()
	rest := s.text[s.at:]
	for i, c := range rest {
		if endsWord(c) {
			return rest[:i]
		}
	}
	return rest
}

func endsWord(c byte) bool { return c <= ')' || c == ',' || c == ';' || c == '=' }

func (s *scanner) keyword(name string) bool {
	if s.peek()|0x20 != name[0]|0x20 || !equalFold(s.word(), name) {
		return false
	}
	s.at += len(name)
	return true
}

// equalFold compares a word with a name made of ASCII letters.
func equalFold(word []byte, name string) bool {
	if len(word) != len(name) {
		return false
	}
	for i, c := range word {
		if c|0x20 != name[i]|0x20 {
			return false
		}
	}
	return true
}

func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) expect(c byte) {
	if !s.accept(c) {
		s.unexpected(strconv.Quote(string(c)))
	}
}

// open starts a list, and reports whether it has an item.
func (s *scanner) open() bool {
	if s.accept('(') {
		return true
	}
	if !s.keyword("EMPTY") {
		s.unexpected(`"(" or EMPTY`)
	}
	return false
}

// more reports whether a list has another item, and otherwise ends it.
func (s *scanner) more() bool {
	if s.accept(',') {
		return true
	}
	if !s.accept(')') {
		s.unexpected(`"," or ")"`)
	}
	return false
}

func (s *scanner) unexpected(want string) {
	if s.err != nil {
		return
	}
	found := "the end of the text"
	if !s.atEnd() {
		found = strconv.Quote(string(s.text[s.at:min(s.at+24, len(s.text))]))
	}
	s.fail(fmt.Errorf("not valid WKT: expected %s, found %s", want, found))
}

func (s *scanner) fail(err error) {
	if err != nil && s.err == nil {
		s.err, s.text = err, s.text[:s.at]
	}
}

func (s *scanner) finish() error {
	if !s.atEnd() {
		s.unexpected("nothing after the geometry")
	}
	return s.err
}
