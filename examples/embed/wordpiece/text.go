package wordpiece

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// normalizer is tokenizer.json's BertNormalizer.
type normalizer struct {
	Type         string
	Clean        bool `json:"clean_text"`
	SplitChinese bool `json:"handle_chinese_chars"`
	Lowercase    bool
	// StripAccents follows Lowercase when it is null.
	StripAccents *bool `json:"strip_accents"`
}

func (n *normalizer) apply(text string) string {
	var cleaned strings.Builder
	for _, r := range text {
		switch {
		case n.Clean && isInvisible(r):
		case n.SplitChinese && unicode.Is(ideographs, r):
			cleaned.WriteString(" " + string(r) + " ")
		default:
			cleaned.WriteRune(r)
		}
	}
	text = cleaned.String()
	if n.StripAccents == nil && n.Lowercase || n.StripAccents != nil && *n.StripAccents {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if n.Lowercase {
		text = strings.ToLower(text)
	}
	return text
}

var (
	unicode8 = rangetable.Assigned("8.0.0")
	// formerCategory has the characters that Unicode has since moved into or out
	// of a category that matters here.
	formerCategory = map[rune]*unicode.RangeTable{
		0x166D: unicode.P, 0x1734: unicode.Mn, 0x1885: unicode.Lo, 0x1886: unicode.Lo,
		0xA9BD: unicode.Mc, 0x111C9: unicode.P, 0x1171E: unicode.Mn,
	}
)

// is reports whether r had the category in Unicode 8, whose tables Hugging Face uses.
func is(category *unicode.RangeTable, r rune) bool {
	if former, ok := formerCategory[r]; ok {
		return former == category
	}
	return unicode.Is(category, r) && unicode.Is(unicode8, r)
}

func dropAccent(r rune) rune {
	if is(unicode.Mn, r) {
		return -1
	}
	return r
}

func isInvisible(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == utf8.RuneError || unicode.IsControl(r) || is(unicode.Cf, r) || is(unicode.Co, r)
}

// ideographs are the CJK characters that each count as a word. The gap before
// U+2B920 is Hugging Face's; Unicode's block starts at U+2B820.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}

// isPunctuation counts ASCII's symbols too, as BERT does.
func isPunctuation(r rune) bool {
	return is(unicode.P, r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// splitWords splits at white space, and makes a word of each punctuation mark.
func splitWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for field := range strings.FieldsSeq(text) {
			for field != "" {
				end := strings.IndexFunc(field, isPunctuation)
				switch end {
				case -1:
					end = len(field)
				case 0:
					_, end = utf8.DecodeRuneInString(field)
				}
				if !yield(field[:end]) {
					return
				}
				field = field[end:]
			}
		}
	}
}
