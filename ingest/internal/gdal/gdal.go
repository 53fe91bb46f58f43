// Package gdal has GDAL's programs turn a layer of a rare format into a stream
// of a common one. They get the driver's name, an absolute path, no shell and no network.
//
// It may import ingest/internal/features and the standard library.
package gdal

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/polyslab/polyslab/ingest/internal/features"
)

// Dataset is a file or folder for GDAL to read.
type Dataset struct {
	Driver string // as GDAL calls it
	Path   string
	Member string // if Path is a zip, the name within it
	CopyOf string // if Path is a temporary copy, the name within the zip that it came from
}

// openOptions keep a driver from fetching or writing anything, and from guessing at a header.
var openOptions = map[string][]string{
	"GML":      {"-oo", "DOWNLOAD_SCHEMA=NO", "-oo", "WRITE_GFS=NO"},
	"ESRIJSON": {"-oo", "FEATURE_SERVER_PAGING=NO"},
	"XLSX":     {"-oo", "HEADERS=DISABLE"},
}

var environment = []string{
	// GDAL has no switch for the network, but curl gives up on such a proxy before it connects.
	"GDAL_HTTP_PROXY=offline://none", "GDAL_HTTPS_PROXY=offline://none", "no_proxy=", "NO_PROXY=",
	"PROJ_NETWORK=OFF", "GML_SKIP_RESOLVE_ELEMS=ALL", "GDAL_PAM_ENABLED=NO",
	"OGR_ARC_STEPSIZE=0.1", // degrees, so a flattened arc strays 4e-7 of its radius
}

func (d Dataset) command(program string, before, after []string) (*exec.Cmd, error) {
	path, err := filepath.Abs(d.Path)
	if err != nil {
		return nil, err
	}
	if d.Member != "" {
		path = "/vsizip/{" + path + "}/" + d.Member
	}
	c := exec.Command(program, slices.Concat([]string{"-if", d.Driver}, openOptions[d.Driver], before, []string{path}, after)...)
	if c.Err != nil {
		return nil, fmt.Errorf("reading it takes GDAL's ogr2ogr and ogrinfo, which are not on the path; install them (apt install gdal-bin, brew install gdal "+
			"or conda install gdal), or %s", d.byHand())
	}
	c.Env, c.Stderr = append(os.Environ(), environment...), new(complaints)
	return c, nil
}

// byHand says how to convert the dataset on another machine.
func (d Dataset) byHand() string {
	steps, name, target := "convert the file", d.Path, "-nlt CONVERT_TO_LINEAR converted.gpkg"
	if member := cmp.Or(d.Member, d.CopyOf); member != "" {
		steps, name = "unzip the file and convert it", member
	}
	if d.Driver == "XLSX" { // which has no geometry for a GeoPackage
		target = "converted.csv"
	}
	quoted := `"` + name + `"` // as every shell takes it
	if strings.ContainsAny(name, "\"$`!") {
		quoted = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return fmt.Sprintf("%s where they are: ogr2ogr %s %s", steps, target, quoted)
}

// complaints keeps the start of a program's error output, and whether any line was an error.
type complaints struct {
	line   []byte
	errors []string
}

func (c *complaints) Write(p []byte) (int, error) {
	const mostLines, longest = 3, 500
	for piece := range bytes.Lines(p) {
		c.line = append(c.line, piece[:min(len(piece), longest-len(c.line))]...)
		if piece[len(piece)-1] == '\n' {
			if bytes.HasPrefix(c.line, []byte("ERROR")) && len(c.errors) < mostLines {
				c.errors = append(c.errors, string(bytes.TrimSpace(c.line)))
			}
			c.line = c.line[:0]
		}
	}
	return len(p), nil
}

// outcome fails on any error that was printed, since GDAL may skip what it cannot read and exit with 0.
func outcome(c *exec.Cmd, exit error) error {
	if said := c.Stderr.(*complaints).errors; len(said) > 0 {
		exit = errors.New(strings.Join(said, "; "))
	}
	if exit != nil {
		return fmt.Errorf("GDAL's %s could not read it: %v", c.Args[0], exit)
	}
	return nil
}

type layer struct {
	Name           string
	FeatureCount   int64
	GeometryFields []struct{ Type string }
}

// holds reports whether the layer has features that may be points, or else areas.
func (l layer) holds(points bool) bool {
	if len(l.GeometryFields) == 0 {
		return l.FeatureCount != 0
	}
	t := l.GeometryFields[0].Type
	return l.FeatureCount != 0 && (strings.HasPrefix(t, "Geometry") || strings.Contains(t, "Point") == points && !(points && strings.Contains(t, "Line")))
}

func (d Dataset) layers() ([]layer, error) {
	c, err := d.command("ogrinfo", []string{"-ro", "-so", "-json", "-nomd", "-noextent"}, nil)
	if err != nil {
		return nil, err
	}
	out, err := c.Output()
	if err := outcome(c, err); err != nil {
		return nil, err
	}
	var info struct{ Layers []layer }
	if err := json.Unmarshal(out, &info); err != nil || len(info.Layers) == 0 {
		return nil, errors.New("GDAL finds no layer in it")
	}
	return info.Layers, nil
}

func names(layers []layer) (all []string) {
	for _, l := range layers {
		all = append(all, l.Name)
	}
	return all
}

// Layers names the layers.
func (d Dataset) Layers() ([]string, error) {
	layers, err := d.layers()
	return names(layers), err
}

// Notes returns what GDAL would not tell of the dataset, whose bytes are content.
func (d Dataset) Notes(content io.Reader) []string {
	for r := bufio.NewReader(content); d.Driver == "ESRIJSON"; {
		text, err := r.ReadSlice('"')
		if err != nil && err != bufio.ErrBufferFull {
			break
		}
		if string(text) == `exceededTransferLimit"` {
			if after, _ := r.Peek(32); bytes.HasPrefix(bytes.TrimLeft(after, ": \t\r\n"), []byte("true")) {
				return []string{"it is marked exceededTransferLimit, so the server sent only some of the features; download the rest in pages, with resultOffset"}
			}
		}
	}
	return nil
}

// Stream is a layer as ogr2ogr writes it. A failure takes the place of its end.
type Stream struct {
	CSV bool // as the layer has no geometry; otherwise it is FlatGeobuf

	out     *bufio.Reader
	process *os.Process
	wait    func() error
}

// Open starts on the layer with a name or, by default, the one that has points or else areas.
func (d Dataset) Open(name string, points bool) (*Stream, error) {
	layers, err := d.layers()
	if err != nil {
		return nil, err
	}
	if suited := slices.DeleteFunc(slices.Clone(layers), func(l layer) bool { return !l.holds(points) }); name == "" && len(suited) > 0 {
		layers = suited
	}
	i, err := features.Choose(names(layers), name)
	if err != nil {
		return nil, err
	}
	if name = layers[i].Name; strings.HasPrefix(name, "-") {
		return nil, fmt.Errorf("ogr2ogr would take the layer's name %q for an option; give the layer another", name)
	}
	s := &Stream{CSV: len(layers[i].GeometryFields) == 0}
	output := []string{"-f", "FlatGeobuf", "-lco", "SPATIAL_INDEX=NO", "-nlt", "GEOMETRY", "-nlt", "CONVERT_TO_LINEAR",
		"-fieldTypeToString", "IntegerList,Integer64List,RealList,StringList,Time", "/vsistdout/layer.fgb"}
	if s.CSV {
		output = []string{"-f", "CSV", "-lco", "STRING_QUOTING=IF_NEEDED", "/vsistdout/"}
	}
	c, err := d.command("ogr2ogr", output, []string{name})
	if err != nil {
		return nil, err
	}
	out, err := c.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.Start(); err != nil {
		return nil, err
	}
	s.out, s.process, s.wait = bufio.NewReader(out), c.Process, sync.OnceValue(func() error { return outcome(c, c.Wait()) })
	if d.Driver == "XLSX" {
		s.out.ReadString('\n') // Field1, Field2 and so on; a failure comes again
	}
	return s, nil
}

func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.out.Read(p)
	if err == io.EOF || errors.Is(err, os.ErrClosed) { // waiting closes the pipe
		if err = s.wait(); err == nil {
			err = io.EOF
		}
	}
	return n, err
}

// Close ends the program if it is still running.
func (s *Stream) Close() error {
	s.process.Kill()
	s.wait()
	return nil
}
