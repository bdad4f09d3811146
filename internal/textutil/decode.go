// Package textutil holds the one copy of each small rule about text: how bytes become text, how a pattern
// matches a path or a name, and how a table's text is shown on one line.
package textutil

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes text by its byte-order mark, or else by the encoding's name, which may be empty. Text that
// has neither is passed on as it is, for ToUTF8.
func NewReader(r io.Reader, name string) io.Reader {
	var unmarked transform.Transformer = transform.Nop
	switch named, _ := htmlindex.Get(name); {
	case named == unicode.UTF8:
		unmarked = encoding.UTF8Validator
	case named != nil:
		unmarked = named.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(unmarked))
}

// ToUTF8 reads text that is not UTF-8 as Windows-1252, in which Excel saves CSV, and reports whether it did.
func ToUTF8(text string) (decoded string, legacy bool) {
	if utf8.ValidString(text) {
		return text, false
	}
	decoded, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a reading
	return decoded, true
}

// ReadAll decodes a whole file, whose text may take up to limit MiB.
func ReadAll(r io.Reader, limit int) (string, error) {
	var raw strings.Builder
	if _, err := io.Copy(&raw, io.LimitReader(NewReader(r, ""), int64(limit)<<20+1)); err != nil {
		return "", err
	}
	if raw.Len() > limit<<20 {
		return "", fmt.Errorf("it is larger than the limit of %d MiB", limit)
	}
	if strings.Contains(raw.String(), "\x00") {
		return "", errors.New("it holds zero bytes, so it is not text, or is UTF-32 or unmarked UTF-16; save it as UTF-8")
	}
	text, _ := ToUTF8(raw.String())
	return text, nil
}
