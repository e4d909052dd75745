package bpe_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/generate/bpe"
	"github.com/kiln/kiln/examples/generate/internal/reference"
)

const tiny = `{"added_tokens": [{"id": 4, "content": "<a>"}, {"id": 5, "content": "<a> b"}], "pre_tokenizer": {"type": "ByteLevel"},
	"model": {"vocab": {"a": 0, "Ġ": 1, "aa": 2, "Ġaa": 3}, "merges": [["a", "a"], "Ġ aa"]}}`

func parse(text string) (*bpe.Tokenizer, error) {
	var v bpe.Vocabulary
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		return nil, err
	}
	return bpe.New(&v)
}

func decode(tokenizer *bpe.Tokenizer, ids []int32) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(tokenizer.Text(id))
	}
	return text.String()
}

func TestMatchesHuggingFace(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(reference.ModelDir(t), "tokenizer.json"))
	require.NoError(t, err)
	tokenizer, err := parse(string(file))
	require.NoError(t, err)
	for _, c := range reference.Read(t).Texts {
		assert.Equal(t, c.IDs, append([]int32{}, tokenizer.Encode(c.Text)...), "%+q", c.Text)
	}
	for _, text := range []string{"naïve 東京 😀\r\n<|im_end|>", "cut \xe6\x9d", strings.Repeat("ab", 20_000)} {
		assert.Equal(t, text, decode(tokenizer, tokenizer.Encode(text)))
	}
}

func TestMergesFromTheLeftAndTakesTheLongestAddedToken(t *testing.T) {
	tokenizer, err := parse(tiny)
	require.NoError(t, err)
	assert.Equal(t, []int32{3, 0, 5, 4}, tokenizer.Encode(" aaa<a> b<a>"))
	assert.Equal(t, " aa<a> b", decode(tokenizer, []int32{3, -1, 5, 6}))
}

func TestRefusesOtherTokenizers(t *testing.T) {
	for _, c := range [][3]string{
		{"ByteLevel", "Metaspace", "pre-tokenizer"},
		{`"model"`, `"normalizer": {"type": "NFC"}, "model"`, "normalizers"},
		{`"id": 4`, `"id": 4, "lstrip": true`, "lstrip"},
		{`"id": 4`, `"id": 2000000000`, "2000000000"},
		{`"Ġ aa"`, `"Ġ a"`, "merge"},
	} {
		_, err := parse(strings.Replace(tiny, c[0], c[1], 1))
		assert.ErrorContains(t, err, c[2])
	}
}

func FuzzTokenizer(f *testing.F) {
	f.Add(tiny, " aaa\xff<a> 1  ")
	f.Fuzz(func(t *testing.T, file, text string) {
		if tokenizer, err := parse(file); err == nil {
			assert.LessOrEqual(t, len(tokenizer.Encode(text)), len(text))
		}
	})
}
