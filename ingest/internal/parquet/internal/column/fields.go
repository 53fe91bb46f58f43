package column

// The numbers of the fields that are used of parquet.thrift's structs.

// ColumnChunk.
const (
	ChunkFile            = 1
	ChunkOffset          = 2
	ChunkMeta            = 3
	ChunkOffsetIndex     = 4 // its offset
	ChunkOffsetIndexSize = 5
	ChunkColumnIndex     = 6 // its offset
	ChunkColumnIndexSize = 7
)

// ColumnMetaData.
const (
	MetaType             = 1
	metaEncodings        = 2
	MetaPath             = 3
	metaCodec            = 4
	MetaEntries          = 5
	MetaSize             = 6
	MetaCompressedSize   = 7
	MetaDataOffset       = 9
	MetaIndexOffset      = 10
	MetaDictionaryOffset = 11
	metaStatistics       = 12
	MetaBloomOffset      = 14
)

// Statistics.
const (
	statisticsNulls = 3
	statisticsMax   = 5
	statisticsMin   = 6
)

// OffsetIndex and its PageLocation.
const (
	IndexPages       = 1
	LocationOffset   = 1
	locationSize     = 2
	locationFirstRow = 3
)

// PageHeader.
const (
	pageKind           = 1
	pageSize           = 2
	pageCompressedSize = 3
	pageChecksum       = 4
	pageData           = 5
	pageDictionary     = 7
	pageDataV2         = 8
)

// The values of pageKind.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// DataPageHeader, whose first two DictionaryPageHeader shares, and DataPageHeaderV2.
const (
	dataEntries     = 1
	dataEncoding    = 2
	dataDefEncoding = 3
	dataRepEncoding = 4

	v2Encoding   = 4
	v2DefSize    = 5
	v2RepSize    = 6
	v2Compressed = 7
)
