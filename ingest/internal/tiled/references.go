package tiled

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// scope is a file's folder and its tilesets, in order of their first ids.
type scope struct {
	folder   string
	tilesets []tileset
}

// references reads the templates and tilesets that objects need, each once.
type references struct {
	templates map[string]object
	tilesets  map[string]*tileset
	files     fs.FS // the zip that holds the map, or else the disk
	bytes     int64
	volume    string            // of the map, on Windows
	tell      func(path string) // may be nil
}

// disk takes any path of the system's, which os.DirFS does not.
type disk struct{}

func (disk) Open(path string) (fs.File, error)     { return os.Open(path) }
func (disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// resolve completes an object with its tile and with whatever its template supplies.
func (r *references) resolve(o object, in scope, depth int) (_ object, err error) {
	o.Class = cmp.Or(o.Class, o.Type)
	if id := o.GID &^ flipBits; id != 0 { // flipping does not move an object's box
		if o.tile, err = r.tile(id, in); err != nil {
			return o, err
		}
	}
	if o.Template == "" {
		return o, nil
	}
	base, err := r.template(locate(in.folder, o.Template), depth)
	if err != nil && depth == 0 {
		err = fmt.Errorf("template %q: %w", o.Template, err)
	}
	o.Name, o.Class = cmp.Or(o.Name, base.Name), cmp.Or(o.Class, base.Class)
	o.Width, o.Height = cmp.Or(o.Width, base.Width), cmp.Or(o.Height, base.Height)
	o.Rotation, o.Visible = cmp.Or(o.Rotation, base.Rotation), cmp.Or(o.Visible, base.Visible)
	o.shape, o.tile = cmp.Or(o.shape, base.shape), cmp.Or(o.tile, base.tile)
	o.Properties = slices.Concat(base.Properties, o.Properties)
	return o, err
}

func (r *references) template(path string, depth int) (object, error) {
	if o, ok := r.templates[path]; ok {
		return o, nil
	}
	if depth >= format.MaxDepth {
		return object{}, fmt.Errorf("refers to itself, or is %w", level.ErrTooDeep)
	}
	var t template
	if err := r.read(path, &t); err != nil {
		return object{}, err
	}
	if t.Object == nil {
		return object{}, errors.New("holds no object, so it is not a Tiled template")
	}
	in := scope{folder: filepath.Dir(path)}
	if t.Tileset != nil {
		in.tilesets = []tileset{*t.Tileset}
	}
	o, err := r.resolve(*t.Object, in, depth+1)
	if err == nil {
		r.templates[path] = o
	}
	return o, err
}

func (r *references) tile(gid uint32, in scope) (*tile, error) {
	i := sort.Search(len(in.tilesets), func(i int) bool { return in.tilesets[i].FirstGID > gid }) - 1
	if i < 0 {
		return nil, fmt.Errorf("tile %d is in no tileset; open the map in Tiled to repair it", gid)
	}
	set := &in.tilesets[i]
	id := gid - set.FirstGID
	if source := set.Source; source != "" {
		path := locate(in.folder, source)
		if set = r.tilesets[path]; set == nil {
			set = &tileset{folder: filepath.Dir(path)}
			if err := r.read(path, set); err != nil {
				return nil, fmt.Errorf("tileset %q: %w", source, err)
			}
			r.tilesets[path] = set
		}
	}
	if set.TileWidth == 0 && len(set.Tiles) == 0 {
		return nil, fmt.Errorf("the tileset of tile %d has no tile size, so it is not a Tiled tileset", gid)
	}
	return set.tile(id), nil
}

// tile returns a tile with its size filled in. Only tiles that differ from the rest are listed.
func (s *tileset) tile(id uint32) *tile {
	if s.byID == nil {
		s.byID = make(map[uint32]*tile, len(s.Tiles))
		for i := range s.Tiles {
			s.byID[s.Tiles[i].ID] = &s.Tiles[i]
		}
	}
	t := *cmp.Or(s.byID[id], new(tile))
	t.Width = cmp.Or(t.Width, t.ImageWidth, t.Image.ImageWidth, s.TileWidth)
	t.Height = cmp.Or(t.Height, t.ImageHeight, t.Image.ImageHeight, s.TileHeight)
	t.ID, t.set = id, s
	return &t
}

// locate returns the path of a file that one in folder refers to.
func locate(folder, reference string) string {
	path := filepath.FromSlash(strings.ReplaceAll(reference, `\`, "/"))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

// read decodes a file that the map names. It opens only regular files, and
// reads only as much as they declare, so that no device, pipe or endless file
// under /proc can be reached through a map.
func (r *references) read(path string, v any) error {
	// On Windows, merely looking at \\host\share or \\.\device would reach it.
	if volume := filepath.VolumeName(path); len(volume) > len("C:") && !strings.EqualFold(volume, r.volume) {
		return fmt.Errorf("%s is on a device or another network share; copy it beside the map", path)
	}
	info, err := fs.Stat(r.files, filepath.ToSlash(path))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrInvalid): // the latter is outside a zip
		return fmt.Errorf("there is no file %s; put it there, or export the map with its templates detached and its tilesets embedded", path)
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() == 0:
		return fmt.Errorf("%s is empty or not a regular file", path)
	}
	if r.bytes += info.Size(); r.bytes > level.MaxExpansion {
		return fmt.Errorf("templates and tilesets exceed the limit of %d MiB in all", level.MaxExpansion>>20)
	}
	if r.tell != nil {
		r.tell(path)
	}
	file, err := r.files.Open(filepath.ToSlash(path))
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, info.Size()))
	if err != nil {
		return err
	}
	return decode(data, v)
}
