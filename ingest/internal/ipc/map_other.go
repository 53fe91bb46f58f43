//go:build !unix

package ipc

import "os"

// Here files are not mapped, but read a batch at a time.

func mapFile(*os.File, int64) []byte { return nil }

func unmap([]byte) error { return nil }

func forget([]byte) {}
