package text

import (
	"strconv"

	"github.com/polyslab/polyslab/internal/option"
)

// NotNumber adds the remedy to an error of decimal.Notation.Read.
func NotNumber(err error) error {
	return option.Errorf("%w; correct it, or set %v", err, option.Name("BadRowsNull"))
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
