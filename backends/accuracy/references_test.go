package accuracy

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Go works out constant expressions exactly, so the math package's constants give digits beyond f64.
func TestExpAndLogOfNumbersOutdoFloat64(t *testing.T) {
	const e, ln10 = 0x1.5bf0a8b145769p1, 0x1.26bb1bbb55516p1
	assert.InEpsilon(t, math.E-e, num(1).exp().sub(e).float(), 1e-15)
	assert.InEpsilon(t, math.Ln10-ln10, num(10).log().sub(ln10).float(), 1e-15)
}
