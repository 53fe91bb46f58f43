package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// member is one file of a table.
type member struct {
	path         string
	size         int64
	format       string   // by name; empty to go by the extension
	keys, values []string // of the key=value folders that it lies in
}

// list finds the files that paths name, and notes which others it passed over.
func (t *Table) list(paths []string, output string) error {
	if len(paths) == 0 {
		return errors.New("no file of points was named")
	}
	written, _ := os.Stat(output)
	if output == Stdin {
		written, _ = os.Stdout.Stat()
	}
	var folders []string // what each path names, or lies in
	for _, path := range paths {
		err := guard(path, Points, func() error {
			info, err := stat(path)
			if err != nil {
				return err
			}
			if !info.IsDir() {
				t.members, folders = append(t.members, member{path: path, size: info.Size()}), append(folders, filepath.Dir(path))
				return nil
			}
			folders = append(folders, path)
			return t.walk(path, written)
		})
		if err != nil {
			return err
		}
	}
	for i, m := range t.members {
		t.members[i].format = t.formatOf(m)
	}
	return addKeys(t.members, folders)
}

func (t *Table) formatOf(m member) string {
	if t.options.Format == "" && m.size > 0 && holdsGeoJSON(m.path) {
		return "geojson"
	}
	return t.options.Format
}

// holdsGeoJSON reports whether path is a .json file that begins as a FeatureCollection.
func holdsGeoJSON(path string) bool {
	if !IsJSON(path) {
		return false
	}
	in, err := open(path, "", Points)
	if err != nil {
		return false // the error comes again when the file is read
	}
	defer in.close()
	head, _ := io.ReadAll(io.LimitReader(in, 64))
	return bytes.Contains(head, []byte(`"FeatureCollection"`))
}

// walk lists the files of points in and below a folder, in name order.
func (t *Table) walk(folder string, written fs.FileInfo) error {
	before := len(t.members)
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		// A key may begin with an underscore, as in _date=2024-05-01.
		base := entry.Name()
		hidden := base[0] == '.' || base[0] == '_' && !(entry.IsDir() && strings.Contains(base, "="))
		if hidden && entry.IsDir() {
			return fs.SkipDir
		} else if hidden || entry.IsDir() {
			return nil
		}
		path := filepath.Join(folder, filepath.FromSlash(name))
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		switch _, unknown := KindOf(path, t.options.Format, Points); {
		case os.SameFile(info, written):
			if unknown == nil && info.Size() > 0 {
				t.output = path
			}
		case unknown != nil || !info.Mode().IsRegular():
			t.passed = append(t.passed, path)
		default:
			t.members = append(t.members, member{path: path, size: info.Size()})
		}
		return nil
	})
	if err == nil && len(t.members) == before {
		err = fmt.Errorf("the folder has no file of points; the formats are %s", strings.Join(Names(Points), ", "))
	}
	return err
}

// addKeys reads the key=value folders of each member, below the deepest folder
// that holds everything named. So a dataset gets the same columns whether it is
// named by its folder or by a shell pattern, and a single file gets none.
func addKeys(members []member, folders []string) error {
	root := elements(folders[0])
	for _, folder := range folders[1:] {
		other, shared := elements(folder), 0
		for shared < min(len(root), len(other)) && root[shared] == other[shared] {
			shared++
		}
		root = root[:shared]
	}
	for i := range members {
		m := &members[i]
		for _, folder := range elements(filepath.Dir(m.path))[len(root):] {
			if key, value, ok := strings.Cut(folder, "="); ok && key != "" {
				m.keys, m.values = append(m.keys, unescape(key)), append(m.values, unescape(value))
			}
		}
		if first := members[0]; !slices.Equal(m.keys, first.keys) {
			return &FileError{m.path, Points, fmt.Errorf("its key=value folders give the columns %q, but those of %s give %q; run the two apart", m.keys, first.path, first.keys)}
		}
	}
	return nil
}

func elements(folder string) []string {
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return strings.FieldsFunc(folder, func(r rune) bool { return r == filepath.Separator })
}

// unescape undoes the %XX of Hive, Spark and pyarrow. A folder named by hand may have a bare %.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
