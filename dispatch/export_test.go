package dispatch

// Forget returns to the state of a process that has not read its settings yet.
func Forget() { current.Store(nil) }

var ParseConfig = parseConfig
