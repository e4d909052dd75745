package dispatch

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kiln/kiln/api"
)

// Plugin says how to run a backend that is another program.
type Plugin struct {
	// Path is the program. A name without a directory is looked up in PATH,
	// and never in the working directory.
	Path string
	Args []string
	// Env holds "NAME=value" for the program. Of the host's own environment it
	// gets only a few variables, such as PATH and HOME.
	Env []string
	// SHA256, in hex, is checked against the program's before each start, unless it is empty.
	SHA256 string
	// Timeout is how long the start, and then each call, may take before the
	// plugin counts as hung and is killed. Zero means a minute.
	Timeout time.Duration
}

var filePlugins = struct {
	sync.Mutex
	open       func(Plugin) (api.Backend, error)
	registered map[string]*Plugin
}{registered: map[string]*Plugin{}}

// OpenPluginsWith sets what starts the plugins of the configuration file. Package
// backends/plugin calls it when it is imported, so that only then is gRPC linked.
func OpenPluginsWith(open func(Plugin) (api.Backend, error)) {
	filePlugins.Lock()
	defer filePlugins.Unlock()
	filePlugins.open = open
}

// registerPlugins adds the file's plugins to the registry, or says what is wrong with the settings.
func (s *settings) registerPlugins() error {
	if s.err != nil {
		return s.err
	}
	filePlugins.Lock()
	defer filePlugins.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.plugins)) {
		plugin, open := s.plugins[name], filePlugins.open
		if open == nil {
			return api.Errorf(ErrConfig, "%s names the plugin %q, but this program was built without plugins; it must import _ %q",
				envConfig, name, "github.com/kiln/kiln/backends/plugin")
		}
		if reflect.DeepEqual(filePlugins.registered[name], plugin) {
			continue
		}
		if err := Register(name, func() (api.Backend, error) { return open(*plugin) }); err != nil {
			return api.Errorf(ErrConfig, "%s: %v", envConfig, err)
		}
		filePlugins.registered[name] = plugin
	}
	return nil
}

// setPlugin takes a value of the file whose key is below "plugins".
func (f *configFile) setPlugin(key []string, value any) error {
	if _, isTable := value.(map[string]any); len(key) < 2 && !isTable {
		return errors.New("each plugin must be a table, as in [plugins.NAME]")
	}
	if len(key) == 0 {
		return nil
	}
	name := foldName(key[0])
	if f.plugins == nil {
		f.plugins = map[string]*Plugin{}
	}
	if f.plugins[name] == nil {
		f.plugins[name] = new(Plugin)
	} else if len(key) == 1 {
		return fmt.Errorf("the plugin %q is named twice", name)
	}
	if len(key) == 1 {
		return nil
	}
	return f.plugins[name].set(strings.ToLower(strings.Join(key[1:], ".")), value)
}

func (p *Plugin) set(key string, value any) error {
	text, isText := value.(string)
	list, isList := texts(value)
	switch key {
	case "path":
		p.Path = text
		return expect(isText, "path must be in quotes")
	case "sha256":
		p.SHA256 = text
		return expect(text != "", "sha256 must be hex digits in quotes")
	case "args":
		p.Args = list
		return expect(isList, `args must be a list, as in ["--device", "0"]`)
	case "env":
		p.Env = list
		unnamed := slices.ContainsFunc(list, func(variable string) bool { return strings.Index(variable, "=") < 1 })
		return expect(isList && !unnamed, `env must be a list, as in ["NAME=value"]`)
	case "timeout":
		p.Timeout, _ = time.ParseDuration(text)
		return expect(p.Timeout > 0, `timeout must be a time in quotes, as in "30s"`)
	}
	return fmt.Errorf("unknown key %q; a plugin's keys are path, args, env, sha256 and timeout", key)
}

func expect(holds bool, message string) error {
	if holds {
		return nil
	}
	return errors.New(message)
}

func texts(value any) (list []string, ok bool) {
	items, ok := value.([]any)
	for _, item := range items {
		text, isText := item.(string)
		list, ok = append(list, text), ok && isText
	}
	return list, ok
}

// anchorPlugins makes relative paths start at the file, and not wherever the program was started.
func (f *configFile) anchorPlugins(file string) error {
	absolute, err := filepath.Abs(file)
	for name, plugin := range f.plugins {
		if plugin.Path == "" {
			return fmt.Errorf("%s: the plugin %q has no path", file, name)
		}
		if !filepath.IsAbs(plugin.Path) && filepath.Base(plugin.Path) != plugin.Path {
			plugin.Path = filepath.Join(filepath.Dir(absolute), plugin.Path)
		}
	}
	return err
}
