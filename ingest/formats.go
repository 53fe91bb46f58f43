package ingest

// formats is the table of formats. Where two share an extension, the first that
// can play the role is taken.
var formats = []Format{}
