package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/polyslab/polyslab/ingest/internal/message"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
)

// The numbers of the fields of parquet.thrift's FileMetaData, KeyValue and RowGroup.
const (
	fileVersion    = 1
	fileSchema     = 2
	fileRows       = 3
	fileGroups     = 4
	fileMetadata   = 5
	fileWriter     = 6
	fileOrders     = 7
	fileEncryption = 8

	pairKey   = 1
	pairValue = 2

	groupChunks         = 1
	groupSize           = 2
	groupRows           = 3
	groupOffset         = 5
	groupCompressedSize = 6
	groupOrdinal        = 7
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	maxFooter      = 1 << 28
)

// arrowKey is where Arrow's writers keep their schema.
const arrowKey = "ARROW:schema"

var errEncrypted = errors.New("is encrypted, which is not supported; decrypt it with the program that wrote it")

// readFooter returns a file's FileMetaData, and where it begins.
func readFooter(file *io.SectionReader) (thrift.Struct, int64, error) {
	var first [4]byte
	var last [8]byte
	if _, err := file.ReadAt(first[:], 0); err != nil && err != io.EOF {
		return nil, 0, err
	}
	start := file.Size() - int64(len(last))
	if _, err := file.ReadAt(last[:], max(start, 0)); err != nil && err != io.EOF {
		return nil, 0, err
	}
	size := int64(binary.LittleEndian.Uint32(last[:]))
	switch start -= size; {
	case string(last[4:]) == encryptedMagic:
		return nil, 0, errEncrypted
	case string(first[:]) != magic:
		return nil, 0, errors.New("is not a Parquet file: it does not begin with " + magic)
	case string(last[4:]) != magic:
		return nil, 0, errors.New("has no Parquet footer; it is truncated, or its writer was not closed")
	case start < int64(len(magic)):
		return nil, 0, errors.New("damaged: the footer's length is out of range")
	case size > maxFooter:
		return nil, 0, fmt.Errorf("its footer is over the limit of %d MiB; write it in larger row groups", maxFooter>>20)
	}
	encoded := make([]byte, size)
	if _, err := file.ReadAt(encoded, start); err != nil {
		return nil, 0, err
	}
	footer, parsed, err := thrift.Parse(encoded)
	switch {
	case err == nil && footer.Has(fileEncryption):
		return nil, 0, errEncrypted
	case err != nil || parsed < len(encoded) || !footer.Has(fileGroups):
		return nil, 0, errors.New("damaged: the footer cannot be read")
	}
	return footer, start, nil
}

func metadataOf(footer thrift.Struct) arrow.Metadata {
	var keys, values []string
	for _, pair := range footer.Structs(fileMetadata) {
		keys, values = append(keys, pair.String(pairKey)), append(values, pair.String(pairValue))
	}
	return arrow.NewMetadata(keys, values)
}

func withMetadata(footer thrift.Struct, metadata arrow.Metadata) thrift.Struct {
	if metadata.Len() == 0 {
		return footer.Without(fileMetadata)
	}
	var pairs []thrift.Struct
	for i, key := range metadata.Keys() {
		pairs = append(pairs, thrift.Struct{thrift.String(pairKey, key), thrift.String(pairValue, metadata.Values()[i])})
	}
	return footer.With(thrift.Structs(fileMetadata, pairs))
}

// storedSchema returns the Arrow schema that a file's writer left in it, or nil.
func storedSchema(metadata arrow.Metadata) (*arrow.Schema, error) {
	text, ok := metadata.GetValue(arrowKey)
	if !ok {
		return nil, nil
	}
	encoded, err := base64.StdEncoding.DecodeString(text)
	var m *message.Message
	if err == nil {
		m, err = message.ReadHeader(bytes.NewReader(encoded))
	}
	var d *message.Decoder
	if err == nil {
		d, err = message.NewDecoder(m)
	}
	if err != nil {
		return nil, fmt.Errorf("its %s metadata cannot be read: %v", arrowKey, err)
	}
	return d.Schema(), nil
}

// withStoredSchema returns metadata that holds an Arrow schema.
func withStoredSchema(metadata arrow.Metadata, schema *arrow.Schema) arrow.Metadata {
	payload := ipc.GetSchemaPayload(schema, allocator)
	defer payload.Release()
	var encoded bytes.Buffer
	payload.WritePayload(&encoded) // a buffer takes everything
	return geometa.Set(metadata, arrowKey, base64.StdEncoding.EncodeToString(encoded.Bytes()))
}
