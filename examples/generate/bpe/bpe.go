// Package bpe is GPT-2's byte-level tokenizer, as Hugging Face's tokenizers runs it.
package bpe

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"strings"
)

// Vocabulary defines a tokenizer, in the terms that tokenizer.json and GGUF share.
type Vocabulary struct {
	// Tokens has the token of each id, spelled with a printable character for each byte.
	Tokens []string
	// Merges has pairs of tokens with a space between them, the most urgent first.
	Merges []string
	// Added has the ids of the tokens that stand for their own spelling, wherever it occurs.
	Added []int32
	// SplitDigits makes each digit a word.
	SplitDigits bool
}

const noToken = -1

// Tokenizer turns text into ids and back. Many goroutines may use it at once.
type Tokenizer struct {
	// The bytes of token i are text[ends[i]:ends[i+1]]. Unlike strings, these cost the collector nothing.
	text        string
	ends        []int32
	ofByte      [256]int32
	merges      []merge      // by pair, in half the memory of a map
	added       [256][]int32 // by first byte
	splitDigits bool
}

type merge struct {
	pair     int64
	rank, id int32
}

func pairOf(left, right int32) int64 { return int64(left)<<32 | int64(uint32(right)) }

func byPair(a, b merge) int { return cmp.Compare(a.pair, b.pair) }

// spellings has the character that stands for each byte: itself if that is
// printable, and otherwise the next one from 256 on.
var spellings, spelledBytes = func() (runes [256]rune, bytes [512]byte) {
	spare := rune(256)
	for b := range rune(256) {
		if runes[b] = b; b <= ' ' || 0x7f <= b && b <= 0xa0 || b == 0xad {
			runes[b] = spare
			spare++
		}
		bytes[runes[b]] = byte(b)
	}
	return runes, bytes
}()

// New checks a vocabulary and returns its tokenizer.
func New(v *Vocabulary) (*Tokenizer, error) {
	t := &Tokenizer{ends: make([]int32, 1, len(v.Tokens)+1), merges: make([]merge, len(v.Merges)), splitDigits: v.SplitDigits}
	isAdded := make([]bool, len(v.Tokens))
	for _, id := range v.Added {
		if id < 0 || int(id) >= len(v.Tokens) || v.Tokens[id] == "" {
			return nil, fmt.Errorf("the added token %d is empty or not in the vocabulary", id)
		}
		first := v.Tokens[id][0]
		isAdded[id], t.added[first] = true, append(t.added[first], id)
	}
	ids := make(map[string]int32, len(v.Tokens))
	var text []byte
	for id, token := range v.Tokens {
		ids[token] = int32(id)
		if isAdded[id] {
			text = append(text, token...)
		} else {
			text = appendSpelled(text, token)
		}
		t.ends = append(t.ends, int32(len(text)))
	}
	t.text = string(text)
	find := func(token string) int32 {
		if id, ok := ids[token]; ok {
			return id
		}
		return noToken
	}
	for b, spelling := range spellings {
		t.ofByte[b] = find(string(spelling))
	}
	for rank, pair := range v.Merges {
		left, right, _ := strings.Cut(pair, " ")
		parts, whole := [2]int32{find(left), find(right)}, find(left+right)
		if min(parts[0], parts[1], whole) == noToken {
			return nil, fmt.Errorf("the merge %q needs a token that is not in the vocabulary", pair)
		}
		t.merges[rank] = merge{pairOf(parts[0], parts[1]), int32(rank), whole}
	}
	slices.SortFunc(t.merges, byPair)
	return t, nil
}

// appendSpelled appends the bytes that a token spells, or the token itself if it is not such a spelling.
func appendSpelled(text []byte, token string) []byte {
	start := len(text)
	for _, r := range token {
		if int(r) >= len(spelledBytes) || spellings[spelledBytes[r]] != r {
			return append(text[:start], token...)
		}
		text = append(text, spelledBytes[r])
	}
	return text
}

// Text returns the bytes of a token, which may be part of a character. An unknown id has none.
func (t *Tokenizer) Text(id int32) string {
	if id < 0 || int(id) >= len(t.ends)-1 {
		return ""
	}
	return t.text[t.ends[id]:t.ends[id+1]]
}

// Encode returns the ids of text. Like Hugging Face's, it drops bytes that have no token.
func (t *Tokenizer) Encode(text string) (ids []int32) {
	for text != "" {
		before, added, after := t.cutAdded(text)
		for word := range words(before, t.splitDigits) {
			ids = t.appendWord(ids, word)
		}
		if text = after; added != noToken {
			ids = append(ids, added)
		}
	}
	return ids
}

// cutAdded finds the first added token, and the longest of those that start there.
func (t *Tokenizer) cutAdded(text string) (before string, id int32, after string) {
	id = noToken
	for i := range len(text) {
		for _, candidate := range t.added[text[i]] {
			if spelling := t.Text(candidate); strings.HasPrefix(text[i:], spelling) && len(spelling) > len(t.Text(id)) {
				id = candidate
			}
		}
		if id != noToken {
			return text[:i], id, text[i+len(t.Text(id)):]
		}
	}
	return text, noToken, ""
}

// symbol is a link in the list of a word's tokens.
type symbol struct {
	id             int32
	previous, next int
}

// appendWord starts from bytes, and makes the most urgent merge until none is
// left. A heap keeps that quick on a word of any length.
func (t *Tokenizer) appendWord(ids []int32, word string) []int32 {
	symbols := make([]symbol, 0, len(word))
	for _, b := range []byte(word) {
		if id := t.ofByte[b]; id != noToken {
			symbols = append(symbols, symbol{id, len(symbols) - 1, len(symbols) + 1})
		}
	}
	mergeAt := func(i int) (merge, bool) {
		if i >= 0 && symbols[i].next < len(symbols) {
			if at, ok := slices.BinarySearchFunc(t.merges, merge{pair: pairOf(symbols[i].id, symbols[symbols[i].next].id)}, byPair); ok {
				return t.merges[at], true
			}
		}
		return merge{}, false
	}
	var queue candidates
	consider := func(i int) {
		if m, ok := mergeAt(i); ok {
			heap.Push(&queue, candidate{m, i})
		}
	}
	for i := range symbols {
		consider(i)
	}
	for len(queue) > 0 {
		c := heap.Pop(&queue).(candidate)
		if now, ok := mergeAt(c.at); !ok || now != c.merge {
			continue // an earlier merge took one of the two
		}
		left := &symbols[c.at]
		right := &symbols[left.next]
		left.id, left.next, right.id = c.id, right.next, noToken
		if left.next < len(symbols) {
			symbols[left.next].previous = c.at
		}
		consider(left.previous)
		consider(c.at)
	}
	for i := 0; i < len(symbols); i = symbols[i].next {
		ids = append(ids, symbols[i].id)
	}
	return ids
}

type candidate struct {
	merge
	at int
}

// candidates is a heap by rank, and then by position.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c candidates) Less(i, j int) bool {
	return c[i].rank < c[j].rank || c[i].rank == c[j].rank && c[i].at < c[j].at
}
func (c *candidates) Push(x any) { *c = append(*c, x.(candidate)) }
func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
