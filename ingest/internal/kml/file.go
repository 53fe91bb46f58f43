package kml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// loader reads a KML file, or those of a KMZ that its main one links to.
type loader struct {
	document
	encoding string
	derived  map[string]bool      // the elements that a Schema of KML 2.0 makes placemarks of
	members  map[string]*zip.File // of a KMZ, by name; nil for one that has been read
	unpacked int64
	depth    int // of folders and links
}

func read(in format.Input, encoding string) (*document, error) {
	whole, err := in.Bytes()
	if err != nil {
		return nil, err
	}
	l := &loader{document: document{types: map[field]string{}, own: map[string]bool{}}, encoding: encoding, derived: map[string]bool{}}
	archive, err := features.OpenZip(io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole))))
	if err != nil {
		return nil, err
	}
	if archive == nil {
		return &l.document, l.parse(whole, "", nil)
	}
	main := ""
	l.members = map[string]*zip.File{}
	for _, member := range archive.File {
		name := path.Clean(strings.ReplaceAll(member.Name, `\`, "/"))
		// macOS adds a ._ twin for every file.
		if !strings.EqualFold(path.Ext(name), ".kml") || strings.HasPrefix(path.Base(name), "._") {
			continue
		}
		// The main file is the first of those nearest the top.
		if l.members[name] = member; main == "" || strings.Count(name, "/") < strings.Count(main, "/") || name == "doc.kml" {
			main = name
		}
	}
	if main == "" {
		return nil, errors.New("the zip holds no .kml, so it is not KMZ; check the file's extension")
	}
	err = l.member(main, nil)
	for name, member := range l.members {
		if member != nil {
			l.unread = append(l.unread, name)
		}
	}
	return &l.document, err
}

// follow reads what a NetworkLink in one file leads to, if that is within the KMZ.
func (l *loader) follow(from, href string, in *folder) error {
	name, err := url.PathUnescape(href)
	if err != nil {
		name = href
	}
	for _, name := range []string{path.Join(path.Dir(from), href), path.Join(path.Dir(from), name)} {
		if _, ok := l.members[name]; ok {
			return l.member(name, in)
		}
	}
	l.links = append(l.links, href)
	return nil
}

// member reads a file of the KMZ, unless it has been read already.
func (l *loader) member(name string, in *folder) error {
	member := l.members[name]
	if member == nil {
		return nil
	}
	l.members[name] = nil
	r, err := features.OpenMember(member)
	if l.unpacked += int64(member.UncompressedSize64); err == nil && l.unpacked > format.MaxWholeFile {
		err = fmt.Errorf("the files unpack to more than the limit of %d GiB in all; unzip them first", format.MaxWholeFile>>30)
	}
	var whole []byte
	if err == nil {
		whole, err = format.Input{Reader: r}.Bytes()
	}
	if err == nil {
		err = l.parse(whole, name, in)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (l *loader) parse(whole []byte, name string, in *folder) error {
	tokens, err := level.NewXML(whole, l.encoding)
	if err != nil {
		return err
	}
	p := parser{loader: l, xml: tokens, file: name}
	return p.root(in)
}
