package coords

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/polyslab/polyslab/internal/option"
)

// axis is what a column's name says that it holds.
type axis uint8

const (
	unknown axis = iota
	plainX
	plainY
	longitude
	latitude
	easting
	northing
)

func (a axis) partner() axis {
	return [...]axis{unknown, plainY, plainX, latitude, longitude, northing, easting}[a]
}

func (a axis) isX() bool { return a == plainX || a == longitude || a == easting }

// axisOf splits a name such as "pickup_lon" into its prefix and its axis.
func axisOf(name string) (prefix string, a axis) {
	name = strings.TrimSpace(name)
	for _, end := range [...]struct {
		word string
		axis axis
	}{
		{"longitude", longitude}, {"long", longitude}, {"lon", longitude}, {"lng", longitude},
		{"latitude", latitude}, {"lat", latitude}, {"x", plainX}, {"y", plainY},
	} {
		at := len(name) - len(end.word)
		if at >= 0 && strings.EqualFold(name[at:], end.word) && (len(end.word) > 4 || startsWord(name, at)) {
			return fold(name[:at]), end.axis
		}
	}
	return "", unknown
}

// qualifiers matches what may follow an axis in a name: a unit, a notation or a datum.
var qualifiers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\s*[(\[].*[)\]]|[ _.-]*(dd|dms|deg(rees?)?|dec(imal)?|coord(inate)?s?|wgs_?84|nad_?83)|[ _.-]+(m|ft|4326))+$`)
})

// looseAxisOf is axisOf for names such as "LAT_DD", "Lat.", "# lon", "Easting" and "latitude (degrees_north)".
func looseAxisOf(name string) (stem string, a axis) {
	name = strings.Trim(name, "#. \t")
	if at := qualifiers().FindStringIndex(name); at != nil {
		// The rest pairs LAT_DD with LON_DD rather than LON_DMS, but units differ by axis.
		rest, _, _ := strings.Cut(strings.ReplaceAll(name[at[0]:], "[", "("), "(")
		name, stem = name[:at[0]], fold(rest)
	}
	if prefix, found := strings.CutSuffix(fold(name), "easting"); found {
		return prefix + stem, easting
	} else if prefix, found := strings.CutSuffix(fold(name), "northing"); found {
		return prefix + stem, northing
	}
	prefix, a := axisOf(name)
	return prefix + stem, a
}

// startsWord tells the x of "pos_x" and "posX" from that of "tax".
func startsWord(name string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(name[:at])
	return !unicode.IsLetter(before) || unicode.IsLower(before) && unicode.IsUpper(rune(name[at]))
}

// pairs returns x, y, x, y, ... for the columns named as pairs. Pairs within
// structs count only if there is none at the top level.
func (all columns) pairs(axisOf func(string) (string, axis)) columns {
	type key struct {
		prefix string
		axis   axis
	}
	byKey := map[key]columns{}
	for _, c := range all {
		prefix, axis := axisOf(c.name)
		byKey[key{prefix, axis}] = append(byKey[key{prefix, axis}], c)
	}
	var top, nested columns
	for _, x := range all {
		prefix, axis := axisOf(x.name)
		if !axis.isX() {
			continue
		}
		// Two partners are enough to show that the choice is open.
		partners := byKey[key{prefix, axis.partner()}]
		for _, y := range partners[:min(len(partners), 2)] {
			if len(x.path) == 1 {
				top = append(top, x, y)
			} else {
				nested = append(nested, x, y)
			}
		}
	}
	if top == nil {
		return nested
	}
	return top
}

// namedPair returns the columns given by name. If only one is given, as for the
// z of a 3D log, the other is the one named for its axis behind the same prefix.
func (all columns) namedPair(names Names) (*Columns, error) {
	given, err := all.named(cmp.Or(names.X, names.Y))
	if err != nil {
		return nil, err
	}
	var other column
	if names.X != "" && names.Y != "" {
		other, err = all.named(names.Y)
	} else {
		other, err = all.partnerOf(given, names.X == "")
	}
	switch {
	case err != nil:
		return nil, err
	case given.name == other.name:
		return nil, option.Errorf("%v and %v are both column %q; name two columns", optionX, optionY, given.name)
	case names.X == "":
		return pair(other, given, asked), nil
	}
	return pair(given, other, asked), nil
}

func (all columns) partnerOf(given column, wantX bool) (column, error) {
	_, givenAxis := axisOf(given.name)
	var best columns
	longest := 0
	for _, c := range all {
		prefix, axis := axisOf(c.name)
		fits := axis != unknown && axis.isX() == wantX && (givenAxis == unknown || axis == givenAxis.partner())
		if !fits || len(prefix) < longest || !strings.HasPrefix(fold(given.name), prefix) {
			continue
		}
		if len(prefix) > longest {
			best, longest = nil, len(prefix)
		}
		best = append(best, c)
	}
	if len(best) != 1 {
		return column{}, option.Errorf("cannot tell which column goes with %q; set both %v and %v; the columns are %v", given.name, optionX, optionY, all)
	}
	return best[0], nil
}

// pair returns two columns, which for want of another reason were taken for their names.
func pair(x, y column, reason string) *Columns {
	_, first := looseAxisOf(x.name)
	_, second := looseAxisOf(y.name)
	c := &Columns{Paths: [][]int{x.path, y.path}, Names: []string{x.name, y.name}, LonLat: first == longitude && second == latitude}
	if c.Reason = cmp.Or(reason, "named like x and y"); c.LonLat {
		c.Reason = cmp.Or(reason, "named like longitude and latitude")
	}
	return c
}
