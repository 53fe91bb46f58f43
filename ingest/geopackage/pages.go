package geopackage

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"io"

	"github.com/polyslab/polyslab/ingest/internal/features"
)

// This file and record.go follow "Database File Format" on sqlite.org.

var errPages = errors.New("its table is damaged: a page, a size or an offset is out of range")

const (
	interiorPage, leafPage     = 5, 13
	interiorHeader, leafHeader = 12, 8
	maxTreeDepth               = 20 // SQLite's own limit
)

// pages is a database as pages, numbered from 1.
type pages struct {
	io.ReaderAt
	size, usable int // bytes in a page, and those that are not reserved
	count        int64
}

// pager reads pages on one goroutine. It reads ahead, since a table's pages tend to be in order.
type pager struct {
	*pages
	window *features.Buffer
	first  int64 // the page at the start of the window
}

// page returns a page's usable bytes, which last until the next call.
func (p *pager) page(number int64) ([]byte, error) {
	const readAhead = 1 << 15
	if number < 2 || number > p.count { // the first holds the schema
		return nil, errPages
	}
	if number < p.first || (number-p.first)*int64(p.size) >= int64(len(p.window.Data)) {
		n := min(int64(max(readAhead/p.size, 1)), p.count+1-number)
		p.first, p.window.Data = number, p.window.Data[:0]
		if got, err := p.ReadAt(p.window.Extend(int(n)*p.size), (number-1)*int64(p.size)); got < len(p.window.Data) {
			return nil, damaged(err)
		}
	}
	return p.window.Data[int(number-p.first)*p.size:][:p.usable], nil
}

// throughSQLite reads whole pages as they are after the changes in a journal.
type throughSQLite struct {
	snapshot *sql.Tx
	pageSize int
}

func (s throughSQLite) ReadAt(b []byte, offset int64) (n int, err error) {
	for ; n < len(b) && err == nil; n += s.pageSize {
		var page []byte
		err = s.snapshot.QueryRow("SELECT data FROM sqlite_dbpage('main') WHERE pgno = ?", 1+(offset+int64(n))/int64(s.pageSize)).Scan(&page)
		if copy(b[n:], page) == 0 {
			break
		}
	}
	return n, err
}

// node is a page of a table's tree that has been checked.
type node struct {
	data    []byte
	offsets []byte // of its cells, two bytes each
}

func (n node) cells() int        { return len(n.offsets) / 2 }
func (n node) cell(i int) []byte { return n.data[binary.BigEndian.Uint16(n.offsets[2*i:]):] }

func parseNode(page []byte) (node, error) {
	field := func(at int) int { return int(binary.BigEndian.Uint16(page[at:])) }
	start := leafHeader
	if page[0] == interiorPage {
		start = interiorHeader
	}
	end := start + 2*field(3)
	if page[0] != leafPage && page[0] != interiorPage || end > len(page) {
		return node{}, errPages
	}
	lowest := len(page)
	if free := field(1); free > 0 {
		lowest = free
	}
	for at := start; at < end; at += 2 {
		if lowest = min(lowest, field(at)); field(at) < end || field(at)+4 > len(page) {
			return node{}, errPages
		}
	}
	// Bytes that are no cell's, and neither free nor counted as fragments, mean that cells have been lost.
	if content, fragments := field(5), int(page[7]); content > 0 && lowest-content > fragments {
		return node{}, errPages
	}
	return node{page, page[start:end]}, nil
}

// leaves calls visit with each leaf under a page, in order, until it gives an error.
func (p *pager) leaves(number int64, depth int, visit func(node) error) error {
	page, err := p.page(number)
	if err != nil {
		return err
	}
	n, err := parseNode(page)
	// Only a root may be empty. So a page that is reached twice repeats a row's id, which visit refuses.
	if err != nil || depth > maxTreeDepth || depth > 0 && n.cells() == 0 {
		return errPages
	}
	if page[0] == leafPage {
		return visit(n)
	}
	children := make([]uint32, 0, n.cells()+1)
	for i := range n.cells() {
		children = append(children, binary.BigEndian.Uint32(n.cell(i)))
	}
	for _, child := range append(children, binary.BigEndian.Uint32(page[leafHeader:])) {
		if err := p.leaves(int64(child), depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// appendRow appends the record in a leaf's cell, whose end may be in a chain of
// further pages, and returns its id. The record may be no longer than limit.
func (p *pager) appendRow(to *features.Buffer, cell []byte, limit int64) (id int64, err error) {
	size, cell := varint(cell)
	id, cell = varint(cell)
	local, usable := size, int64(p.usable)
	if most := usable - 35; size > most {
		least := (usable-12)*32/255 - 23
		if local = least + (size-least)%(usable-4); local > most {
			local = least
		}
	}
	if size <= 0 || size > limit || local > int64(len(cell)) {
		return 0, errPages
	}
	rest := to.Extend(int(size))
	rest = rest[copy(rest, cell[:local]):]
	for link := cell[local:]; len(rest) > 0; rest = rest[copy(rest, link[4:]):] {
		if len(link) < 4 {
			return 0, errPages
		}
		if link, err = p.page(int64(binary.BigEndian.Uint32(link))); err != nil {
			return 0, err
		}
	}
	return id, nil
}

// varint reads SQLite's big-endian integer of up to nine bytes. It gives -1 if b ends first.
func varint(b []byte) (v int64, rest []byte) {
	for i, c := range b {
		if i == 8 {
			return v<<8 | int64(c), b[9:]
		}
		if v = v<<7 | int64(c&0x7f); c < 0x80 {
			return v, b[i+1:]
		}
	}
	return -1, nil
}
