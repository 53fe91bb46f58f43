package decimal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNumbersAsTyped(t *testing.T) {
	const no, unsure = "is not a number", "could have a decimal mark"
	for notation, cases := range map[Notation]map[string]string{
		{}: {
			"#N/A": "NaN", " <Null> ": "NaN", "n/a": "NaN", `\N`: "NaN", "40,75": "40.75", "0,125": "0.125", "1234,567": "1234.567",
			"1.234": "1.234", "1,234": unsure, "-984,250.5": "-984250.5", "1,234,567": "1.234567e+06", "1.234,5": "1234.5",
			"1\u202f234,5": "1234.5", "2'600": "2600", "1,23,456": no, "1,234,5": no, "1.234,567.8": no, "5W": no, "12°": no, "-": no,
		},
		{Comma: true}:                {"1,234": "1.234", "1.234": unsure, "1.5": "1.5"},
		{Grouped: true}:              {"-1,234": "-1234", "1.234": "1.234"},
		{Comma: true, Grouped: true}: {"1,234": "1.234", "1.234": "1234"},
		{Axis: Y}: {
			`40°45'00"N`: "40.75", "S 40° 45.0′": "-40.75", "40.75n": "40.75", "40,750 S": "-40.75", "40-45-00.0N": "40.75",
			`40 deg 7' 30.00" N`: "40.125", "-0°30'": "-0.5", "40:07:30": "40.125", "40 07 30": "40.125", "40\xb07'30''": "40.125",
			"74W": "is a longitude", "4045.5N": no, "91N": no, "-40S": no, "40°61'": no, `40°30"`: no, "40.5°30'": no,
			"40 45": no, "12-05-20": no, "N": no, "N40S": no, "40°1'2\"3": no, "40d45m30s": no,
		},
		{Axis: X}: {"074.000000W": "-74", "E12.5°": "12.5", "-74.5E": "-74.5", "1E2": "100", "40N": "is a latitude"},
	} {
		for value, want := range cases {
			number, err := notation.Read([]byte(value))
			if err == nil && fmt.Sprint(number) != want || err != nil && (len(want) < 13 || !strings.Contains(err.Error(), want)) {
				t.Errorf("%q in %+v: got %v, %v; want %s", value, notation, number, err, want)
			}
		}
	}
}

func TestAnglesAgreeWithArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		hundredths := random.IntN(180 * 360_000)
		value := fmt.Sprintf(`%d°%02d'%05.2f"W`, hundredths/360_000, hundredths/6000%60, float64(hundredths%6000)/100)
		got, err := Notation{Axis: X}.Read([]byte(value))
		if want := -float64(hundredths) / 360_000; err != nil || math.Abs(got-want) > 1e-13 {
			t.Fatalf("%s: got %v, %v; want %v", value, got, err, want)
		}
	}
}

func TestLatLon(t *testing.T) {
	for _, value := range []string{
		"40.75,-74.125", " (40.75, -74.125) ", "[40.75 -74.125]", "40,750; -74,125", "40,75, -74,125", "40,75 -74,125",
		`40°45'N 74°07'30"W`, `40° 45' N 74° 7' 30" W`, "N 40 45 W 74 7.5", "40.75N74.125W",
	} {
		if lat, lon, err := LatLon([]byte(value)); lat != 40.75 || lon != -74.125 || err != nil {
			t.Errorf("%s: got %v, %v, %v", value, lat, lon, err)
		}
	}
	for _, value := range []string{"", "NA", "()", "(NA, NA)", "(, )"} {
		if lat, _, err := LatLon([]byte(value)); !math.IsNaN(lat) || err != nil {
			t.Errorf("%q: got %v, %v; want null", value, lat, err)
		}
	}
	for _, value := range []string{"4", "40.75", "40.75N", "1,2,3", "74W, 40N", "(1, 2", "Paris, France", "POINT (1 2)"} {
		if lat, lon, err := LatLon([]byte(value)); err == nil {
			t.Errorf("%q was read as %v, %v", value, lat, lon)
		}
	}
}

// FuzzTyped checks that no other form changes a plain number, and that no letter makes an impossible angle.
func FuzzTyped(f *testing.F) {
	for _, seed := range []string{`40°45'00"N`, "1,234.5", "(1.5, 2)", "-1e3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		LatLon(value)
		got, err := Notation{Axis: AnyAxis}.Read(value)
		if want, ok := Read(value); ok && (err != nil || got != want && want == want) {
			t.Errorf("%q: got %v, %v; want %v", value, got, err, want)
		}
		if degrees, _, ok := angle(value); ok && !(math.Abs(degrees) <= 360) {
			t.Errorf("%q is an angle of %v", value, degrees)
		}
	})
}
