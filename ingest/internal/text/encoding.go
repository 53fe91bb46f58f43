package text

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/option"
)

// Charset is how a file's text is stored.
type Charset struct {
	encoding encoding.Encoding // nil if the bytes are taken as they are
	Mark     string            // the byte-order mark that the file starts with
}

var marked = [...]Charset{
	{nil, "\xef\xbb\xbf"},
	{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"},
	{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"},
}

// Decode returns r as UTF-8 without its byte-order mark, which overrides the
// named encoding. With neither, bytes pass untouched, valid or not.
func Decode(r io.Reader, name string) (io.Reader, Charset, error) {
	var charset Charset
	if name != "" {
		named, err := htmlindex.Get(name)
		if err != nil {
			return nil, charset, option.Errorf("%v: %q is not a known encoding; use a name such as latin1, windows-1250, shift_jis or utf-16",
				option.Name("Encoding"), name)
		}
		if named != unicode.UTF8 {
			charset.encoding = named
		}
	}
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(3)
	if err != nil && err != io.EOF {
		return nil, charset, err
	}
	for _, c := range marked {
		if bytes.HasPrefix(start, []byte(c.Mark)) {
			charset = c
		}
	}
	_, err = buffered.Discard(len(charset.Mark))
	if charset.encoding == nil {
		return buffered, charset, err
	}
	return charset.encoding.NewDecoder().Reader(buffered), charset, err
}

// Encode turns the buffer's UTF-8 back into the charset.
func (c Charset) Encode(b *table.Buffer) (err error) {
	if c.encoding == nil {
		return nil
	}
	if b.Data, err = c.encoding.NewEncoder().Bytes(b.Data); err != nil {
		return option.Errorf("the output has a character that %v cannot hold; check %v, or convert the points to UTF-8",
			c.encoding, option.Name("Encoding"))
	}
	return nil
}
