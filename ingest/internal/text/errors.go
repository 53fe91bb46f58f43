package text

import (
	"bytes"
	"strconv"

	"github.com/polyslab/polyslab/internal/option"
)

// NotNumber is the error for a coordinate that decimal.Read refuses.
func NotNumber(value []byte) error {
	remedy := "correct it"
	if bytes.ContainsRune(value, ',') {
		remedy = "write decimals with a point and no thousands separator, as in 1234.5"
	}
	return option.Errorf("%s is not a number; %s, or set %v", Quote(value), remedy, option.Name("BadRowsNull"))
}

// NotUTF8 is the error for a value that must be UTF-8 and is not.
func NotUTF8(value []byte) error {
	return option.Errorf("%s is not UTF-8; name the file's encoding, such as latin1, with %v", Quote(value), option.Name("Encoding"))
}

// Quote returns the start of a value, for a message.
func Quote(value []byte) string {
	const most = 60
	if len(value) > most {
		return strconv.Quote(string(value[:most])) + "..."
	}
	return strconv.Quote(string(value))
}
