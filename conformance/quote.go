package conformance

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable escapes whatever in a case's name, or in a message, would control a terminal.
func Printable(text string) string {
	return escapeControls(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

func escapeControls(text string, escape func(rune) string) string {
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

// matchOnly returns a printable regular expression that matches text alone.
func matchOnly(text string) string {
	return "^" + escapeControls(regexp.QuoteMeta(text), func(r rune) string { return fmt.Sprintf(`\x{%x}`, r) }) + "$"
}

var plainWord = regexp.MustCompile(`^[\w./:@+,-]+$`)

// shellCommand joins words so that a POSIX shell splits them again.
func shellCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
			quoted[i] = word
		case utf8.ValidString(word) && Printable(word) == word:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			var escaped strings.Builder
			for _, b := range []byte(word) {
				fmt.Fprintf(&escaped, `\x%02x`, b)
			}
			quoted[i] = "$'" + escaped.String() + "'"
		}
	}
	return strings.Join(quoted, " ")
}
