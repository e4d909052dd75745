package safetensors

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/sniff"
	"github.com/kiln/kiln/formats/internal/store"
)

// DefaultShardSize is the bytes of tensors that [SaveFrom] puts in one shard.
const DefaultShardSize = 5_000_000_000

// maxShards bounds the files that are open at once.
const maxShards = 4096

// index is the JSON that transformers writes beside a checkpoint's shards.
type index struct {
	Metadata any `json:"metadata"`
	// Shards has the file of each tensor.
	Shards map[string]string `json:"weight_map"`
}

func isIndex(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

func parseIndex(in *store.Input) (*index, error) {
	defer in.Close()
	if in.Size > store.MaxHeaderSize {
		return nil, store.Invalid("an index is limited to %d bytes", store.MaxHeaderSize)
	}
	text := make([]byte, in.Size)
	if err := in.Fill(text, 0); err != nil {
		return nil, err
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil, store.Invalid("not a shard index in UTF-8 JSON%s", sniff.But(text[:min(len(text), sniff.Size)]))
	}
	var parsed index
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, store.Invalid("truncated or invalid shard index: %v", err)
	}
	if parsed.Shards == nil {
		return nil, store.Invalid("not a shard index: it has no weight_map")
	}
	return &parsed, nil
}

// files lists the shards, which must lie beside the index.
func (x *index) files() ([]string, error) {
	files := slices.Compact(slices.Sorted(maps.Values(x.Shards)))
	if len(files) > maxShards {
		return nil, store.Invalid("%d shards are more than the limit of %d", len(files), maxShards)
	}
	for _, name := range files {
		forbidden := func(r rune) bool { return r == '/' || r == '\\' || !strconv.IsPrint(r) }
		if !filepath.IsLocal(name) || strings.ContainsFunc(name, forbidden) {
			return nil, store.Invalid("shard %.200q is not the plain name of a file beside the index", name)
		}
	}
	return files, nil
}

func openShards(path string, mapped bool) (_ *File, err error) {
	x, err := store.Open(path, false, parseIndex)
	if err != nil {
		return nil, err
	}
	var sets []*store.Set
	defer func() {
		if err = store.InFile(path, err); err != nil {
			for _, set := range sets {
				set.Close()
			}
		}
	}()
	files, err := x.files()
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{}
	for _, name := range files {
		shard, err := store.Open(filepath.Join(filepath.Dir(path), name), mapped, parse)
		if err != nil {
			return nil, err
		}
		sets = append(sets, shard.Set)
		maps.Copy(metadata, shard.metadata)
	}
	for _, name := range slices.Sorted(maps.Keys(x.Shards)) {
		if i, _ := slices.BinarySearch(files, x.Shards[name]); !sets[i].Has(name) {
			return nil, store.Invalid("tensor %.200q is not in its shard %q", name, files[i])
		}
	}
	all, err := store.Join(sets)
	if err != nil {
		return nil, err
	}
	return &File{all, metadata}, nil
}

// SaveShards writes an index such as model.safetensors.index.json, and beside it
// shards such as model-00001-of-00002.safetensors. A shard holds one tensor, or
// at most shardSize bytes of them.
//
// Writing the index replaces an old checkpoint in one step, so even a crash leaves one or
// the other. Where the old shards have those names, the new ones end in .alt.safetensors.
func SaveShards(ctx context.Context, indexPath string, source store.Source, metadata map[string]string, shardSize int64) error {
	parameters, err := store.Describe(source)
	if err != nil {
		return store.InFile(indexPath, err)
	}
	groups, total := group(parameters, shardSize)
	if !isIndex(indexPath) || shardSize < 1 || len(groups) > maxShards {
		return store.InFile(indexPath, api.Errorf(api.ErrArgument,
			"an index must end in .json, and the shard size must be above 0 and give at most %d shards", maxShards))
	}
	// An index of any other name keeps all of it, lest it overwrite the shards of this one.
	stem := strings.TrimSuffix(filepath.Base(indexPath), ".safetensors.index.json")
	x := index{map[string]int64{"total_size": total}, map[string]string{}}
	old, like := shardsOf(indexPath), ""
	if len(old) > 0 {
		like = filepath.Join(filepath.Dir(indexPath), old[0])
	}
	names, replaced := shardNames(stem, len(groups), old)
	var outputs []store.Output
	for i, members := range groups {
		name := names[i]
		for _, p := range members {
			x.Shards[p.Name] = name
		}
		outputs = append(outputs, store.Output{
			Path:  filepath.Join(filepath.Dir(indexPath), name),
			Like:  like,
			Write: func(w io.Writer) error { return write(ctx, w, source, members, metadata) },
		})
	}
	if _, err := x.files(); err != nil {
		return store.InFile(indexPath, err)
	}
	if err := store.SaveAll(append(outputs, store.Output{Path: indexPath, Write: x.write})); err != nil {
		return err
	}
	for _, name := range replaced {
		_ = os.Remove(filepath.Join(filepath.Dir(indexPath), name)) // One that stays only takes room.
	}
	return nil
}

// shardsOf lists the shards of a checkpoint, if there is one.
func shardsOf(indexPath string) (files []string) {
	if x, err := store.Open(indexPath, false, parseIndex); err == nil {
		files, _ = x.files()
	}
	return files
}

// shardNames names count shards apart from the old ones, and lists those whose place they take.
func shardNames(stem string, count int, old []string) (names, replaced []string) {
	name := func(i int, tag string) string {
		return fmt.Sprintf("%s-%05d-of-%05d%s.safetensors", stem, i+1, count, tag)
	}
	tag := ""
	for i := range count {
		if slices.Contains(old, name(i, "")) {
			tag = ".alt"
		}
	}
	for i := range count {
		names = append(names, name(i, tag))
		for _, either := range []string{name(i, ""), name(i, ".alt")} {
			if either != names[i] && slices.Contains(old, either) {
				replaced = append(replaced, either)
			}
		}
	}
	return names, replaced
}

func (x *index) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(x)
}

func group(parameters []api.Parameter, limit int64) (groups [][]api.Parameter, total int64) {
	var filled int64
	for _, p := range parameters {
		size := int64(p.ByteSize())
		if groups == nil || size > limit-filled {
			groups, filled = append(groups, nil), 0
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], p)
		filled, total = filled+size, total+size
	}
	return groups, total
}
