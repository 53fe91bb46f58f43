package shapefile

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/polyslab/polyslab/internal/option"
)

// encodingOf returns the encoding that the user chose, or else that of the .cpg,
// or else that of the table's language driver. It is nil if none of them says.
func encodingOf(chosen, codePage string, driver byte) (encoding.Encoding, error) {
	switch e := named(chosen); {
	case e != nil:
		return e, nil
	case chosen != "":
		return nil, option.Errorf("%v: %q is not a known encoding; use a name such as latin1, cp850 or shift_jis", option.Name("Encoding"), chosen)
	}
	switch e := named(codePage); {
	case e != nil:
		return e, nil
	case codePage != "" && !strings.EqualFold(codePage, "system") && !strings.EqualFold(codePage, "ansi") && !strings.EqualFold(codePage, "oem"):
		return nil, option.Errorf("the .cpg gives the encoding %.40q, which is not known; name it with %v", codePage, option.Name("Encoding"))
	}
	// The code page of 0x57 is whichever the writer's system had, and is often UTF-8 in truth.
	if driver == 0 || driver == 0x57 {
		return nil, nil
	}
	// Text under a driver that we lack is no guess of ours: it is refused unless it is UTF-8.
	return cmp.Or(named(driverCodePage(driver)), unicode.UTF8), nil
}

// named returns the encoding with a name or a code page's number, or nil.
func named(name string) encoding.Encoding {
	name = strings.ToLower(name)
	for _, prefix := range []string{"ansi ", "oem ", "cp"} {
		name = strings.TrimPrefix(name, prefix)
	}
	switch name {
	case "":
		return nil
	case "65001":
		name = "utf-8"
	case "932", "sjis":
		name = "shift_jis"
	case "936":
		name = "gbk"
	case "949":
		name = "euc-kr"
	case "950":
		name = "big5"
	case "10000":
		name = "macintosh"
	case "10007":
		name = "x-mac-cyrillic"
	}
	if letters, ok := upperHalves[name]; ok {
		return &singleByte{charmap.ISO8859_1, []rune(letters)}
	}
	if part, ok := strings.CutPrefix(name, "8859"); ok {
		name = "iso-8859-" + strings.TrimLeft(part, "-_")
	}
	for _, spelling := range []string{name, "windows-" + name} {
		if e, err := htmlindex.Get(spelling); err == nil {
			return e
		}
	}
	for _, e := range charmap.All { // for DOS's code pages, which the web does without
		if strings.HasSuffix(fmt.Sprint(e), "Code Page "+name) {
			return e
		}
	}
	return nil
}

// driverCodePage returns the code page of a dBASE language driver, or "".
func driverCodePage(driver byte) string {
	for _, page := range [...]struct{ name, drivers string }{
		{"437", "\x01\x09\x0b\x0d\x0f\x11\x15\x18\x19\x1b"},
		{"737", "\x6a\x86"},
		{"850", "\x02\x0a\x0e\x10\x12\x14\x16\x1a\x1d\x25\x37"},
		{"852", "\x1f\x22\x23\x40\x64\x87"},
		{"857", "\x6b\x88"},
		{"860", "\x24"},
		{"861", "\x67"},
		{"863", "\x1c\x6c"},
		{"865", "\x08\x17\x66"},
		{"866", "\x26\x65"},
		{"874", "\x50\x7c"},
		{"932", "\x13\x7b"},
		{"936", "\x4d\x7a"},
		{"949", "\x4e\x79"},
		{"950", "\x4f\x78"},
		{"1250", "\xc8"},
		{"1251", "\xc9"},
		{"1252", "\x03\x58\x59"},
		{"1253", "\xcb"},
		{"1254", "\xca"},
		{"1255", "\x7d"},
		{"1256", "\x7e"},
		{"1257", "\xcc"},
		{"10000", "\x04"},
		{"10006", "\x98"},
		{"10007", "\x96"},
		{"10029", "\x97"},
	} {
		if strings.IndexByte(page.drivers, driver) >= 0 {
			return page.name
		}
	}
	return ""
}
