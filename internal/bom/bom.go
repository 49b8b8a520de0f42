// Package bom reads text as editors save it.
package bom

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns UTF-8 for UTF-8 or UTF-16 that starts with a byte order mark,
// and any other text as it is.
func Decode(text []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // bad UTF-16 becomes U+FFFD, not an error
	return decoded
}
