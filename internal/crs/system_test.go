package crs

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

const (
	esriLonLat = `GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]`
	esriDutch  = `PROJCS["RD_New",GEOGCS["GCS_Amersfoort",DATUM["D_Amersfoort",SPHEROID["Bessel_1841",6377397.155,299.1528128]],PRIMEM["Greenwich",0.0],` +
		`UNIT["Degree",0.0174532925199433]],PROJECTION["Double_Stereographic"],PARAMETER["False_Easting",155000.0],PARAMETER["False_Northing",463000.0],` +
		`PARAMETER["Central_Meridian",5.38763888888889],PARAMETER["Scale_Factor",0.9999079],PARAMETER["Latitude_Of_Origin",52.15616055555555],UNIT["Meter",1.0]]`
	esriLongIsland = `PROJCS["NAD_1983_StatePlane_New_York_Long_Island_FIPS_3104_Feet",GEOGCS["GCS_North_American_1983",DATUM["D_North_American_1983",` +
		`SPHEROID["GRS_1980",6378137.0,298.257222101]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Lambert_Conformal_Conic"],` +
		`PARAMETER["False_Easting",984250.0],PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",-74.0],PARAMETER["Standard_Parallel_1",40.66666666666666],` +
		`PARAMETER["Standard_Parallel_2",41.03333333333333],PARAMETER["Latitude_Of_Origin",40.16666666666666],UNIT["Foot_US",0.3048006096012192]]`
	esriMercator = `PROJCS["World_Mercator",` + esriLonLat + `,PROJECTION["Mercator"],PARAMETER["Standard_Parallel_1",0.0],UNIT["Meter",1.0]]`
	esriRobinson = `PROJCS["World_Robinson",` + esriLonLat + `,PROJECTION["Robinson"],PARAMETER["Central_Meridian",0.0],UNIT["Meter",1.0]]`
	siteGrid     = `LOCAL_CS["Mine grid",UNIT["metre",1]]`
	rotatedPole  = `GEOGCRS["Rotated",BASEGEOGCRS["WGS 84",DATUM["World Geodetic System 1984",ELLIPSOID["WGS 84",6378137,298.257223563]]],` +
		`DERIVINGCONVERSION["Pole",METHOD["Pole rotation"],PARAMETER["Latitude of rotated pole",40]],CS[ellipsoidal,2],ANGLEUNIT["degree",0.0174532925199433]]`
)

func TestSpellingsOfOneSystemNeedNoTransform(t *testing.T) {
	for _, spellings := range [][]string{
		{
			"EPSG:4326", " epsg:4326\n", "4326", "EPSG 4326", "WGS 84", "OGC:CRS84", "CRS:84", "srid:4326", "SRID=4326", "+init=epsg:4326",
			"urn:ogc:def:crs:OGC:1.3:CRS84", "urn:ogc:def:crs:EPSG::4326", "urn:x-ogc:def:crs:EPSG:6.6:4326", "EPSG:4326+5773", "EPSG:4979",
			"http://www.opengis.net/def/crs/EPSG/0/4326", "http://www.opengis.net/def/crs/OGC/1.3/CRS84", "http://www.opengis.net/gml/srs/epsg.xml#4326",
			`"EPSG:4326"`, strconv.Quote(esriLonLat), `{"id": {"authority": "EPSG", "code": 4326}}`,
			esriLonLat, "\uFEFF" + esriLonLat + "\r\n\x00", strings.ToLower(esriLonLat), strings.NewReplacer("[", " (\n", "]", " )").Replace(esriLonLat),
			// These count as one datum.
			"OGC:CRS83", "EPSG:6318", "EPSG:4617", "EPSG:4258", "EPSG:4171", "EPSG:4619", "EPSG:4283", "EPSG:7844", "EPSG:4674", "EPSG:4612", "EPSG:6668", "EPSG:4167",
		},
		{"EPSG:2263", "ESRI:102718", esriLongIsland, "urn:ogc:def:crs,crs:EPSG::2263,crs:EPSG::6360"},
		{"EPSG:32632", "EPSG:25832"},
		{"EPSG:3857", "EPSG:900913", "ESRI:102100", "EPSG:102100", "ESRI:102113", "EPSG:3785", strings.Replace(esriMercator, "World_", "WGS_84_Pseudo_", 1)},
		{"EPSG:28992", "EPSG:7415", esriDutch},
		{"EPSG:3395", esriMercator},
		// We cannot project the rest.
		{"ESRI:54030", esriRobinson},
		{strings.Replace(esriRobinson, "World", "My", 1), strings.Replace(esriRobinson, "World", "Your", 1)},
		{siteGrid, strings.ReplaceAll(siteGrid, ",", ",\n  ")},
		{rotatedPole},
		{"IGNF:LAMB93"},
	} {
		for _, spelling := range spellings {
			if a := mustAlign(t, spellings[0], spelling, emptyExtent()); a.String() != "" || !Equal(spellings[0], spelling) {
				t.Errorf("%s is transformed %v", spelling, a)
			}
		}
	}
}

func TestPairsThatAreRefused(t *testing.T) {
	edit := func(text, old, new string) string { return strings.Replace(text, old, new, 1) }
	for _, tc := range []struct{ from, to, want string }{
		{LonLat, "EPSG:27200", `the projection "New Zealand Map Grid" is not supported`},
		{LonLat, "EPSG:4044", "points in WGS 84 (EPSG:4326) to polygons in Unknown datum based upon the Everest"},
		{LonLat, edit(esriLonLat, "D_WGS_1984", "D_Mine"), "no shift is known"},
		{"ESRI:54030", edit(esriRobinson, `Meridian",0.0`, `Meridian",150.0`), "is not supported"},
		{"ESRI:54030", edit(esriRobinson, `"Meter",1.0`, `"Foot",0.3048`), "is not supported"},
		{LonLat, edit(esriLongIsland, `"False_Northing",0.0`, `"XY_Plane_Rotation",12`), `parameter "xyplanerotation"`},
		{LonLat, edit(esriLongIsland, `UNIT["Foot_US"`, `AXIS["X",WEST],AXIS["Y",NORTH],UNIT["Foot_US"`), "axes that point west"},
		{LonLat, edit(esriLongIsland, "40.66666666666666", "-41.03333333333333"), "impossible"},
		{LonLat, siteGrid, "only geographic and projected"},
		{LonLat, rotatedPole, "only geographic and projected"},
		{siteGrid, edit(siteGrid, "Mine", "Farm"), "only geographic and projected"},
		{"EPSG:99999", LonLat, `Options.PointsCRS: "EPSG:99999" is not a geographic or projected system`},
		{LonLat, "IGNF:LAMB93", "name it with Options.PolygonsCRS"},
	} {
		_, err := Align(Points{Given: tc.from}, tc.to, emptyExtent())
		wantError(t, err, tc.want)
		if Equal(tc.from, tc.to) {
			t.Errorf("%s equals %s", tc.from, tc.to)
		}
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestTextsThatDeclareNothing(t *testing.T) {
	for _, text := range []string{
		"", " \n", "null", "undefined", "srid:0", `LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]`, `LOCAL_CS["Unknown"]`,
		`GEOGCS["Undefined geographic SRS",DATUM["unknown",SPHEROID["unknown",6378137,298.257223563]]]`,
	} {
		if s, err := Parse(text); s != nil || err != nil {
			t.Errorf("Parse(%q) = %v, %v", text, s, err)
		}
	}
}

func TestDamagedDescriptions(t *testing.T) {
	for text, want := range map[string]string{
		"+proj=longlat +datum=WGS84":            "is not a code such as",
		"IAU_2015:4326":                         "is not a code such as",
		"EPSG:4978":                             "is not a geographic or projected system",
		esriLonLat[:60]:                         "at byte 60",
		esriLonLat + "]":                        "expected the end",
		`GEOGCS["x"]`:                           "no valid ellipsoid",
		`PROJCS["x",UNIT["metre",1]]`:           "lacks its geographic system",
		`VERT_CS["x"]`:                          "does not describe a horizontal",
		`{"type": "ProjectedCRS"`:               "PROJJSON is damaged",
		`{"type": "Feature"}`:                   "does not describe a coordinate system",
		strings.Repeat("COMPD_CS[", 1000):       "limit of 32",
		strings.Repeat(" ", maxText+1):          "limit of 1048576 bytes",
		esriLonLat[:len(esriLonLat)-20] + "0]]": "no valid unit",
		strings.Replace(esriLongIsland, "984250.0", "NaN", 1): `"False_Easting" is not a number`,
	} {
		_, err := Parse(text)
		wantError(t, err, want)
	}
}

func TestEveryRowOfTheTablesIsUsable(t *testing.T) {
	rows, projectable := 0, 0
	for line := range strings.Lines(systemTable) {
		if line[0] == '#' {
			continue
		}
		rows++
		s := tabulated(strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		if s == nil || s.validate() != nil || !s.equal(s) {
			t.Errorf("unusable: %s", line)
		} else if _, err := s.projection(); err == nil {
			projectable++
		}
	}
	if rows < 9000 || projectable < 7000 {
		t.Errorf("%d rows, of which %d can be projected", rows, projectable)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"EPSG:2263", "urn:ogc:def:crs:OGC:1.3:CRS84", esriDutch, esriLongIsland, siteGrid, rotatedPole} {
		f.Add(seed)
	}
	for _, c := range readCases(f) {
		if c.Name == "EPSG:30169 bound" {
			for _, seed := range c.To {
				f.Add(seed)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, _ := Parse(text); s != nil && s.PROJJSON() != "" && !json.Valid([]byte(s.PROJJSON())) {
			t.Errorf("invalid JSON: %s", s.PROJJSON())
		}
		for _, pair := range [][2]string{{LonLat, text}, {text, LonLat}, {text, text}} {
			if a, err := Align(Points{Given: pair[0]}, pair[1], Extent{0, 0, 1, 1}); err == nil {
				if x, y := applyOne(a, 0.5, 0); !finite(x, y) {
					t.Errorf("a finite point became %v, %v", x, y)
				}
			}
		}
	})
}

func TestPROJJSONOfSystemsThatCannotBeProjected(t *testing.T) {
	for text, want := range map[string]string{"EPSG:27200": "EPSG:27200", esriRobinson: "ESRI:54030", strings.Replace(esriRobinson, "World", "My", 1): "", siteGrid: ""} {
		s, _ := Parse(text)
		got := ""
		if back, _ := Parse(s.PROJJSON()); back != nil && back.equal(s) {
			got = back.code
		}
		if got != want {
			t.Errorf("%s is written as %s", text, s.PROJJSON())
		}
	}
}

func TestUnit(t *testing.T) {
	for text, want := range map[string]float64{
		esriLonLat: 1, "EPSG:4807": 0.9, "EPSG:32618": 1, "EPSG:2263": 1200. / 3937, "EPSG:2056": 1, esriDutch: 1,
		"EPSG:3857": 0, esriMercator: 0, "ESRI:54009": 0, "EPSG:4087": 0, siteGrid: 0,
	} {
		if s, err := Parse(text); err != nil || !near(s.Unit(), want, 1e-12) {
			t.Errorf("%s: got %v, %v, want a unit of %v", text, s, err, want)
		}
	}
}
