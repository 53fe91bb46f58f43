package jsonl

import (
	"errors"
	"io"
	"strings"
)

// arrayLines turns a JSON array into a line for each item, as it is read. It only
// finds where items end, and leaves checking them to the scanner.
type arrayLines struct {
	r                 io.Reader
	depth             int
	inString, escaped bool
	inWord            bool // whether the last byte was of a number or a word such as null
}

func (a *arrayLines) Read(b []byte) (int, error) {
	n, err := a.r.Read(b)
	out := b[:0]
	for _, c := range b[:n] {
		switch {
		case a.inString:
			a.inString, a.escaped = a.escaped || c != '"', !a.escaped && c == '\\'
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
			if !a.inWord {
				continue
			}
			c = ' ' // so that two words do not become one
		case a.depth == 0 && c != '[':
			return len(out), errors.New("text follows the JSON array; remove it")
		case c == '"':
			a.inString = true
		case c == '[' || c == '{':
			if a.depth++; a.depth == 1 {
				continue
			}
		case c == ']' || c == '}':
			if a.depth--; a.depth == 0 {
				c = '\n'
			} else if len(out) > 0 && out[len(out)-1] == ' ' {
				out = out[:len(out)-1]
			}
		case c == ',' && a.depth == 1:
			c = '\n'
		}
		out, a.inWord = append(out, c), strings.IndexByte("\"[]{},: \n", c) < 0
	}
	if err == io.EOF && a.depth > 0 {
		err = errors.New("the JSON array never closes; check whether the file was cut short")
	}
	return len(out), err
}
