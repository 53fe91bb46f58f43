package crs

import (
	"strings"
	"unicode"
)

// named reports whether the columns are named like longitude and latitude, in that order.
func (p Points) named() bool { return p.LonLat || namesLongitude(p.X) && namesLatitude(p.Y) }

func namesLongitude(column string) bool {
	word := lastWord(column)
	return word == "lon" || word == "lng" || word == "long" || strings.HasSuffix(word, "longitude")
}

func namesLatitude(column string) bool {
	word := lastWord(column)
	return word == "lat" || strings.HasSuffix(word, "latitude")
}

// lastWord returns "lat" for pickup_lat, place.LAT, startLat and lat2, but not for flat.
func lastWord(name string) string {
	letters := []rune(strings.TrimRightFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }))
	start := len(letters)
	for start > 0 && unicode.IsLetter(letters[start-1]) {
		if start < len(letters) && unicode.IsUpper(letters[start]) && unicode.IsLower(letters[start-1]) {
			break
		}
		start--
	}
	return strings.ToLower(string(letters[start:]))
}
