package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/polyslab/polyslab/ingest"
)

// Stdout is the path that stands for standard output.
const Stdout = "-"

// maxLinks is the longest chain of symbolic links that is followed, as in Linux.
const maxLinks = 40

// WriteFile gives write a file that takes the place of path only if write
// succeeds and ctx is not done. Otherwise what was at path stays. Standard
// output, a pipe or a device is written directly. It refuses to write over any of inputs.
func WriteFile(ctx context.Context, path string, inputs []string, write func(io.Writer) error) error {
	f, err := create(path, inputs)
	if err != nil {
		return &ingest.FileError{Path: path, Role: ingest.Output, Err: err}
	}
	// At once, and not when write returns: it may be waiting on a pipe as the process exits.
	defer context.AfterFunc(ctx, f.discard)()
	defer f.discard()

	stop := f.syncMeanwhile()
	err = write(f)
	stop()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case f.failure() != nil:
		return f.failure() // a format's library may have reworded it
	case err != nil:
		return err
	}
	return f.fail(f.commit())
}

// file is an output in the making.
type file struct {
	os     *os.File
	path   string // as the user gave it
	target string // what the temporary file will replace; empty for a stream
	// durable is set if target exists. Were the new name to reach the disk before
	// the data, a crash would leave neither the old file nor the new one.
	durable bool

	mutex sync.Mutex
	err   error // of the first write that failed
}

func create(path string, inputs []string) (*file, error) {
	f := &file{path: path}
	old, err := stat(path, os.Stdout)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, cause(err)
	}
	if old != nil {
		if err := spare(inputs, path, old); err != nil {
			return nil, err
		}
	}
	if path == Stdout {
		f.os = os.Stdout
		return f, nil
	}
	if old != nil {
		// This also refuses a folder and a protected file, which a rename might not.
		if f.os, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil || !old.Mode().IsRegular() {
			return f, cause(err)
		}
		f.os.Close()
	}

	// The name is hidden, so that a folder of points does not take it in.
	f.target = followLinks(path)
	folder, _ := filepath.Split(f.target)
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	if f.os, err = os.OpenFile(folder+".polyslab-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return nil, fmt.Errorf("cannot make a file in its folder: %w", cause(err))
	}
	if old != nil {
		f.os.Chmod(mode) // past the umask; some file systems have no modes
		f.durable = old.Size() > 0
	}
	return f, nil
}

func stat(path string, standard *os.File) (fs.FileInfo, error) {
	if path == Stdout {
		return standard.Stat()
	}
	return os.Stat(path)
}

// followLinks returns the file that path leads to, which need not exist.
// It cleans no path, since a ".." after a link is not the folder before it.
func followLinks(path string) string {
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = folder + next
		}
		path = next
	}
	return path
}

// cause drops the temporary name from an error of the system.
func cause(err error) error {
	switch err := err.(type) {
	case *fs.PathError:
		return err.Err
	case *os.LinkError:
		return err.Err
	}
	return err
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.os.Write(p)
	return n, f.fail(err)
}

// ReadFrom lets the system copy from another file without passing through memory.
func (f *file) ReadFrom(r io.Reader) (int64, error) {
	n, err := f.os.ReadFrom(r)
	if failed, ok := err.(*fs.PathError); ok && failed.Path == f.os.Name() {
		err = f.fail(err)
	}
	return n, err
}

// fail names the output in err, if there is one, and remembers the first.
func (f *file) fail(err error) error {
	if err == nil {
		return nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.err == nil {
		f.err = &ingest.FileError{Path: f.path, Role: ingest.Output, Err: cause(err)}
	}
	return f.err
}

func (f *file) failure() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.err
}

// syncMeanwhile keeps the disk busy until stop, so that commit has little to wait for.
func (f *file) syncMeanwhile() (stop func()) {
	const pause = 20 * time.Millisecond
	done := make(chan struct{})
	var syncer sync.WaitGroup
	syncer.Go(func() {
		for f.durable {
			select {
			case <-time.After(pause):
				f.fail(f.sync()) // the system reports a failure only once
			case <-done:
				return
			}
		}
	})
	return func() { close(done); syncer.Wait() }
}

// syncFile is replaced in tests.
var syncFile = (*os.File).Sync

func (f *file) sync() error {
	if !f.durable {
		return nil
	}
	if err := syncFile(f.os); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil // some file systems cannot
}

func (f *file) commit() error {
	if f.path == Stdout {
		return nil
	}
	if err := f.sync(); err != nil {
		return err
	}
	if err := f.os.Close(); err != nil || f.target == "" {
		return err
	}
	return os.Rename(f.os.Name(), f.target)
}

// discard removes the temporary file. After commit there is none, and it does nothing.
func (f *file) discard() {
	if f.path != Stdout {
		f.os.Close()
	}
	if f.target != "" {
		os.Remove(f.os.Name())
	}
}
