package dispatch

import "slices"

// Forget returns to the state of a process that has not read its settings yet.
func Forget() { current.Store(nil) }

// ForgetPlugins returns to the state of a program that does not import package plugin.
func ForgetPlugins() {
	registry.entries = slices.DeleteFunc(registry.entries, func(e *entry) bool { return filePlugins.registered[e.name] != nil })
	clear(filePlugins.registered)
	OpenPluginsWith(nil)
}

var (
	ParseConfig = parseConfig
	RetryAfter  = &retryAfter
)
