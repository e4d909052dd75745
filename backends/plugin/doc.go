// Package plugin runs backends in other processes.
//
// A plugin's main function calls [Serve]. A program that uses one calls [Register]
// or [Open], or imports this package and names the plugin in its configuration file:
//
//	import _ "github.com/kiln/kiln/backends/plugin"
//
// A plugin that crashes, hangs or answers with nonsense fails the calls that it was
// running with [ErrFault], and the next call starts it again. It is no sandbox: a
// plugin runs with the user's rights.
package plugin
