package crs

import (
	"errors"
	"strings"
	"testing"
)

func TestShiftsFollowThePlace(t *testing.T) {
	const ed50, tokyo = "EPSG:4230", "EPSG:4301"
	var (
		turkey, australia = Extent{32, 39, 33, 40}, Extent{140, -30, 150, -20}
		world             = Extent{-180, -90, 180, 90}
	)
	_, err := Align(Points{Given: LonLat}, ed50, australia)
	wantError(t, err, "no shift is known between the datum of ED50 (EPSG:4230) and WGS 84 where the polygons lie")
	_, err = Align(Points{Given: LonLat}, "EPSG:27700", Extent{-3, 51, -2, 52})
	wantError(t, err, "the polygons look like degrees")

	for _, tc := range []struct {
		name, from, to string
		extent         Extent
		point          place
		fault, note    string
	}{
		{"2 m is good enough", LonLat, ed50, turkey, place{32.5, 39.5}, "", ""},
		{"and is found under a map of the world", ed50, LonLat, world, place{32.5, 39.5}, "", ""},
		{"a coarse shift", LonLat, "EPSG:4267", Extent{-150, 61, -149, 62}, place{-149.9, 61.2}, "", "has an accuracy of 12 m"},
		{"a point where no shift is meant for", ed50, LonLat, world, place{145, -25}, "", "no known accuracy"},
		{"points and polygons where none is", ed50, LonLat, australia, place{145, -25}, "where the polygons lie", "no known accuracy"},
		{"points that are simply elsewhere", tokyo, LonLat, australia, place{139.7, 35.7}, "", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			survey := places{tc.point}.surveyed(mustAlign(t, tc.from, tc.to, tc.extent), 1)
			wantError(t, survey.Check(), tc.fault)
			wantError(t, errors.Join(survey.Notes()...), tc.note)
		})
	}
}

func TestAShiftOfNothingLeavesEveryBit(t *testing.T) {
	const korea2000 = "EPSG:4737"
	if x, y := applyOne(mustAlign(t, LonLat, korea2000, Extent{126, 37, 128, 38}), 127.1, 37.3); x != 127.1 || y != 37.3 {
		t.Errorf("got %v, %v", x, y)
	}
}

func TestEveryDatumsShiftsCanBeNumberedByAByte(t *testing.T) {
	for line := range strings.Lines(datumTable) {
		if id, _, _ := strings.Cut(line, "\t"); line[0] != '#' && len(newDatum("", id).shifts()) > 255 {
			t.Errorf("datum %s has too many shifts", id)
		}
	}
}

func TestAModernEllipsoidAloneNeedsNoShift(t *testing.T) {
	for ellipsoid, accepted := range map[string]bool{"WGS 84": true, "GRS 1980": true, "Bessel 1841": false} {
		system := `GEOGCS["unknown",DATUM["Unknown based on ` + ellipsoid + ` ellipsoid",SPHEROID["` + ellipsoid +
			`",6378137,298.257]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]`
		a, err := Align(Points{Given: LonLat}, system, newYork)
		if accepted != (err == nil) || accepted && a.moves() {
			t.Errorf("%s: got %v, %v", ellipsoid, a, err)
		}
	}
}
