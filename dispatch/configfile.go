package dispatch

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxConfigBytes is far above any real file, and keeps a wrong path cheap.
const maxConfigBytes = 16 << 10

// configFile is what a file sets.
type configFile struct {
	Config
	plugins map[string]*Plugin
}

func readConfig(path string) (configFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return configFile{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if err != nil {
		return configFile{}, err
	}
	if len(text) > maxConfigBytes {
		return configFile{}, fmt.Errorf("%s is larger than the limit of %d bytes", path, maxConfigBytes)
	}
	config, err := parseConfig(string(text))
	if problem, ok := errors.AsType[toml.ParseError](err); ok {
		return configFile{}, fmt.Errorf("%s:%d: %s", path, problem.Position.Line, problem.Message)
	}
	if err == nil {
		err = config.anchorPlugins(path)
	}
	return config, err
}

func parseConfig(text string) (config configFile, err error) {
	var values map[string]toml.Primitive
	document, err := toml.Decode(text, &values)
	if err != nil {
		return config, err
	}
	for _, key := range document.Keys() {
		// Only an error from inside the decoder is given a line, and only at a
		// key that the file spells out in full.
		value := values[key[0]]
		for _, part := range key[1:] {
			var table map[string]toml.Primitive
			if err := document.PrimitiveDecode(value, &table); err != nil {
				return config, err
			}
			value = table[part]
		}
		if err := document.PrimitiveDecode(value, &setting{key, &config}); err != nil {
			return config, err
		}
	}
	return config, nil
}

// setting decodes one key's value into a configFile.
type setting struct {
	key    toml.Key
	config *configFile
}

// UnmarshalTOML implements [toml.Unmarshaler].
func (s *setting) UnmarshalTOML(value any) error {
	if strings.EqualFold(s.key[0], "plugins") {
		return s.config.setPlugin(s.key[1:], value)
	}
	switch strings.ToLower(s.key.String()) {
	case "backend":
		name, ok := value.(string)
		if !ok {
			return errors.New("backend must be a name in quotes")
		}
		s.config.Backend = name
	case "threads":
		threads, ok := value.(int64)
		if !ok || threads < 0 || threads > math.MaxInt32 {
			return errors.New("threads must be a number of threads, or 0")
		}
		s.config.Threads = int(threads)
	case "memory_limit":
		var err error
		s.config.MemoryLimit, err = parseMemoryLimit(fmt.Sprint(value))
		return err
	default:
		return fmt.Errorf("unknown key %q; the keys are backend, threads, memory_limit and plugins", s.key.String())
	}
	return nil
}
