package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// FuzzCursor compares what a cursor accepts, and the strings that it reads, with the standard library.
func FuzzCursor(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,true,null,"\u00e9\n"],"b":{"}":"\""}}`, `-0.5`, `01`, `1.`, `1e`, `"\x"`, `"a\`, `[1,]`, `"longer than a word: \u00e9"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if strings.ContainsAny(value, "NI") || strings.Contains(strings.ToLower(value), `\ud`) || len(value) > format.MaxDepth {
			return
		}
		data, valid := []byte(value), json.Valid([]byte(value))
		strict := Cursor{Data: data, Verbatim: true}
		if strict.Skip(); (strict.Err == nil && strict.AtEnd()) != valid {
			t.Fatalf("%q: got %v", value, strict.Err)
		}
		var want string
		switch c := (Cursor{Data: data}); {
		case c.Peek() == '{':
			if c.PassObject(); valid && (c.Err != nil || !c.AtEnd()) {
				t.Errorf("%q: passed to byte %d: %v", value, c.At, c.Err)
			}
		case c.Peek() == '"' && json.Unmarshal(data, &want) == nil && utf8.Valid(data):
			if got := c.Text(); string(got) != want || c.Err != nil {
				t.Errorf("%q: read as %q, %v", value, got, c.Err)
			}
		}
	})
}
