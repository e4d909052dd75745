package safetensors

import (
	"encoding/json"
	"maps"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/store"
)

// The format has no quantized dtypes, so such a tensor is stored as a vector of
// U8, and the metadata says what it encodes. docs/files.md defines the versions.
const (
	versionKey = "kiln.format"
	schemesKey = "kiln.quantized"
	version    = "1"
)

type storedScheme struct {
	Scheme string `json:"scheme"`
	Shape  []int  `json:"shape"`
}

// withSchemes returns a copy of metadata that also describes the quantized parameters.
func withSchemes(metadata map[string]string, parameters []api.Parameter) (map[string]string, error) {
	schemes := map[string]storedScheme{}
	for _, p := range parameters {
		if p.IsQuantized() {
			schemes[p.Name] = storedScheme{p.Scheme().String(), p.Shape()}
		}
	}
	if len(schemes) == 0 {
		return metadata, nil
	}
	text, err := json.Marshal(schemes)
	all := map[string]string{versionKey: version, schemesKey: string(text)}
	maps.Copy(all, metadata)
	return all, err
}

// restoreSchemes takes what withSchemes added out of the metadata, and into the entries.
func (h *header) restoreSchemes() error {
	found, versioned := h.metadata[versionKey]
	text, quantized := h.metadata[schemesKey]
	delete(h.metadata, versionKey)
	delete(h.metadata, schemesKey)
	if (versioned || quantized) && found != version {
		return store.Invalid("its quantized tensors have format version %.20q, but this Kiln reads version %s", found, version)
	}
	if !quantized {
		return nil
	}
	var schemes map[string]storedScheme
	if err := json.Unmarshal([]byte(text), &schemes); err != nil {
		return store.Invalid("invalid metadata %s: %v", schemesKey, err)
	}
	for _, e := range h.entries {
		if stored, ok := schemes[e.Name]; ok {
			if err := e.restoreScheme(stored); err != nil {
				return store.InTensor(e.Name, err)
			}
		}
	}
	return nil
}

func (e *entry) restoreScheme(stored storedScheme) error {
	if _, err := api.CountElements(stored.Shape); err != nil {
		return store.Invalid("%v", err)
	}
	if scheme := new(api.Scheme); scheme.UnmarshalText([]byte(stored.Scheme)) == nil {
		return e.decodeAs(*scheme, stored.Shape)
	}
	e.Unsupported = &store.UnsupportedError{Name: e.Name, DType: stored.Scheme, Shape: stored.Shape}
	return nil
}

func (e *entry) decodeAs(scheme api.Scheme, shape []int) error {
	d, err := api.DescribeQuantized(scheme, shape...)
	switch {
	case err != nil:
		return store.Invalid("%v", err)
	case e.DType() != api.U8 || e.ByteSize() != d.ByteSize():
		return store.Invalid("%v takes %d bytes of u8, but the file has %v", d, d.ByteSize(), e.Descriptor)
	}
	e.Descriptor = d
	return nil
}
