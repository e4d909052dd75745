package wordpiece_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/embed/wordpiece"
)

// Package minilm's tests compare ids with Hugging Face's on the real vocabulary.
const tiny = `{
	"normalizer": {"type": "BertNormalizer", "clean_text": true, "lowercase": true},
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"added_tokens": [{"id": 0, "content": "[UNK]"}],
	"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 5,
		"vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "a": 3, "ab": 4, "##b": 5, "!": 6}}
}`

func TestEncode(t *testing.T) {
	var tokenizer wordpiece.Tokenizer
	require.NoError(t, json.Unmarshal([]byte(tiny), &tokenizer))
	for text, want := range map[string][]int32{
		"":           {1, 2},
		"Ább!":       {1, 4, 5, 6, 2},
		"abc a":      {1, 0, 3, 2},
		"abbbbb":     {1, 0, 2},
		"a[SEP]a":    {1, 3, 2, 3, 2},
		"a\xffb":     {1, 4, 2},
		"a a abbb a": {1, 3, 3, 4, 5, 2},
	} {
		assert.Equal(t, want, tokenizer.Encode(text, 6), "%q", text)
	}
}

func TestOtherTokenizersAreRefused(t *testing.T) {
	for _, c := range []struct{ old, replacement, message string }{
		{"BertPreTokenizer", "ByteLevel", "ByteLevel"},
		{"[CLS]", "<s>", `lacks "[CLS]"`},
		{`"content": "[UNK]"`, `"content": "new"`, `added token "new"`},
	} {
		err := json.Unmarshal([]byte(strings.Replace(tiny, c.old, c.replacement, 1)), new(wordpiece.Tokenizer))
		assert.ErrorContains(t, err, c.message)
	}
}

func FuzzEncode(f *testing.F) {
	var tokenizer wordpiece.Tokenizer
	require.NoError(f, json.Unmarshal([]byte(tiny), &tokenizer))
	f.Add("Ább![SEP]\xff 東", uint8(3))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		whole := tokenizer.Encode(text, 1<<30)
		kept := min(len(whole)-1, int(room)+1)
		require.Equal(t, append(whole[:kept], 2), tokenizer.Encode(text, int(room)+2))
	})
}
