// Package charset turns the text of a file into UTF-8.
//
// It may import golang.org/x/text and internal/option.
package charset

import (
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/polyslab/polyslab/internal/option"
)

// Named returns the encoding with a name such as "latin1" or "shift_jis".
// For an empty name, and for UTF-8, it returns one that changes nothing.
func Named(name string) (encoding.Encoding, error) {
	e, err := htmlindex.Get(name)
	switch {
	case name == "" || e == unicode.UTF8:
		return encoding.Nop, nil
	case err != nil:
		return nil, option.Errorf("%v: %q is not a known text encoding; try utf-8, latin1, windows-1251, shift_jis or gbk", option.Name("Encoding"), name)
	}
	return e, nil
}

// Reader decodes r as its byte-order mark says, or else from the named encoding.
func Reader(r io.Reader, name string) (io.Reader, error) {
	e, err := Named(name)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(r, unicode.BOMOverride(e.NewDecoder())), nil
}

// NotUTF8 returns the error for text that needs an encoding to be named.
func NotUTF8(text []byte) error {
	return option.Errorf("the text %.60q is not UTF-8; set %v to the file's encoding, such as latin1", text, option.Name("Encoding"))
}
