package features

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zip"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// A zip's member may be freeSize when unpacked, and beyond that maxGrowth times
// its packed size. Tables of blank fields come near that; a bomb is over 1,000.
const (
	freeSize  = 1 << 28
	maxGrowth = 500
)

// OpenZip returns the archive that data holds, or nil if it is something else.
func OpenZip(data *io.SectionReader) (*zip.Reader, error) {
	var magic [2]byte
	if n, _ := data.ReadAt(magic[:], 0); string(magic[:n]) != "PK" {
		return nil, nil
	}
	// Names are only ever compared, so one that leads outside the archive does no harm.
	archive, err := zip.NewReader(data, data.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("is cut short or damaged: %w", err)
	}
	return archive, nil
}

// OpenMember unpacks a zip's member. The reader checks the size and the checksum
// at its end, and holds nothing open.
func OpenMember(member *zip.File) (io.Reader, error) {
	const encrypted = 1
	switch {
	case member.Flags&encrypted != 0:
		return nil, errors.New("is encrypted; unzip it first")
	case member.UncompressedSize64 > min(format.MaxWholeFile, max(freeSize, maxGrowth*member.CompressedSize64)):
		return nil, fmt.Errorf("unpacks to more than the limit of %d MiB and %d times its size, or of %d GiB; unzip it first",
			freeSize>>20, maxGrowth, format.MaxWholeFile>>30)
	}
	r, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("%w; unzip it first", err)
	}
	return r, nil
}
