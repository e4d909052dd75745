package codec

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/kiln/kiln/api"
)

// chunkLength is the elements of one task: whole bytes and whole blocks of GGUF.
const chunkLength = 1 << 14

// Encoder fills a storage from values.
type Encoder struct {
	// Calibration is api.CalibrateMinMax, which is the default, or api.CalibrateMean.
	Calibration string
	// Scales, if not nil, has each block's scale and replaces calibration.
	Scales []float32
	// Parallel runs n tasks, as api.Call.Parallel does.
	Parallel func(n int, task func(i int)) error
}

// Encode writes all of s from its row-major values, which must be finite.
func (e *Encoder) Encode(s *Storage, values []float32) error {
	if s.Scheme.Encoding.IsGGUF() {
		return e.encodeGGUF(s, values)
	}
	scales, err := e.calibrate(s, values)
	if err == nil {
		err = s.setScales(scales)
	}
	if err != nil {
		return err
	}
	low, high := s.Scheme.Encoding.Range()
	return e.inChunks(values, func(start int, chunk []float32) {
		var codes [chunkLength]int8
		s.grid.runs(chunk, start, func(block, position int, run []float32) {
			factor := 1 / s.Scale(block)
			for i, x := range run {
				codes[position-start+i] = nearestCode(x*factor, low, high)
			}
		})
		s.writeCodes(start, codes[:len(chunk)])
	})
}

// nearestCode rounds ties away from zero.
func nearestCode(x float32, low, high int) int8 {
	// In f64, adding a half to an f32 cannot round up to a whole number.
	return int8(min(max(float64(x)+math.Copysign(0.5, float64(x)), float64(low)), float64(high)))
}

// magnitudeBits orders magnitudes as integers, with infinity and then NaN on top.
func magnitudeBits(x float32) uint32 { return math.Float32bits(x) &^ (1 << 31) }

func isFinite(x float32) bool { return magnitudeBits(x) < magnitudeBits(float32(math.Inf(1))) }

func (e *Encoder) inChunks(values []float32, task func(start int, chunk []float32)) error {
	return e.Parallel((len(values)+chunkLength-1)/chunkLength, func(i int) {
		start := i * chunkLength
		task(start, values[start:min(start+chunkLength, len(values))])
	})
}

// calibrate returns each block's scale before it is rounded to the scheme's format.
func (e *Encoder) calibrate(s *Storage, values []float32) ([]float32, error) {
	magnitudes, err := e.peaks(s, values)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(magnitudes, func(x float32) bool { return !isFinite(x) }):
		return nil, notFinite(values)
	case e.Scales != nil:
		if i := slices.IndexFunc(e.Scales, func(x float32) bool { return !isFinite(x) || x <= 0 }); i >= 0 {
			return nil, api.Errorf(api.ErrArgument, "scale %d is %v but must be positive and finite", i, e.Scales[i])
		}
		return e.Scales, nil
	case e.Calibration == api.CalibrateMean:
		if err := e.means(s, values, magnitudes); err != nil {
			return nil, err
		}
	}
	low, high := s.Scheme.Encoding.Range()
	for block, magnitude := range magnitudes {
		magnitudes[block] = magnitude / (float32(high-low) / 2)
	}
	return magnitudes, nil
}

func (e *Encoder) peaks(s *Storage, values []float32) ([]float32, error) {
	peaks := make([]float32, s.Blocks())
	words := api.Storage[uint32](&api.View{Data: api.Bytes(peaks)})
	return peaks, e.inChunks(values, func(start int, chunk []float32) {
		s.grid.runs(chunk, start, func(block, _ int, run []float32) {
			var peak uint32
			for _, x := range run {
				peak = max(peak, magnitudeBits(x))
			}
			// Other tasks may have other parts of the block.
			for word := &words[block]; ; {
				if old := atomic.LoadUint32(word); old >= peak || atomic.CompareAndSwapUint32(word, old, peak) {
					return
				}
			}
		})
	})
}

// means takes one chunk at a time, so that its sums have one order.
func (e *Encoder) means(s *Storage, values, dst []float32) error {
	sums, counts := make([]float64, len(dst)), make([]int, len(dst))
	for start := 0; start < len(values); start += chunkLength {
		if err := e.Parallel(1, func(int) {
			s.grid.runs(values[start:min(start+chunkLength, len(values))], start, func(block, _ int, run []float32) {
				for _, x := range run {
					sums[block] += math.Abs(float64(x))
				}
				counts[block] += len(run)
			})
		}); err != nil {
			return err
		}
	}
	for block := range dst {
		dst[block] = float32(sums[block] / float64(counts[block]))
	}
	return nil
}

func (e *Encoder) encodeGGUF(s *Storage, values []float32) error {
	length, bytes := s.Scheme.Encoding.GGUFBlock()
	var failed atomic.Bool
	err := e.inChunks(values, func(start int, chunk []float32) {
		for i := 0; i < len(chunk); i += length {
			if !encodeGGUFBlock(s.Scheme.Encoding, s.Data[(start+i)/length*bytes:], chunk[i:i+length]) {
				failed.Store(true)
			}
		}
	})
	if err != nil || !failed.Load() {
		return err
	}
	return cmp.Or(notFinite(values), api.Errorf(api.ErrArgument, "the values are too large for the f16 scales of %v", s.Scheme))
}

// notFinite names the first value that is NaN or infinite, if there is one.
func notFinite(values []float32) error {
	if i := slices.IndexFunc(values, func(x float32) bool { return !isFinite(x) }); i >= 0 {
		return api.Errorf(api.ErrArgument, "element %d is %v, which no code can stand for", i, values[i])
	}
	return nil
}
