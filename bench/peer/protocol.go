// Package peer starts the programs that are timed, Kiln among them, and speaks
// to them in the protocol of docs/benchmarks.md.
package peer

import (
	"encoding/json"
	"strconv"

	"github.com/kiln/kiln/api"
)

// The kinds of request.
const (
	Hello = "hello"
	Load  = "load"
	Time  = "time"
)

// ModelOp is the operation of a row that runs a whole model.
const ModelOp = "model"

// Request is one line to a peer.
type Request struct {
	Do     string          `json:"do"`
	Op     string          `json:"op,omitempty"`
	Attrs  json.RawMessage `json:"attrs,omitempty"`
	Inputs []*Input        `json:"inputs,omitempty"`
	// Results is the start of each result's file name.
	Results string `json:"results,omitempty"`
	Calls   int    `json:"calls,omitempty"`
	// WarmUp is the untimed calls that come first, with no pause in which workers could fall asleep.
	WarmUp int `json:"warm_up,omitempty"`
	// Row is the whole row. Only Kiln gets it.
	Row json.RawMessage `json:"row,omitempty"`
}

// ResultFile returns the file that holds result i of a load.
func (r *Request) ResultFile(i int) string { return r.Results + strconv.Itoa(i) }

// Tensor describes a row-major result.
type Tensor struct {
	DType api.DType `json:"dtype"`
	Shape []int     `json:"shape"`
}

// Input is an operand whose whole storage is in a file.
type Input struct {
	Tensor
	Strides  []int  `json:"strides"`
	Offset   int    `json:"offset"`
	Constant bool   `json:"constant"`
	File     string `json:"file"`
}

// Answer is one line from a peer.
type Answer struct {
	Error   string   `json:"error,omitempty"`
	Version string   `json:"version,omitempty"`
	Notes   string   `json:"notes,omitempty"`
	Results []Tensor `json:"results,omitempty"`
	Lacks   string   `json:"lacks,omitempty"`
	LoadNS  float64  `json:"load_ns,omitempty"`
	NS      float64  `json:"ns,omitempty"`
}
