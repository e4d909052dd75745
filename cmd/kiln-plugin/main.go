// Kiln-plugin serves a built-in backend as a plugin: the fastest one that can run
// here, or that of --backend NAME. docs/plugins.md says how to use it.
package main

import (
	"flag"
	"log"

	"github.com/kiln/kiln/backends/plugin"
	"github.com/kiln/kiln/dispatch"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("kiln-plugin: ")
	name := flag.String("backend", "", "serve the built-in backend with this `NAME` instead of the fastest")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; name a backend with --backend", flag.Arg(0))
	}
	if err := dispatch.Configure(dispatch.Config{Backend: *name}); err != nil {
		log.Fatal(err)
	}
	dispatcher, err := dispatch.Default()
	if err != nil {
		log.Fatal(err)
	}
	plugin.Serve(dispatcher.Backend())
}
