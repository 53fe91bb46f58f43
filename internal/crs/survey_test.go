package crs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

type places []place

func scatter(n int, box Extent) (all places) {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	for range n {
		all = append(all, place{box.MinX + random.Float64()*(box.MaxX-box.MinX), box.MinY + random.Float64()*(box.MaxY-box.MinY)})
	}
	return all
}

func (all places) swapped() (changed places) {
	for _, p := range all {
		changed = append(changed, place{p.y, p.x})
	}
	return changed
}

func (all places) times(x, y float64) (changed places) {
	for _, p := range all {
		changed = append(changed, place{p.x * x, p.y * y})
	}
	return changed
}

// surveyed shows the points to a survey in batches of a size, from several goroutines.
func (all places) surveyed(a *Alignment, size int) *Survey {
	var (
		survey  Survey
		workers sync.WaitGroup
	)
	for part := range slices.Chunk(all, max(size, len(all)/4)) {
		workers.Go(func() {
			for batch := range slices.Chunk(part, size) {
				var x, y []float64
				for _, p := range batch {
					x, y = append(x, p.x), append(y, p.y)
				}
				a.Apply(x, y, x, y, &survey)
			}
		})
	}
	workers.Wait()
	return &survey
}

func TestWholeRun(t *testing.T) {
	var (
		degrees = places{{-74, 40.7}, {-73.9, 40.8}, {0, 0}}
		feet    = places{{990000, 200000}, {1000000, 210000}, {0, 0}}
		paris   = places{{2.3, 48.8}, {2.4, 48.9}}

		world, europe, africa = Extent{-180, -90, 180, 90}, Extent{-25, 34, 45, 72}, Extent{-20, -35, 52, 37}
		states, statesAlbers  = Extent{-125, 25, -67, 49}, Extent{-2.4e6, -1.4e6, 2.3e6, 1.6e6}
		kenyaUTM              = Extent{2e5, 9.8e6, 3e5, 9.9e6}
		join, repeat          = slices.Concat[places], slices.Repeat[places]
	)
	for _, tc := range []struct {
		name, from, to string
		extent         Extent
		points         places
		fault, note    string
	}{
		{"degrees against feet", "", "EPSG:2263", newYorkInFeet, degrees,
			"(points: x -74 to -73.9, y 40.7 to 40.8; polygons: x 913000 to 1067000, y 120000 to 273000): the points look like degrees", ""},
		{"despite a wild row", "", "EPSG:2263", newYorkInFeet, join(places{{-7400, 407}}, degrees), "look like degrees", ""},
		{"degrees that land at the origin", "", "ESRI:102003", statesAlbers, scatter(42000, states), "look like degrees", ""},
		{"feet against degrees", "", LonLat, newYork, feet, "the points look like metres or feet", ""},
		{"metres among many rows of 0,0", "", LonLat, africa, join(scatter(5, kenyaUTM), make(places, 20000)), "metres", ""},
		{"metres among some degrees", "", LonLat, africa, join(scatter(30000, kenyaUTM), scatter(3000, africa)), "metres", ""},
		{"feet called degrees", LonLat, "EPSG:2263", newYorkInFeet, feet, "taken for longitude and latitude", ""},
		{"degrees called feet", "EPSG:2263", LonLat, newYork, degrees, "but look like degrees", ""},
		{"feet against unknown degrees", "EPSG:2263", "", newYork, feet, "the polygons look like degrees", ""},
		{"polygons in degrees called feet", LonLat, "EPSG:2263", newYork, degrees, "the polygons look like degrees", ""},
		{"polygons in feet called degrees", "", LonLat, newYorkInFeet, degrees, "but look like metres or feet", ""},
		{"times 10^7", "", LonLat, newYork, degrees.times(1e7, 1e7), "Options.Scale to 1e-7", ""},
		{"times 10^6", LonLat, "EPSG:2263", newYorkInFeet, degrees.times(1e6, 1e6), "Options.Scale to 1e-6", ""},
		{"times 10^7 against feet", "", "EPSG:2263", newYorkInFeet, degrees.times(1e7, 1e7), "1e-7 and Options.PointsCRS to EPSG:4326", ""},
		{"swapped, polygons known", "", LonLat, newYork, degrees.swapped(), "look swapped", ""},
		{"swapped, points known", LonLat, "", newYork, degrees.swapped(), "look swapped, in the polygons or in the points", ""},
		{"swapped before projecting", LonLat, "EPSG:2263", newYorkInFeet, degrees.swapped(), "look swapped", ""},
		{"swapped feet", "", "EPSG:2263", newYorkInFeet, feet.swapped(), "look swapped", ""},
		{"swapped, every row null", LonLat, LonLat, Extent{139, 35, 140, 36}, places{{35.5, 139.5}}, "look swapped", ""},
		{"swapped but for one", "", LonLat, newYork, append(degrees.swapped(), degrees[0]), "look swapped", ""},
		{"swapped, with many chance hits", "", LonLat, europe, scatter(50000, Extent{-10, 35, 45, 55}).swapped(), "look swapped", ""},
		{"swapped on a map of the world", LonLat, LonLat, world, scatter(50000, Extent{-125, -50, 100, 60}).swapped(), "look swapped", ""},
		{"swapped, and far from the polygons", LonLat, LonLat, newYork, scatter(100, Extent{100, -40, 170, 40}).swapped(), "look swapped", ""},
		{"swapped polygons", "", LonLat, Extent{47, -123, 48, -122}, places{{-122.3, 47.6}}, "the polygons look swapped", ""},
		{"swapped, few near the polygons", "", LonLat, newYork, places{{-74, 40.7}, {-80, 30}, {-88, 42}}.swapped(), "look swapped", ""},

		{"swapped, fewer still", "", LonLat, newYork, join(degrees, scatter(20, Extent{-88, 30, -80, 40})).swapped(), "", "swapped"},
		{"west is positive, half near the polygons", LonLat, LonLat, newYork, places{{74, 40.7}, {75.3, 40.7}}, "", "other sign"},
		{"west is positive", LonLat, "EPSG:2263", newYorkInFeet, degrees.times(-1, 1), "", "longitudes had the other sign"},
		{"south is positive", "", LonLat, Extent{150, -35, 152, -33}, places{{151, 34}}, "", "latitudes had the other sign"},

		{"a level, far from the polygons", "", LonLat, Extent{0, 0, 100, 50}, scatter(300, Extent{0, 100, 80, 300}), "", "swapped"},
		{"a level around the polygons", "", LonLat, Extent{10, 10, 20, 20}, scatter(100000, Extent{0, 0, 1000, 1000}), "", `"same"`},

		{"simply elsewhere", LonLat, LonLat, newYork, paris, "", ""},
		{"elsewhere, projected", LonLat, "EPSG:2263", newYorkInFeet, paris, "", ""},
		{"elsewhere, in feet", "", "EPSG:2263", newYorkInFeet, places{{5e5, 6e5}}, "", ""},
		{"a chance hit when swapped", LonLat, LonLat, newYork, places{{-120, 35}, {100, 50}, {20, -30}, {40.7, -74}}, "", ""},
		{"one point beside most of the world", LonLat, LonLat, Extent{-180, -60, 180, 60}, places{{5, 70}}, "", "swapped"},
		{"a few beside a hemisphere", LonLat, LonLat, Extent{-180, 0, 180, 80}, places{{178, -17}, {-179, -16}, {131, -18}}, "", ""},
		{"one in, one out", LonLat, LonLat, Extent{0, 0, 80, 10}, places{{5, 5}, {5, 70}}, "", ""},
		{"the whole world against a part", LonLat, LonLat, Extent{40, 0, 50, 12}, scatter(20000, world), "", ""},
		{"a placeholder in most rows", LonLat, LonLat, newYork, join(scatter(20, newYork), repeat(places{{-9999, -999}}, 500)), "", ""},
		{"one station and many wild rows", LonLat, LonLat, newYork, join(repeat(degrees[:1], 500), scatter(20, kenyaUTM)), "", ""},
		{"only placeholders", LonLat, LonLat, newYork, places{{-999, -999}, {0, 0}, {-999, 40}}, "", ""},
		{"a site at its grid's origin", "", "EPSG:3031", Extent{-500, -500, 500, 500}, scatter(50, Extent{-80, -80, 80, 80}), "", ""},
		{"said to be at the origin", "ESRI:102003", "ESRI:102003", statesAlbers, degrees, "", "lie at the origin"},
		{"neither side known", "", "", newYorkInFeet, degrees, "", ""},
		{"same", Same, "EPSG:2263", newYorkInFeet, degrees, "", ""},
		{"no polygons", "", LonLat, emptyExtent(), feet, "", ""},
		{"no points", "", LonLat, newYork, nil, "", ""},
		{"only nulls", "", "EPSG:2263", newYorkInFeet, places{{math.NaN(), 1}}, "", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			a := mustAlign(t, tc.from, tc.to, tc.extent)
			whole := tc.points.surveyed(a, 1<<20)
			wantError(t, whole.Check(), tc.fault)
			wantError(t, errors.Join(whole.Notes()...), tc.note)

			sorted := slices.SortedFunc(slices.Values(tc.points), func(p, q place) int { return cmp.Compare(q.x, p.x) })
			for _, size := range []int{1, 1000} {
				other := places(sorted).surveyed(a, size)
				if got, want := fmt.Sprint(other.Check(), other.Notes()), fmt.Sprint(whole.Check(), whole.Notes()); got != want {
					t.Errorf("in batches of %d: %s; in one: %s", size, got, want)
				}
			}
		})
	}
}

func TestASoundRunIsSoonLeftAlone(t *testing.T) {
	a := mustAlign(t, LonLat, LonLat, newYork)
	if !scatter(enoughTelling, newYork).surveyed(a, 4096).sampleFor(a).settled() {
		t.Error("the survey is still watching")
	}
}

func TestNamedColumnsAreBelievedBesideAContinent(t *testing.T) {
	europe, germany := Extent{-10, 35, 40, 71}, Extent{6, 47, 15, 55}
	for _, tc := range []struct {
		name        string
		extent      Extent
		points      places
		fault, note string
	}{
		{"Somalia and Europe", europe, scatter(500, Extent{41, -2, 51, 12}), "", "swapped"},
		{"Germany and Africa", Extent{-18, -35, 52, 37}, scatter(500, Extent{47, 6, 52, 15}).swapped(), "", "swapped"},
		{"Germany swapped", germany, scatter(500, germany).swapped(), "look swapped", ""},
		{"New York swapped", Extent{-125, 25, -67, 49}, scatter(500, newYork).swapped(), "look swapped", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			a, err := Align(Points{X: "lon", Y: "lat"}, LonLat, tc.extent)
			if err != nil {
				t.Fatal(err)
			}
			survey := tc.points.surveyed(a, 100)
			wantError(t, survey.Check(), tc.fault)
			wantError(t, errors.Join(survey.Notes()...), tc.note)
		})
	}
}
