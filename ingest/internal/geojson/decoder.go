package geojson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
)

// Decoder reads the JSON of a map with jsontext. It keeps its first error, after
// which it sees no more text, so that callers need check only once. An object is read by
//
//	for d.Open('{'); d.More(); {
//		key := d.Text()
//		// read the value
//	}
type Decoder struct {
	Data []byte // as it was written, where jsontext is given it masked
	Err  error

	json     jsontext.Decoder
	masked   bytes.Buffer
	base     int       // where in Data the input of json starts
	failedAt int       // in Data
	numbers  []float64 // of one array
}

// Text is checked for UTF-8 where it is used, so that the error can show it.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// masks pairs what is not JSON, but is found in its files, with JSON of the same
// length: the numbers that Python writes, and the separator of RFC 8142. They do
// no harm within strings, since every value is taken from the unmasked text.
var masks = [...][2][]byte{
	{[]byte("NaN"), []byte("0E0")},
	{[]byte("Infinity"), []byte("1E999999")},
	{{recordSeparator}, {' '}},
}

const longestMask = len("Infinity")

func mask(data []byte) []byte {
	for _, m := range masks {
		if bytes.Contains(data, m[0]) {
			data = bytes.ReplaceAll(data, m[0], m[1])
		}
	}
	return data
}

// Start begins to read data from an offset.
func (d *Decoder) Start(data []byte, at int) {
	d.Data, d.base, d.Err, d.masked = data, at, nil, *bytes.NewBuffer(mask(data[at:]))
	d.json.Reset(&d.masked, lenient)
}

// At returns the offset in Data of the error, or else of the end of what was read last.
func (d *Decoder) At() int {
	if d.Err != nil {
		return d.failedAt
	}
	return d.base + int(d.json.InputOffset())
}

// Line returns the number of line ends before At.
func (d *Decoder) Line() int { return bytes.Count(d.Data[:d.At()], []byte{'\n'}) }

// Fail stops the decoder, unless err is nil or it has stopped already.
func (d *Decoder) Fail(err error) {
	if err != nil && d.Err == nil {
		d.failedAt = d.At()
		d.Err = err
	}
}

// check fails with what jsontext has found, and reports whether all is well.
func (d *Decoder) check(err error) bool {
	if err == nil {
		return true
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF):
		d.Fail(errors.New("the text ends early; it is cut short or its brackets do not match"))
	case !ok:
		d.Fail(err)
	case syntax.Err.Error() == "exceeded max depth": // jsontext exports neither the error nor the limit
		d.Fail(errors.New("nested deeper than the limit of 10000"))
	default:
		at := min(max(d.base+int(syntax.ByteOffset), 0), len(d.Data))
		d.Err, d.failedAt = fmt.Errorf("not valid JSON: %w, at %.24q; correct it", syntax.Err, d.Data[at:min(at+96, len(d.Data))]), at
	}
	return false
}

// Peek returns the kind of the next token, or 0 if there is none or it is not valid.
func (d *Decoder) Peek() jsontext.Kind {
	if d.Err != nil {
		return 0
	}
	return d.json.PeekKind()
}

// Raw checks and passes a value, and returns its text.
func (d *Decoder) Raw() []byte {
	if d.Err != nil {
		return nil
	}
	value, err := d.json.ReadValue()
	if !d.check(err) {
		return nil
	}
	end := d.At()
	return d.Data[end-len(value) : end]
}

func (d *Decoder) token() {
	_, err := d.json.ReadToken()
	d.check(err)
}

// expect fails unless the next token is of a kind.
func (d *Decoder) expect(kind jsontext.Kind) bool {
	if d.Peek() == kind {
		return true
	}
	d.Fail(fmt.Errorf("expected %q, found %.24q", kind, d.Raw()))
	return false
}

// Open starts an object or an array.
func (d *Decoder) Open(bracket jsontext.Kind) {
	if d.expect(bracket) {
		d.token()
	}
}

// More reports whether an object or array has another item, and otherwise ends it.
func (d *Decoder) More() bool {
	if next := d.Peek(); next != '}' && next != ']' && next != 0 {
		return true
	}
	if d.Err == nil {
		d.token()
	}
	return false
}

// Null passes the next value if it is null.
func (d *Decoder) Null() bool { return d.Peek() == 'n' && d.Raw() != nil }

// End fails unless only white space is left.
func (d *Decoder) End() {
	if rest := bytes.TrimSpace(d.Data[d.At():]); len(rest) > 0 {
		d.Fail(fmt.Errorf("expected the end of the text, found %.24q", rest[:min(96, len(rest))]))
	}
}

// Deeper fails if a reader has nested too deep to go on.
func (d *Decoder) Deeper(depth int) {
	if depth >= format.MaxDepth {
		d.Fail(fmt.Errorf("geometries nest deeper than the limit of %d", format.MaxDepth))
	}
}

// Text reads a string or a member's name.
func (d *Decoder) Text() []byte {
	if !d.expect('"') {
		return nil
	}
	return d.unquote(d.Raw())
}

// unquote returns a part of quoted unless that has escapes.
func (d *Decoder) unquote(quoted []byte) []byte {
	if d.Err != nil {
		return nil
	}
	if inner := d.checked(quoted[1 : len(quoted)-1]); bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	plain, _ := jsontext.AppendUnquote(nil, quoted) // half a surrogate pair, which JavaScript writes freely, is U+FFFD
	return plain
}

func (d *Decoder) checked(value []byte) []byte {
	if !utf8.Valid(value) {
		d.Fail(text.NotUTF8(value))
	}
	return value
}

// Properties hands each member of an object to put, and reports whether one is named "id".
func (d *Decoder) Properties(put func(name []byte, value table.Value)) (hasID bool) {
	for d.Open('{'); d.More(); {
		name := d.Text()
		put(name, d.Value())
		hasID = hasID || string(name) == "id"
	}
	return hasID
}

// Value reads any value. An object or an array is given as its JSON text, and
// so is an integer too long for an int64.
func (d *Decoder) Value() (null table.Value) {
	raw := d.Raw()
	if raw == nil {
		return null
	}
	switch raw[0] {
	case '"':
		return table.Text(d.unquote(raw))
	case '{', '[':
		compact := jsontext.Value(bytes.Clone(d.checked(raw)))
		_ = compact.Compact() // it leaves the text as it was if that holds a NaN
		return table.Text(compact)
	case 't', 'f':
		return table.Bool(raw[0] == 't')
	}
	switch v, _ := d.number(raw); {
	case math.IsNaN(v):
		return null
	case v != math.Trunc(v) || bytes.ContainsAny(raw, ".eEI"):
		return table.Float(v)
	case math.Abs(v) < 1<<53:
		return table.Int(int64(v))
	}
	if wide, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return table.Int(wide)
	}
	return table.Text(raw)
}

// number reads the number that starts what Raw has checked, and returns its length. Null is NaN.
func (d *Decoder) number(raw []byte) (v float64, n int) {
	// No letter follows a number, unless a mask made it look like more digits.
	if v, n = decimal.Parse(raw); n > 0 && (n == len(raw) || raw[n] != 'N' && raw[n] != 'I') {
		return v, n
	}
	if n = bytes.IndexAny(raw, ",] \t\r\n"); n < 0 {
		n = len(raw)
	}
	switch string(raw[:n]) {
	case "Infinity":
		return math.Inf(1), n
	case "-Infinity":
		return math.Inf(-1), n
	case "null", "NaN":
	default:
		d.Fail(fmt.Errorf("expected a number, without quotes, found %.24q", raw[:n]))
	}
	return math.NaN(), n
}

// Arrays walks what Raw has checked, and reports whether it is numbers in arrays
// nested depth deep. It calls closed at the end of each array, with 1 and its
// numbers for the innermost, 2 for the one around those, and so on.
func (d *Decoder) Arrays(raw []byte, depth int, closed func(level int, numbers []float64)) (nested bool) {
	level := depth + 1
	for i := 0; i < len(raw) && d.Err == nil; i++ {
		switch c := raw[i]; {
		case c <= ' ' || c == ',':
		case c == '[' && level > 1:
			level--
		case c == ']':
			closed(level, d.numbers)
			level, d.numbers = level+1, d.numbers[:0]
		case c == '[' || level != 1:
			d.numbers = d.numbers[:0]
			return false
		default:
			v, n := d.number(raw[i:])
			d.numbers, i = append(d.numbers, v), i+n-1
		}
	}
	d.numbers = d.numbers[:0]
	return true
}
