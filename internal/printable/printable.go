// Package printable escapes text from files and plugins before it reaches a terminal.
package printable

import (
	"strconv"
	"strings"
)

// Text writes each character that is not printable as Go would escape it.
func Text(text string) string {
	return Escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

// Escape replaces each character that is not printable by escape of it.
func Escape(text string, escape func(rune) string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(escape(r))
		}
	}
	return escaped.String()
}
