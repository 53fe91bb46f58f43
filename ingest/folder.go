package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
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
	for _, path := range expand(paths) {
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

// expand replaces the patterns that no shell has, as on Windows, with the paths that match.
func expand(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		var matches []string
		if _, err := stat(pattern); err != nil {
			matches, _ = filepath.Glob(pattern) // a malformed pattern is a file that is missing
			matches = slices.DeleteFunc(matches, func(path string) bool { return filepath.Base(path)[0] == '.' })
		}
		if len(matches) == 0 {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	return paths
}

func (t *Table) formatOf(m member) string {
	if t.options.Format == "" && m.size > 0 && holdsGeoJSON(m.path) {
		return "geojson"
	}
	return t.options.Format
}

// collectionStart matches the type or, where sorted keys put that last, a first feature.
var collectionStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?s:.{0,64})"FeatureCollection"|"features"\s*:\s*\[\s*\{\s*"geometry"`)
})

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
	head, _ := io.ReadAll(io.LimitReader(in, 1024))
	return collectionStart().Match(head)
}

// walk lists the files of points in and below a folder, in name order. Links are
// followed last, so that what one leads to is read once, under its own name if it has one here.
func (t *Table) walk(folder string, written fs.FileInfo) error {
	before, seen := len(t.members), map[string]bool{}
	for links := []string{folder}; len(links) > 0; links = links[1:] {
		top := links[0]
		target, err := filepath.Abs(top)
		if err == nil {
			target, err = filepath.EvalSymlinks(target)
		}
		if err != nil {
			return fmt.Errorf("following %s: %w", top, err)
		}
		err = filepath.WalkDir(target, func(real string, entry fs.DirEntry, err error) error {
			path := filepath.Join(top, real[len(target):])
			switch skip := seen[real] || real != target && hidden(entry); {
			case err != nil:
				return err
			case skip && entry.IsDir():
				return fs.SkipDir
			case skip:
				return nil
			case entry.Type()&fs.ModeSymlink != 0:
				links = append(links, path)
			case !entry.IsDir():
				err = t.consider(path, written)
			}
			seen[real] = true
			return err
		})
		if err != nil {
			return err
		}
	}
	if len(t.members) == before {
		return fmt.Errorf("the folder has no file of points; the formats are %s", strings.Join(Names(Points), ", "))
	}
	flat := strings.NewReplacer(string(filepath.Separator), "\x00") // so that a/z comes before a.csv
	slices.SortFunc(t.members[before:], func(a, b member) int { return strings.Compare(flat.Replace(a.path), flat.Replace(b.path)) })
	return nil
}

// hidden spares a key that begins with an underscore, as in _date=2024-05-01.
func hidden(entry fs.DirEntry) bool {
	name := entry.Name()
	return name[0] == '.' || name[0] == '_' && (entry.Type().IsRegular() || !strings.Contains(name, "="))
}

// consider takes a file that was found in a folder, unless it is the output or holds no points.
func (t *Table) consider(path string, written fs.FileInfo) error {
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
