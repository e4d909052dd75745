// Package pluginpb is the plugin protocol, generated from backend.proto by ./generate.
// Plugins in Go need only package plugin.
package pluginpb
