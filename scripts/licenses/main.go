// Command licenses prints the licences and notices of everything that is linked
// into the polyslab command for one platform, which must go with each copy of it.
//
//	go run ./scripts/licenses OS ARCH
//
// It may import only the standard library.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var legal = regexp.MustCompile(`^(LICEN[CS]E|COPYING|NOTICE|PATENTS)`)

// elsewhere gives, by package, a licence that lies under another name or in another folder.
var elsewhere = map[string]string{"golang.org/x/image/font/gofont/goregular": "../ttfs/README"}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: go run ./scripts/licenses OS ARCH")
	}
	files, err := find(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("The polyslab command holds the work of others, under the terms below.")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text, err := os.ReadFile(files[name])
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("\n======== %s ========\n\n%s", name, text)
	}
}

// find returns the path of each file, by a name that begins with its module's.
func find(system, arch string) (map[string]string, error) {
	const columns = "{{if not .Module}}Go\t{{.Root}}\t{{.Root}}\t{{else if not .Module.Main}}{{.Module.Path}}\t{{.Module.Dir}}\t{{.Dir}}\t{{.ImportPath}}{{end}}"
	list := exec.Command("go", "list", "-deps", "-f", columns, "./cmd/polyslab")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	packages, err := list.Output()
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for line := range strings.Lines(string(packages)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		module, root, folder, importPath := fields[0], fields[1], fields[2], fields[3]
		var found []string
		if other, ok := elsewhere[importPath]; ok {
			found = append(found, filepath.Join(folder, other))
		}
		for ; strings.HasPrefix(folder, root); folder = filepath.Dir(folder) {
			entries, err := os.ReadDir(folder)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if legal.MatchString(entry.Name()) {
					found = append(found, filepath.Join(folder, entry.Name()))
				}
			}
		}
		// Some distributions move Go's own licence, whose text is that of the golang.org/x modules.
		if found == nil && module != "Go" {
			return nil, fmt.Errorf("%s has no licence file in %s", module, root)
		}
		for _, file := range found {
			files[path.Join(module, filepath.ToSlash(file[len(root):]))] = file
		}
	}
	return files, nil
}
