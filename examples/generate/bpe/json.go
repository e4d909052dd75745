package bpe

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// step is a part of tokenizer.json's pipeline.
type step struct {
	Type             string
	Steps            []step `json:"pretokenizers"`
	IndividualDigits bool   `json:"individual_digits"`
	PrefixSpace      bool   `json:"add_prefix_space"`
	Regex            *bool  `json:"use_regex"`
}

// mergeText reads both "a b" and ["a", "b"].
type mergeText string

func (m *mergeText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(m))
	}
	var pair [2]string
	err := json.Unmarshal(data, &pair)
	*m = mergeText(pair[0] + " " + pair[1])
	return err
}

type tokenizerFile struct {
	Added []struct {
		ID             int32
		Content        string
		LStrip, RStrip bool
		SingleWord     bool `json:"single_word"`
	} `json:"added_tokens"`
	Normalizer    *step
	PreTokenizer  step  `json:"pre_tokenizer"`
	PostProcessor *step `json:"post_processor"`
	Model         struct {
		Vocab        map[string]int32
		Merges       []mergeText
		IgnoreMerges bool `json:"ignore_merges"`
	}
}

// UnmarshalJSON reads Hugging Face's tokenizer.json, and refuses one that asks for more than this package does.
func (v *Vocabulary) UnmarshalJSON(data []byte) error {
	var file tokenizerFile
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	steps := file.PreTokenizer.Steps
	if steps == nil {
		steps = []step{file.PreTokenizer}
	}
	*v = Vocabulary{SplitDigits: len(steps) > 0 && steps[0].Type == "Digits" && steps[0].IndividualDigits}
	if v.SplitDigits {
		steps = steps[1:]
	}
	if len(steps) != 1 || steps[0].Type != "ByteLevel" || steps[0].PrefixSpace || steps[0].Regex != nil && !*steps[0].Regex {
		return errors.New("the pre-tokenizer must be GPT-2's, alone or after one that splits digits")
	}
	if file.Normalizer != nil || file.Model.IgnoreMerges || file.PostProcessor != nil && file.PostProcessor.Type != "ByteLevel" {
		return errors.New("normalizers, post-processors and ignore_merges are not supported")
	}
	ids := file.Model.Vocab
	if len(ids) == 0 {
		return errors.New("the vocabulary is empty")
	}
	for _, token := range file.Added {
		if token.LStrip || token.RStrip || token.SingleWord {
			return fmt.Errorf("the added token %q has lstrip, rstrip or single_word, which are not supported", token.Content)
		}
		ids[token.Content], v.Added = token.ID, append(v.Added, token.ID)
	}
	v.Tokens = make([]string, len(ids))
	for token, id := range ids {
		if id < 0 || int(id) >= len(ids) || v.Tokens[id] != "" {
			return fmt.Errorf("the token %q has the id %d, which is taken or not below %d", token, id, len(ids))
		}
		v.Tokens[id] = token
	}
	v.Merges = slices.Grow(v.Merges, len(file.Model.Merges))
	for _, pair := range file.Model.Merges {
		v.Merges = append(v.Merges, string(pair))
	}
	return nil
}
