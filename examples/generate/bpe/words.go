package bpe

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// space is Unicode's White_Space. Go's \s is only ASCII's.
const space = `\t-\r\x{85}\pZ`

// firstWord is GPT-2's pattern without its lookahead, which Go lacks.
var firstWord = regexp.MustCompile(`^(?:'(?:[stmd]|re|ve|ll)| ?\pL+| ?\pN+| ?[^` + space + `\pL\pN]+|[` + space + `]+)`)

// words cuts text into the pieces that no merge crosses.
func words(text string, splitDigits bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			part := text
			if splitDigits {
				part = firstDigitOrOthers(text)
			}
			for text = text[len(part):]; part != ""; {
				word := firstWord.FindString(part)
				// The last of several spaces is left for the word that follows.
				if last, size := utf8.DecodeLastRuneInString(word); unicode.IsSpace(last) && size < len(word) && len(word) < len(part) {
					word = word[:len(word)-size]
				}
				if part = part[len(word):]; !yield(word) {
					return
				}
			}
		}
	}
}

func firstDigitOrOthers(text string) string {
	end := strings.IndexFunc(text, unicode.IsNumber)
	switch end {
	case -1:
		return text
	case 0:
		_, end = utf8.DecodeRuneInString(text)
	}
	return text[:end]
}
