package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

// syntax says how rows and fields end. Its methods take data that ends with
// eol and has text.Padding, except for cut.
//
// A quote is special only at the start of a field, after any spaces, so that
// 5" and 51°30'26" are plain text.
type syntax struct {
	separator byte
	eol       byte // a line feed, or a carriage return in a file that has no line feeds
}

var (
	errOpenQuote  = errors.New("a quote opens here and never closes; close it, or check whether the file was cut short")
	errStrayQuote = errors.New("a quote opens here and closes in the middle of a field on a later line; close it, and double any quote inside a quoted field")
)

// field is a range of a row's bytes.
type field struct {
	start, end int // of the value, within any quotes
	stop       int // the separator or line end that follows
	quoted     bool
}

// stop returns the position of the first separator or line end from start on.
func (s syntax) stop(data []byte, start int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; ; start += 8 {
		word := binary.LittleEndian.Uint64(data[start : start+8])
		a, b := word^ones*uint64(s.separator), word^ones*uint64(s.eol)
		// The lowest zero byte is the lowest to borrow without having had its top bit.
		if found := ((a-ones)&^a | (b-ones)&^b) & tops; found != 0 {
			return start + bits.TrailingZeros64(found)/8
		}
	}
}

// stopAt returns the position of the separator or line end that starts at i, or -1.
func (s syntax) stopAt(data []byte, i int) int {
	switch c := data[i]; {
	case c == s.separator || c == s.eol:
		return i
	case c == '\r' && data[i+1] == '\n':
		return i + 1
	}
	return -1
}

// field reads the field that begins at start.
func (s syntax) field(data []byte, start int) (field, error) {
	open := start
	for data[open] == ' ' {
		open++
	}
	after := start
	if data[open] == '"' {
		end := closingQuote(data, open)
		if end < 0 {
			return field{}, errOpenQuote
		}
		for after = end + 1; data[after] != s.eol && (data[after] == ' ' || data[after] == '\r'); {
			after++
		}
		if data[after] == s.separator || data[after] == s.eol {
			return field{open + 1, end, after, true}, nil
		}
		// Text such as `"Big" Apple` is taken as it stands, unless that would swallow rows.
		if bytes.IndexByte(data[open:end], s.eol) >= 0 {
			return field{}, errStrayQuote
		}
	}
	stop := s.stop(data, after)
	return field{start, s.trimReturns(data, start, stop), stop, false}, nil
}

// trimReturns moves stop back over the carriage returns before a line end.
func (s syntax) trimReturns(data []byte, start, stop int) int {
	if data[stop] == s.eol {
		for stop > start && data[stop-1] == '\r' {
			stop--
		}
	}
	return stop
}

// closingQuote returns the position of the quote that matches data[open], or -1.
func closingQuote(data []byte, open int) int {
	for i := open + 1; ; i += 2 {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return -1
		}
		if i += n; i+1 == len(data) || data[i+1] != '"' {
			return i
		}
	}
}

// appendValue adds the field's value, with doubled quotes made single.
func (f field) appendValue(dst, data []byte) []byte {
	value := data[f.start:f.end]
	for f.quoted {
		i := bytes.IndexByte(value, '"')
		if i < 0 {
			break
		}
		dst, value = append(dst, value[:i+1]...), value[i+2:]
	}
	return append(dst, value...)
}

// blankLine returns where the next line starts if the one at start holds only spaces, else start.
func (s syntax) blankLine(data []byte, start int) int {
	for i := start; ; i++ {
		if c := data[i]; c == s.eol {
			return i + 1
		} else if c == s.separator || c != ' ' && c != '\r' && c != '\t' && c != endOfFileMark {
			return start
		}
	}
}

// endOfFileMark is what DOS programs write after the last line.
const endOfFileMark = 0x1a

// cut returns the length of the whole rows in data, which starts with a row.
// It runs on one goroutine, so it looks only at the last rows where it can.
func (s syntax) cut(data []byte) int {
	if bytes.IndexByte(data, '"') < 0 {
		return bytes.LastIndexByte(data, s.eol) + 1
	}
	// A lone quote after other text either closes a field or is plain text, so
	// whatever came before, what follows it is outside quotes.
	const lookBack = 1 << 14
	last := bytes.LastIndexByte(data, s.eol)
	for i := last - 1; i > max(last-lookBack, 0); i-- {
		if data[i] == '"' && data[i+1] != '"' && data[i-1] != '"' && !s.startsField(data, i) {
			if end := s.cutFrom(data, i+1); end > 0 {
				return end
			}
			break
		}
	}
	return s.cutFrom(data, 0)
}

// cutFrom is cut, given a position outside quotes. It is 0 if no row ends after that.
func (s syntax) cutFrom(data []byte, from int) (end int) {
	for {
		plain, _, found := bytes.Cut(data[from:], []byte{'"'})
		if i := bytes.LastIndexByte(plain, s.eol); i >= 0 {
			end = from + i + 1
		}
		quote := from + len(plain)
		if found && s.startsField(data, quote) {
			quote = closingQuote(data, quote)
		}
		if !found || quote < 0 {
			return end
		}
		from = quote + 1
	}
}

// startsField reports whether only spaces lie between data[i] and a separator or line start.
func (s syntax) startsField(data []byte, i int) bool {
	for i > 0 && data[i-1] == ' ' {
		i--
	}
	return i == 0 || data[i-1] == s.separator || data[i-1] == s.eol
}
