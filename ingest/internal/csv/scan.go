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
	tabs      int  // how many a row of a tab-separated file has, or 0
}

// expect notes how many fields a row has.
func (s *syntax) expect(fields int) {
	if s.separator == '\t' {
		s.tabs = fields - 1
	}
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
	if s.separator == ' ' {
		start = open
	}
	after := start
	if data[open] == '"' {
		end := s.quoteEnd(data, open)
		switch {
		case end < 0 && s.tabs == 0:
			return field{}, errOpenQuote
		case end > open:
			if after = s.afterQuote(data, end); data[after] == s.separator || data[after] == s.eol {
				return field{open + 1, end, after, true}, nil
			}
			// Text such as `"Big" Apple` is taken as it stands, unless that would swallow rows.
			if bytes.IndexByte(data[open:end], s.eol) >= 0 {
				return field{}, errStrayQuote
			}
		}
	}
	stop := s.stop(data, after)
	return field{start, s.trimReturns(data, start, stop), stop, false}, nil
}

// afterQuote passes the closing quote at end, and any spaces after it.
func (s syntax) afterQuote(data []byte, end int) int {
	for end++; data[end] != s.eol && data[end] != s.separator && (data[end] == ' ' || data[end] == '\r'); {
		end++
	}
	return end
}

// quoteEnd returns the position of the quote that closes data[open], or -1 if
// there is none, or open itself if it is plain text.
//
// Many programs write TSV with no quoting at all. So a quote there is plain text
// if it does not close at the end of a field, or if it would join fields of a line
// that is just a row wide, or two lines that are each as wide as a row.
func (s syntax) quoteEnd(data []byte, open int) int {
	end := closingQuote(data, open)
	if s.tabs == 0 {
		return end
	}
	inside := data[open:]
	if end >= 0 {
		if after := s.afterQuote(data, end); data[after] != '\t' && data[after] != s.eol {
			return open
		}
		inside = data[open:end]
	}
	line := bytes.IndexByte(inside, s.eol)
	if line < 0 && bytes.IndexByte(inside, '\t') < 0 {
		return end
	}
	switch tabs, quotes := s.countInLine(data, open); {
	case line < 0 && tabs == s.tabs && quotes == 2:
		return open
	case line < 0 || tabs < s.tabs:
		return end
	}
	for line++; line <= len(inside) && open+line < len(data); line += bytes.IndexByte(data[open+line:], s.eol) + 1 {
		if tabs, _ := s.countInLine(data, open+line); tabs >= s.tabs {
			return open
		}
	}
	return end
}

// countInLine counts in the line of data[at], until the tabs are more than a row has.
func (s syntax) countInLine(data []byte, at int) (tabs, quotes int) {
	for i := at - 1; i >= 0 && data[i] != s.eol && tabs <= s.tabs; i-- {
		tabs, quotes = tabs+count(data[i] == '\t'), quotes+count(data[i] == '"')
	}
	for i := at; data[i] != s.eol && tabs <= s.tabs; i++ {
		tabs, quotes = tabs+count(data[i] == '\t'), quotes+count(data[i] == '"')
	}
	return tabs, quotes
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
		} else if c == s.separator && c != ' ' || c != ' ' && c != '\r' && c != '\t' && c != endOfFileMark {
			return start
		}
	}
}

// endOfFileMark is what DOS programs write after the last line.
const endOfFileMark = 0x1a

// cut returns the length of the whole rows in data, which starts with a row.
// It runs on one goroutine, so it looks only at the last rows where it can.
func (s syntax) cut(data []byte) int {
	if data = data[:bytes.LastIndexByte(data, s.eol)+1]; bytes.IndexByte(data, '"') < 0 {
		return len(data)
	}
	// A lone quote after other text either closes a field or is plain text, so
	// whatever came before, what follows it is outside quotes.
	const lookBack = 1 << 14
	last := len(data) - 1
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
			quote = s.quoteEnd(data, quote)
		}
		if !found || quote < 0 {
			return end
		}
		from = quote + 1
	}
}

// startsField reports whether only spaces lie between data[i] and a separator or line start.
func (s syntax) startsField(data []byte, i int) bool {
	for i > 0 && data[i-1] == ' ' && s.separator != ' ' {
		i--
	}
	return i == 0 || data[i-1] == s.separator || data[i-1] == s.eol
}
