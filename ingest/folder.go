package ingest

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// member is one of several files that are read as one.
type member struct {
	path         string
	size         int64    // 0 for a pipe, which can be opened only once
	keys, values []string // of the key=value folders that it lies in
}

// listing is the files that some paths name.
type listing struct {
	role   Role
	format string      // by name; empty to go by the extensions
	old    fs.FileInfo // the output, if it exists

	members []member
	folders []string // what each path names, or lies in
	passed  []string // what a folder held that is in no format for the role
	output  string   // the path of old, if it would have been a member
}

func (l *listing) list(paths []string) error {
	if len(paths) == 0 {
		return fmt.Errorf("no file of %s was named", l.role)
	}
	walked := false
	for _, path := range expand(paths) {
		err := guard(path, l.role, func() error {
			info, err := stat(path)
			if err != nil {
				return err
			}
			if !info.IsDir() || isGeodatabase(path) {
				l.members, l.folders = append(l.members, member{path: path, size: info.Size()}), append(l.folders, filepath.Dir(filepath.Clean(path)))
				return nil
			}
			l.folders, walked = append(l.folders, path), true
			return l.walk(path)
		})
		if err != nil {
			return err
		}
	}
	if walked || len(l.members) > 1 {
		return l.refuseLakeTables()
	}
	return nil
}

// isGeodatabase reports whether a folder is one file, of Esri's.
func isGeodatabase(folder string) bool { return hasExtension(folder, "gdb") }

// refuseLakeTables fails if a member is a data file of a table whose log says
// which rows count. The files alone also hold those that were deleted or replaced.
func (l *listing) refuseLakeTables() error {
	seen := map[string]bool{}
	for _, m := range l.members {
		if !hasExtension(m.path, "parquet") {
			continue
		}
		folder, _ := filepath.Abs(filepath.Dir(m.path))
		for ; !seen[folder]; folder = filepath.Dir(folder) {
			seen[folder] = true
			if name, export := lakeTable(folder); name != "" {
				return &FileError{folder, l.role, fmt.Errorf("is %s table, whose files also hold deleted and replaced rows; export the current ones first, as %s does", name, export)}
			}
		}
	}
	return nil
}

func lakeTable(folder string) (name, export string) {
	has := func(entry string) bool { _, err := os.Stat(filepath.Join(folder, entry)); return err == nil }
	quoted := "'" + strings.ReplaceAll(folder, "'", "''") + "'"
	snapshots, _ := fs.Glob(os.DirFS(folder), "metadata/*.metadata.json*")
	switch {
	case has("_delta_log"):
		return "a Delta", "DuckDB's COPY (FROM delta_scan(" + quoted + ")) TO 'rows.parquet'"
	case len(snapshots) > 0:
		return "an Iceberg", "DuckDB's COPY (FROM iceberg_scan(" + quoted + ")) TO 'rows.parquet'"
	case has(".hoodie"):
		return "a Hudi", fmt.Sprintf(`spark.read.format("hudi").load(%q).write.parquet("rows")`, folder)
	}
	return "", ""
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

// walk lists the files in and below a folder, in name order. Links are
// followed last, so that what one leads to is read once, under its own name if it has one here.
func (l *listing) walk(folder string) error {
	before, seen := len(l.members), map[string]bool{}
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
				err = l.consider(path)
			case isGeodatabase(path):
				l.members, err = append(l.members, member{path: path, size: 1}), fs.SkipDir
			}
			seen[real] = true
			return err
		})
		if err != nil {
			return err
		}
	}
	if len(l.members) == before {
		return fmt.Errorf("the folder has no file of %s; the formats are %s", l.role, strings.Join(Names(l.role), ", "))
	}
	flat := strings.NewReplacer(string(filepath.Separator), "\x00") // so that a/z comes before a.csv
	slices.SortFunc(l.members[before:], func(a, b member) int { return strings.Compare(flat.Replace(a.path), flat.Replace(b.path)) })
	return nil
}

// hidden spares a key that begins with an underscore, as in _date=2024-05-01.
func hidden(entry fs.DirEntry) bool {
	name := entry.Name()
	return name[0] == '.' || name[0] == '_' && (entry.Type().IsRegular() || !strings.Contains(name, "="))
}

// consider takes a file that was found in a folder, unless it is the output or is in no format for the role.
func (l *listing) consider(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	switch unknown := CheckFormat(path, l.format, l.role); {
	case os.SameFile(info, l.old):
		if unknown == nil && info.Size() > 0 {
			l.output = path
		}
	case unknown != nil || isReadMe(path) || !info.Mode().IsRegular():
		l.passed = append(l.passed, path)
	default:
		l.members = append(l.members, member{path: path, size: info.Size()})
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
		for _, folder := range elements(filepath.Dir(filepath.Clean(m.path)))[len(root):] {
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

// isReadMe reports whether a name is that of the notes that come with a download.
func isReadMe(name string) bool {
	return slices.Contains([]string{"readme.txt", "license.txt", "licence.txt"}, strings.ToLower(filepath.Base(name)))
}

// strays returns what was passed over, but for the sidecars of members, such as a.dbf and a.shp.xml.
func (l *listing) strays() []string {
	stem := func(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
	known := map[string]bool{}
	for _, m := range l.members {
		known[m.path], known[stem(m.path)] = true, true
	}
	return slices.DeleteFunc(slices.Clone(l.passed), func(path string) bool { return known[stem(path)] })
}
