package job

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileIsReplacedOnlyOnceItsSuccessorIsOnDisk(t *testing.T) {
	defer func(real func(*os.File) error) { syncFile = real }(syncFile)
	path, failure := filepath.Join(t.TempDir(), "out"), errors.New("the disk failed")
	for _, step := range []struct {
		text, want string
		sync, err  error
	}{
		{"first", "first", failure, nil}, // nothing is at stake, so nothing is synced
		{"second", "first", failure, failure},
		{"third", "third", errors.ErrUnsupported, nil},
	} {
		syncFile = func(*os.File) error { return step.sync }
		err := WriteFile(t.Context(), path, nil, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return err
		})
		if got, _ := os.ReadFile(path); string(got) != step.want || !errors.Is(err, step.err) {
			t.Errorf("writing %q leaves %q, with the error %v", step.text, got, err)
		}
	}
}
