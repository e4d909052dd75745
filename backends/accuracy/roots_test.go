package accuracy

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	functions = append(functions, function{op: api.Sqrt, plain: ofX(math.Sqrt), precise: ofX(number.sqrt)})
}
