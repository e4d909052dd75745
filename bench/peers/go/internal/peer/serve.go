// Package peer serves a Go library to the benchmark harness: one JSON request
// a line on standard input, one JSON answer a line on standard output.
package peer

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// Library is what a peer's program supplies.
type Library struct {
	// Modules names the Go modules under test; the first gives the version.
	Modules []string
	// Prepare does all the work for a row that is not to be timed.
	Prepare func(Row) (Call, error)
}

// Call is one prepared row.
type Call interface {
	// Run computes the results and frees them.
	Run() error
	// Results computes the results and returns them.
	Results() ([]Result, error)
	// Close frees the operands.
	Close()
}

// Result is a row-major tensor.
type Result struct {
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
	Data  []byte `json:"-"`
}

// Lacks is the error of a row that the library cannot compute.
type Lacks string

func (l Lacks) Error() string { return string(l) }

type request struct {
	Row
	Do      string `json:"do"`
	Results string `json:"results"`
	Calls   int    `json:"calls"`
	WarmUp  int    `json:"warm_up"`
}

type answer map[string]any

type server struct {
	library Library
	call    Call
}

// Serve answers requests until standard input ends.
func Serve(library Library) {
	answers := json.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // What a library prints must not pass for an answer.
	s := server{library: library}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		reply, err := s.handle(lines.Bytes())
		if why, ok := errors.AsType[Lacks](err); ok {
			reply = answer{"lacks": why}
		} else if err != nil {
			reply = answer{"error": err.Error()}
		}
		if err := answers.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}

func (s *server) handle(line []byte) (reply answer, err error) {
	// Both libraries report bad arguments by panicking.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("%v", cause)
		}
	}()
	var req request
	if err := json.Unmarshal(line, &req); err != nil {
		return nil, fmt.Errorf("reading the request: %w", err)
	}
	switch req.Do {
	case "hello":
		return s.hello()
	case "load":
		return s.load(req.Row, req.Results)
	case "time":
		if _, err := s.time(req.WarmUp); err != nil {
			return nil, err
		}
		return s.time(req.Calls)
	}
	return nil, fmt.Errorf("unknown request %q", req.Do)
}

func (s *server) hello() (answer, error) {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return nil, errors.New("the program was built without module information")
	}
	versions := map[string]string{}
	for _, module := range build.Deps {
		versions[module.Path] = strings.TrimPrefix(module.Version, "v")
	}
	notes := runtime.Version()
	for _, path := range s.library.Modules[1:] {
		notes += ", " + path + " " + versions[path]
	}
	return answer{"version": versions[s.library.Modules[0]], "notes": notes}, nil
}

func (s *server) load(row Row, prefix string) (answer, error) {
	if s.call != nil {
		s.call.Close()
		s.call = nil
	}
	if err := row.readInputs(); err != nil {
		return nil, err
	}
	call, err := s.library.Prepare(row)
	if err != nil {
		return nil, err
	}
	s.call = call
	results, err := call.Results()
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		results[i].Shape = append([]int{}, result.Shape...) // Rank 0 is [], not null.
		if err := os.WriteFile(prefix+strconv.Itoa(i), result.Data, 0o600); err != nil {
			return nil, err
		}
	}
	runtime.GC() // The garbage of loading is not the timed calls' to collect.
	return answer{"results": results}, nil
}

func (s *server) time(calls int) (answer, error) {
	if s.call == nil {
		return nil, errors.New("no row is loaded")
	}
	start := time.Now()
	for range calls {
		if err := s.call.Run(); err != nil {
			return nil, err
		}
	}
	return answer{"ns": time.Since(start).Nanoseconds()}, nil
}
