package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/kiln/kiln/internal/printable"
)

// matchOnly returns a printable regular expression that matches text alone.
func matchOnly(text string) string {
	return "^" + printable.Escape(regexp.QuoteMeta(text), func(r rune) string { return fmt.Sprintf(`\x{%x}`, r) }) + "$"
}

var plainWord = regexp.MustCompile(`^[\w./:@+,-]+$`)

// shellCommand joins words so that a POSIX shell splits them again.
func shellCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
			quoted[i] = word
		case utf8.ValidString(word) && printable.Text(word) == word:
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
