package tiled

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/polyslab/polyslab/ingest/internal/level"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// The types below take both of Tiled's notations, so that what a map means is
// worked out once.

type tileMap struct {
	Orientation  string    `xml:"orientation,attr" json:"orientation"`
	Height       int       `xml:"height,attr" json:"height"`
	TileWidth    int       `xml:"tilewidth,attr" json:"tilewidth"`
	TileHeight   int       `xml:"tileheight,attr" json:"tileheight"`
	SkewX        float64   `xml:"skewx,attr" json:"skewx"`
	SkewY        float64   `xml:"skewy,attr" json:"skewy"`
	StaggerAxis  string    `xml:"staggeraxis,attr" json:"staggeraxis"`
	StaggerIndex string    `xml:"staggerindex,attr" json:"staggerindex"`
	HexSide      int       `xml:"hexsidelength,attr" json:"hexsidelength"`
	Tilesets     []tileset `xml:"tileset" json:"tilesets"`
	Layers       []layer   `xml:",any" json:"layers"`
}

type layer struct {
	XMLName xml.Name `json:"-"`
	Type    string   `xml:"-" json:"type"`
	Name    string   `xml:"name,attr" json:"name"`
	OffsetX float64  `xml:"offsetx,attr" json:"offsetx"`
	OffsetY float64  `xml:"offsety,attr" json:"offsety"`
	Visible *bool    `xml:"visible,attr" json:"visible"`
	Objects []object `xml:"object" json:"objects"`
	Layers  []layer  `xml:",any" json:"layers"`

	// Of a tile layer. XML holds the cells in an element, and JSON in the layer itself.
	Width  int `xml:"width,attr" json:"width"`
	Height int `xml:"height,attr" json:"height"`
	Data   struct {
		packing
		chunk
	} `xml:"data" json:"-"`
	packing `xml:"-"`
	Text    cellText `xml:"-" json:"data"`
}

func (l *layer) holdsObjects() bool {
	return l.Type == "objectgroup" || l.XMLName.Local == "objectgroup"
}
func (l *layer) holdsTiles() bool { return l.Type == "tilelayer" || l.XMLName.Local == "layer" }

type object struct {
	ID         int64      `xml:"id,attr" json:"id"`
	Name       string     `xml:"name,attr" json:"name"`
	Class      string     `xml:"class,attr" json:"class"` // Tiled 1.9's name for Type
	Type       string     `xml:"type,attr" json:"type"`
	Template   string     `xml:"template,attr" json:"template"`
	GID        uint32     `xml:"gid,attr" json:"gid"`
	X          float64    `xml:"x,attr" json:"x"`
	Y          float64    `xml:"y,attr" json:"y"`
	Width      float64    `xml:"width,attr" json:"width"`
	Height     float64    `xml:"height,attr" json:"height"`
	Rotation   *float64   `xml:"rotation,attr" json:"rotation"`
	Visible    *bool      `xml:"visible,attr" json:"visible"`
	Properties []property `xml:"properties>property" json:"properties"`
	shape

	tile *tile // what GID stands for, once resolved
}

// shape is the kind of an object. With nothing set it is a rectangle.
type shape struct {
	Ellipse  mark      `xml:"ellipse" json:"ellipse"`
	Capsule  mark      `xml:"capsule" json:"capsule"`
	Point    mark      `xml:"point" json:"point"`
	Polygon  *vertices `xml:"polygon" json:"polygon"`
	Polyline *vertices `xml:"polyline" json:"polyline"`
	Text     *struct{} `xml:"text" json:"text"`
}

type template struct {
	Tileset *tileset `xml:"tileset" json:"tileset"`
	Object  *object  `xml:"object" json:"object"`
}

type tileset struct {
	FirstGID   uint32  `xml:"firstgid,attr" json:"firstgid"`
	Source     string  `xml:"source,attr" json:"source"`
	TileWidth  float64 `xml:"tilewidth,attr" json:"tilewidth"`
	TileHeight float64 `xml:"tileheight,attr" json:"tileheight"`
	Alignment  string  `xml:"objectalignment,attr" json:"objectalignment"`
	Offset     vertex  `xml:"tileoffset" json:"tileoffset"`
	RenderSize string  `xml:"tilerendersize,attr" json:"tilerendersize"`
	FillMode   string  `xml:"fillmode,attr" json:"fillmode"`
	Grid       grid    `xml:"grid" json:"grid"`
	Tiles      []tile  `xml:"tile" json:"tiles"`

	folder string // of its file, unless it is embedded
	byID   map[uint32]*tile
}

// grid is the cell that a tileset's collision shapes are drawn on.
type grid struct {
	Orientation string `xml:"orientation,attr" json:"orientation"`
	Width       int    `xml:"width,attr" json:"width"`
	Height      int    `xml:"height,attr" json:"height"`
}

type tile struct {
	ID         uint32     `xml:"id,attr" json:"id"`
	Class      string     `xml:"class,attr" json:"class"`
	Type       string     `xml:"type,attr" json:"type"`
	Width      float64    `xml:"width,attr" json:"width"` // of a part of the image
	Height     float64    `xml:"height,attr" json:"height"`
	Properties []property `xml:"properties>property" json:"properties"`
	Collision  layer      `xml:"objectgroup" json:"objectgroup"`
	imageSize  `xml:"-"`
	Image      imageSize `xml:"image" json:"-"`

	set *tileset
}

type imageSize struct {
	ImageWidth  float64 `xml:"width,attr" json:"imagewidth"`
	ImageHeight float64 `xml:"height,attr" json:"imageheight"`
}

// mark is an empty element in XML and a boolean in JSON.
type mark bool

func (m *mark) UnmarshalXML(d *xml.Decoder, _ xml.StartElement) error {
	*m = true
	return d.Skip()
}

type vertex struct {
	X float64 `xml:"x,attr" json:"x"`
	Y float64 `xml:"y,attr" json:"y"`
}

// vertices are points="x,y x,y" in XML and an array in JSON.
type vertices []vertex

func (v *vertices) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		Points string `xml:"points,attr"`
	}
	if err := d.DecodeElement(&element, &start); err != nil {
		return err
	}
	for pair := range strings.FieldsSeq(element.Points) {
		left, right, _ := strings.Cut(pair, ",")
		x, errX := strconv.ParseFloat(left, 64)
		y, errY := strconv.ParseFloat(right, 64)
		if errX != nil || errY != nil {
			return fmt.Errorf("the point %.40q of a %s is not two numbers, as in 12.5,40", pair, start.Name.Local)
		}
		*v = append(*v, vertex{x, y})
	}
	return nil
}

// decode reads XML or JSON into v. The content says which, as it does for
// Tiled, where a JSON map may use XML templates.
func decode(data []byte, v any) error {
	if r, _, err := text.Decode(bytes.NewReader(data), ""); err != nil {
		return err
	} else if plain, _ := io.ReadAll(r); bytes.HasPrefix(bytes.TrimSpace(plain), []byte("{")) { // what cannot be decoded is replaced
		return json.Unmarshal(plain, v)
	}
	tokens, err := level.NewXML(data, "")
	if err != nil {
		return err
	}
	err = xml.NewTokenDecoder(tokens).Decode(v)
	var number *strconv.NumError
	switch {
	case err == io.EOF:
		return errors.New("holds neither XML nor JSON; save it from Tiled again")
	case errors.As(err, &number):
		return fmt.Errorf("line %d: %.40q is not the number that Tiled writes there", tokens.Line(), number.Num)
	}
	return err
}
