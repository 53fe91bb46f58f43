// Package scratch makes temporary files that do not outlive their use.
//
// It may import only the standard library.
package scratch

import (
	"errors"
	"os"
)

// File is a temporary file, which is gone once it is closed.
type File struct {
	*os.File
	named bool // the system would not remove it while it is open, as on Windows
}

// Create returns an empty file in the system's temporary folder. Where an open
// file can be removed, not even a killed process leaves it behind.
func Create() (*File, error) {
	file, err := os.CreateTemp("", "polyslab-*")
	if err != nil {
		return nil, err
	}
	return &File{File: file, named: os.Remove(file.Name()) != nil}, nil
}

// Close closes and removes the file.
func (f *File) Close() error {
	if f.named {
		return errors.Join(f.File.Close(), os.Remove(f.Name()))
	}
	return f.File.Close()
}
