//go:build integration

package ingest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

const twoAreas = `{"type":"FeatureCollection","name":"zones","features":[
{"type":"Feature","properties":{"name":"a"},"geometry":{"type":"Polygon","coordinates":[[[0,0],[2.5,0],[2.5,2],[0,0]]]}},
{"type":"Feature","properties":{"name":"b"},"geometry":{"type":"MultiPolygon","coordinates":[[[[4,0],[6,0],[6,3],[4,0]]]]}}]}`

// written converts a file, leaving out the fields that the format cannot hold.
func written(t *testing.T, driver, name, source string) string {
	path := filepath.Join(t.TempDir(), name)
	if out, err := exec.Command("ogr2ogr", "-f", driver, "-nlt", "MULTIPOLYGON", "-skipfailures", path, source).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return path
}

func TestGDALReadsWhatItWrote(t *testing.T) {
	source := formattest.Save(t, "zones.geojson", []byte(twoAreas))
	for name, driver := range map[string]string{"z.gdb": "OpenFileGDB", "z.gml": "GML", "z.tab": "MapInfo File", "z.mif": "MapInfo File", "z.dxf": "DXF"} {
		path := written(t, driver, name, source)
		before, _ := os.ReadDir(filepath.Dir(path))
		paths := []string{path, filepath.Dir(path)}
		if name == "z.gdb" {
			var members []string
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				content, _ := os.ReadFile(filepath.Join(path, entry.Name()))
				members = append(members, "z.gdb/"+entry.Name(), string(content))
			}
			paths = append(paths, path+"/", zipOf(t, members...))
		}
		for _, path := range paths {
			layer, err := ReadLayer(path, Options{})
			if err != nil {
				t.Errorf("%s: %v", path, err)
			} else if got := fmt.Sprintf("%d %.3f", layer.Polygons.Len(), layer.Polygons.Bounds()); got != "2 {0.000 0.000 6.000 3.000}" {
				t.Errorf("%s: %s", path, got)
			}
		}
		if after, _ := os.ReadDir(filepath.Dir(path)); len(after) != len(before) {
			t.Errorf("%s: reading made a file: %v", name, after)
		}
	}
}

func TestGDALsErrorsArePassedOn(t *testing.T) {
	whole, _ := os.ReadFile(written(t, "GML", "z.gml", formattest.Save(t, "zones.geojson", []byte(twoAreas))))
	for name, content := range map[string][]byte{
		"cut.gml":     whole[:len(whole)-200],
		"another.gml": []byte(twoAreas), // no other driver gets a try
	} {
		if _, err := ReadLayer(formattest.Save(t, name, content), Options{}); !strings.Contains(fmt.Sprint(err), "could not read it: ERROR") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestGDALFetchesNothing(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	path := formattest.Save(t, "wfs.gml", []byte(`<?xml version="1.0"?>
<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs" xmlns:gml="http://www.opengis.net/gml" xmlns:a="urn:a" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xsi:schemaLocation="urn:a `+server.URL+`/?SERVICE=WFS&amp;VERSION=1.0.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a:zones">
<gml:featureMember><a:zones><a:shape><gml:Polygon><gml:outerBoundaryIs><gml:LinearRing><gml:coordinates>0,0 1,0 1,1 0,0</gml:coordinates>
</gml:LinearRing></gml:outerBoundaryIs></gml:Polygon></a:shape></a:zones></gml:featureMember></wfs:FeatureCollection>`))
	if _, err := ReadLayer(path, Options{}); err != nil || requests.Load() > 0 {
		t.Errorf("%d requests, %v", requests.Load(), err)
	}
	if exec.Command("ogrinfo", "-ro", path).Run(); requests.Load() == 0 {
		t.Error("GDAL left to itself fetches nothing either, so this file tests nothing")
	}
}

func TestATruncatedDownloadOfEsriJSONIsNoted(t *testing.T) {
	const features = `{"geometryType":"esriGeometryPolygon","features":[{"attributes":{},"geometry":{"rings":[[[0,0],[0,1],[1,1],[0,0]]]}}],"exceededTransferLimit" : `
	for _, name := range []string{"z.json", "z.geojson"} {
		for _, marked := range []bool{true, false} {
			layer, err := ReadLayer(formattest.Save(t, name, fmt.Append(nil, features, marked, "}")), Options{})
			if err != nil || (len(layer.Notes) > 0) != marked {
				t.Errorf("%s, marked %v: %v, %v", name, marked, layer, err)
			}
		}
	}
}
