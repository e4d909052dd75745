// Package wordpiece is BERT's tokenizer. It reads a tokenizer.json and gives the
// ids that Hugging Face's tokenizers library gives.
package wordpiece

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Tokenizer turns text into token ids. Make one by unmarshalling a tokenizer.json;
// many goroutines may then use it at once.
type Tokenizer struct {
	normalizer normalizer
	vocabulary map[string]int32
	// special matches the tokens, such as [MASK], that text may spell out.
	special              *regexp.Regexp
	continuation         string
	longestWord          int
	unknown, first, last int32
}

// UnmarshalJSON makes t the tokenizer that a tokenizer.json describes.
func (t *Tokenizer) UnmarshalJSON(data []byte) error {
	var file struct {
		Normalizer   normalizer
		PreTokenizer struct{ Type string } `json:"pre_tokenizer"`
		AddedTokens  []struct {
			ID         int32
			Content    string
			Normalized bool
		} `json:"added_tokens"`
		Model struct {
			Unknown      string          `json:"unk_token"`
			Continuation string          `json:"continuing_subword_prefix"`
			LongestWord  int             `json:"max_input_chars_per_word"`
			Vocabulary   json.RawMessage `json:"vocab"`
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	if file.Normalizer.Type != "BertNormalizer" || file.PreTokenizer.Type != "BertPreTokenizer" || file.Model.LongestWord < 1 {
		return fmt.Errorf("not BERT's WordPiece tokenizer: its normalizer is %q and its pre-tokenizer %q", file.Normalizer.Type, file.PreTokenizer.Type)
	}
	*t = Tokenizer{normalizer: file.Normalizer, continuation: file.Model.Continuation, longestWord: file.Model.LongestWord}
	if err := json.Unmarshal(file.Model.Vocabulary, &t.vocabulary); err != nil {
		return fmt.Errorf("vocabulary: %w", err)
	}
	for token, id := range map[string]*int32{file.Model.Unknown: &t.unknown, "[CLS]": &t.first, "[SEP]": &t.last} {
		var ok bool
		if *id, ok = t.vocabulary[token]; !ok {
			return fmt.Errorf("the vocabulary lacks %q", token)
		}
	}
	patterns := []string{`\[CLS\]`, `\[SEP\]`}
	for _, token := range file.AddedTokens {
		if id, ok := t.vocabulary[token.Content]; !ok || id != token.ID || token.Normalized || token.Content == "" {
			return fmt.Errorf("the added token %q is not supported: only BERT's own special tokens are", token.Content)
		}
		patterns = append(patterns, regexp.QuoteMeta(token.Content))
	}
	var err error
	t.special, err = regexp.Compile(strings.Join(patterns, "|"))
	return err
}

// Encode returns [CLS], the ids of text and [SEP]. It drops the end of the text
// if there would be more than limit ids in all.
func (t *Tokenizer) Encode(text string, limit int) []int32 {
	ids, room := []int32{t.first}, max(limit-1, 1)
	for word := range t.words(text) {
		if ids = t.appendPieces(ids, word); len(ids) >= room {
			ids = ids[:room]
			break
		}
	}
	return append(ids, t.last)
}

// words yields text's special tokens as they are, and the rest as normalised words.
func (t *Tokenizer) words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			start, end := len(text), len(text)
			if match := t.special.FindStringIndex(text); match != nil {
				start, end = match[0], match[1]
			}
			for word := range splitWords(t.normalizer.apply(text[:start])) {
				if !yield(word) {
					return
				}
			}
			if start < end && !yield(text[start:end]) {
				return
			}
			text = text[end:]
		}
	}
}

// appendPieces covers word with the longest pieces that the vocabulary has, from
// the left. A word that cannot be covered is unknown as a whole.
func (t *Tokenizer) appendPieces(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > t.longestWord {
		return append(ids, t.unknown)
	}
	before, prefix := len(ids), ""
	for end := len(word); word != ""; {
		if id, ok := t.vocabulary[prefix+word[:end]]; ok {
			ids, word, prefix = append(ids, id), word[end:], t.continuation
			end = len(word)
			continue
		}
		_, size := utf8.DecodeLastRuneInString(word[:end])
		if end -= size; end == 0 {
			return append(ids[:before], t.unknown)
		}
	}
	return ids
}
