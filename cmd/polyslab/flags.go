package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest"
)

// The structs here are groups of flags for commands to embed. A flag's type
// checks its value, so that wrong usage is told before any file is read.

// formatVars lets help texts list the formats.
func formatVars() kong.Vars {
	vars := kong.Vars{}
	for _, role := range []ingest.Role{ingest.Polygons, ingest.Points, ingest.Output} {
		vars[string(role)] = strings.Join(ingest.Names(role), ", ")
	}
	return vars
}

// polygonFlags say how to read the polygons.
type polygonFlags struct {
	Layer            string         `group:"Polygons" placeholder:"NAME" help:"The layer to read, of a file that has several."`
	Where            []condition    `group:"Polygons" placeholder:"NAME=VALUE" sep:"none" help:"Use only the features with this attribute value; they keep their numbers. Repeat it to allow more values, or to test more attributes."`
	PolygonsCRS      system         `group:"Polygons" placeholder:"CRS" name:"polygons-crs" help:"Their coordinate system, such as EPSG:2263, in place of what the file says."`
	PolygonsFormat   polygonsFormat `group:"Polygons" placeholder:"FORMAT" help:"Their format, where the extension does not tell: ${polygons}."`
	Edges            *string        `group:"Polygons" placeholder:"planar|wrap|spherical" enum:"planar,wrap,spherical" help:"For lon/lat: straight as written, straight the short way across 180°, or along great circles."`
	Radius           string         `group:"Polygons" placeholder:"ATTRIBUTE" help:"Make each Point feature a disc of this radius: metres on lon/lat, else the layer's units."`
	Tolerance        positive       `group:"Polygons" placeholder:"DISTANCE" help:"How far a flattened curve may stray: metres on lon/lat, else the file's units."`
	Encoding         string         `group:"Polygons" placeholder:"NAME" help:"The encoding of text that is not UTF-8, such as latin1, in the polygons and the points."`
	PolygonsEncoding string         `group:"Polygons" placeholder:"NAME" help:"The same for the polygons alone."`
	PolygonsHeader   header         `group:"Polygons" placeholder:"LINE|none" help:"As --header, for a CSV of polygons."`
}

// source says how to read the polygons at path.
func (f polygonFlags) source(path string) *job.Polygons {
	p := &job.Polygons{Path: path, Read: ingest.Options{
		CRS:       string(f.PolygonsCRS),
		Header:    int(f.PolygonsHeader),
		Format:    string(f.PolygonsFormat),
		Layer:     f.Layer,
		Encoding:  cmp.Or(f.PolygonsEncoding, f.Encoding),
		Radius:    f.Radius,
		Tolerance: float64(f.Tolerance),
	}}
	if f.Edges != nil {
		p.Read.Edges = polyslab.Edges(*f.Edges)
	}
	for _, c := range f.Where {
		p.Allow(c.name, c.value)
	}
	return p
}

// ruleFlags say which polygon a point matches.
type ruleFlags struct {
	Boundary string  `group:"Matching" enum:"include,exclude" default:"include" placeholder:"include|exclude" help:"Whether a point on an edge is inside. Default: include."`
	Fill     *string `group:"Matching" enum:"evenodd,nonzero" placeholder:"evenodd|nonzero" help:"The fill rule, in place of the file's own."`
	Pick     string  `group:"Matching" enum:"first,last,smallest,all" default:"first" placeholder:"first|last|smallest|all" help:"Which of several matches owns a point. Default: first."`
	Workers  workers `placeholder:"N" help:"How many cores to use. Default: all."`
}

func (f ruleFlags) apply(o *polyslab.Options) {
	o.Boundary = map[string]index.Boundary{"include": index.Include, "exclude": index.Exclude}[f.Boundary]
	o.Pick = map[string]index.Pick{"first": index.First, "last": index.Last, "smallest": index.Smallest, "all": index.All}[f.Pick]
	if f.Fill != nil {
		o.Fill = map[string]index.Fill{"evenodd": index.EvenOdd, "nonzero": index.NonZero}[*f.Fill]
	}
	o.Workers = int(f.Workers)
}

// conditionFlags let a point match only some of the polygons that hold it.
type conditionFlags struct {
	Match   []key  `group:"Matching" placeholder:"COLUMN[=ATTRIBUTE]" sep:"none" help:"Match only the polygons whose attribute equals the point's column. Repeatable."`
	Between []span `group:"Matching" placeholder:"COLUMN=LOW,HIGH" sep:"none" help:"Match only where LOW <= the point's column < HIGH, which are attributes. Repeatable."`
}

func (f conditionFlags) apply(o *polyslab.Options) {
	for _, k := range f.Match {
		o.Match = append(o.Match, polyslab.Key(k))
	}
	for _, s := range f.Between {
		o.Between = append(o.Between, polyslab.Range(s))
	}
}

// placeFlags bring points into the polygons' coordinates.
type placeFlags struct {
	PointsCRS pointsSystem `group:"Points" placeholder:"CRS" name:"points-crs" help:"Their coordinate system, such as EPSG:4326, or \"same\" to take the numbers as they are."`
	Scale     factor       `group:"Points" placeholder:"FACTOR" help:"Multiply x and y by this."`
	FlipY     bool         `group:"Points" help:"Negate y."`
	Offset    pair         `group:"Points" placeholder:"DX,DY" help:"Add this to x and y, after --scale and --flip-y."`
}

func (f placeFlags) apply(o *polyslab.Options) {
	o.PointsCRS, o.Scale, o.FlipY, o.Offset = string(f.PointsCRS), float64(f.Scale), f.FlipY, [2]float64{f.Offset.x, f.Offset.y}
}

// columnFlags name the coordinate columns.
type columnFlags struct {
	X        string `group:"Points" placeholder:"COLUMN" xor:"x" help:"The column of x or longitude. Default: found by its name."`
	Y        string `group:"Points" placeholder:"COLUMN" xor:"y" help:"The column of y or latitude."`
	Geometry string `group:"Points" placeholder:"COLUMN" xor:"x,y" help:"A column of points, as GeoArrow, WKB or WKT."`
	LatLon   string `group:"Points" placeholder:"COLUMN" xor:"x,y" help:"A column of latitude and then longitude, as in \"40.75, -74.0\"."`
}

func (f columnFlags) apply(o *polyslab.Options) {
	o.X, o.Y, o.Geometry, o.LatLon = f.X, f.Y, f.Geometry, f.LatLon
}

// badRowFlags say what to do with a value that is no point.
type badRowFlags struct {
	BadRows string `group:"Points" enum:"error,null" default:"error" placeholder:"error|null" help:"What text that is no coordinate gives. Default: error."`
}

func (f badRowFlags) apply(o *polyslab.Options) { o.BadRowsNull = f.BadRows == "null" }

// ownerFlags say more about the polygon that owns a point.
type ownerFlags struct {
	Nearest string   `group:"Matching" placeholder:"DISTANCE" help:"Give an unmatched point the nearest polygon within this distance: 500m, 2km, 100ft or 1mi for lon/lat, else a number in the data's units."`
	Keep    []string `group:"Output" placeholder:"NAME" help:"Add these attributes of the polygon, or * for all."`
	Prefix  string   `group:"Output" placeholder:"TEXT" help:"Put this before the names of the added columns."`
}

func (f ownerFlags) apply(o *polyslab.Options) {
	o.Nearest, o.Keep, o.Prefix = f.Nearest, f.Keep, f.Prefix
}

// resultFlags choose the columns that are added to each point.
type resultFlags struct {
	ID       bool `group:"Output" help:"Add \"polygon\": the number of the point's owner, counted from 0."`
	Location bool `group:"Output" help:"Add \"location\": interior, boundary or exterior."`
	Explode  bool `group:"Output" help:"With --pick all, write a row for each match in place of lists."`
	ownerFlags
}

func (f resultFlags) apply(o *polyslab.Options) {
	o.ID, o.Location, o.Explode = f.ID, f.Location, f.Explode
	f.ownerFlags.apply(o)
}

// options returns the options that some groups of flags set.
func options(groups ...interface{ apply(*polyslab.Options) }) (o polyslab.Options) {
	for _, group := range groups {
		group.apply(&o)
	}
	return o
}

// pointFlags say how to read the points.
type pointFlags struct {
	columnFlags
	Header      header       `group:"Points" placeholder:"LINE|none" help:"The line of a CSV that names its columns. With none, they are 1, 2 and so on."`
	From        pointsFormat `group:"Points" placeholder:"FORMAT" help:"Their format, for standard input or where the extension does not tell: ${points}. Add .gz or .zst if compressed."`
	PointsLayer string       `group:"Points" placeholder:"NAME" help:"The layer of points, of a file that has several."`
	badRowFlags
}

// inputFlags are the flags of every command that reads polygons and points.
type inputFlags struct {
	polygonFlags
	pointFlags
	placeFlags
	ruleFlags
	conditionFlags
}

// spec describes the job of classifying points against polygons.
func (f inputFlags) spec(polygons string, points []string) job.Spec {
	o := options(f.columnFlags, f.badRowFlags, f.placeFlags, f.ruleFlags, f.conditionFlags)
	read := ingest.Options{Format: string(f.From), Layer: f.PointsLayer, Encoding: f.Encoding, Header: int(f.Header)}
	return job.Spec{Polygons: *f.source(polygons), Points: points, Read: read, Options: o}
}

// fileFlags are the arguments and flags of a command that writes a table.
type fileFlags struct {
	Polygons string   `arg:"" help:"A file, folder or quoted pattern of polygons: ${polygons}."`
	Points   []string `arg:"" help:"Files or folders of points, or - for standard input: ${points}."`

	inputFlags
	Output  string       `group:"Output" short:"o" default:"-" placeholder:"FILE" help:"The file to write. Default: standard output."`
	To      outputFormat `group:"Output" placeholder:"FORMAT" help:"Its format: ${output}. Add .gz or .zst to compress. Default: by the extension, else that of the points, or CSV on a terminal."`
	RawText bool         `group:"Output" help:"In CSV and TSV, put no apostrophe before added text that a spreadsheet would run as a formula."`
	Quiet   bool         `short:"q" help:"Show no progress, notes or summary."`
}

// Validate is called by kong.
func (f fileFlags) Validate() error {
	paths := append([]string{f.Polygons}, f.Points...)
	if first := slices.Index(paths, ingest.Stdin); first >= 0 && slices.Contains(paths[first+1:], ingest.Stdin) {
		return errors.New("standard input can be read only once")
	}
	if f.From == "" && slices.Contains(f.Points, ingest.Stdin) {
		return fmt.Errorf("name the format of standard input with --from: %s", formatVars()["points"])
	}
	return nil
}

// validateResults refuses flags that make no sense together.
func (f fileFlags) validateResults(results resultFlags) error {
	if results.Explode && f.Pick != "all" {
		return errors.New("--explode writes a row for each match, so it needs --pick all")
	}
	return f.Validate()
}

// job describes the job, with the options that more flags add.
func (f fileFlags) job(more interface{ apply(*polyslab.Options) }) job.Spec {
	spec := f.spec(f.Polygons, f.Points)
	more.apply(&spec.Options)
	spec.Polygons.Only(spec.Options.Attributes()...)
	spec.Output = job.Output{Path: f.Output, Format: string(f.To), RawText: f.RawText}
	if f.To == "" && f.toTerminal() {
		spec.Output.Format = "csv"
	}
	return spec
}

func (f fileFlags) toTerminal() bool { return f.Output == job.Stdout && isTerminal(os.Stdout) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
