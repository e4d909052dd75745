package engine

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// moments describes some values by their mean and their squared deviations from it.
type moments struct{ count, mean, squares float64 }

// momentsAbout takes the sums of the values' deviations from centre, and of their squares.
func momentsAbout(centre, count, sum, squares float64) moments {
	rest := sum / count
	return moments{count, centre + rest, max(squares-sum*rest, 0)}
}

// include adds other values to those that m describes. Nothing in it cancels.
func (m *moments) include(other moments) {
	gap, share := other.mean-m.mean, other.count/(m.count+other.count)
	m.squares += other.squares + m.count*share*gap*gap
	m.mean += gap * share
	m.count += other.count
}

func (m *moments) scale(eps float64) float64 { return 1 / math.Sqrt(m.squares/m.count+eps) }

// moments returns the area as n empty moments.
func (a *area) moments(n int) []moments {
	all := unsafe.Slice((*moments)(a.matrix(api.F64, n, int(unsafe.Sizeof(moments{}))/8).data), n)
	clear(all)
	return all
}

// mergePieces turns the moments of [samples][pieces][groups] into those of [samples][groups], in place.
func mergePieces(all []moments, pieces, groups int) []moments {
	merged := all[:len(all)/pieces]
	for i := range merged {
		first := i/groups*pieces*groups + i%groups
		total := all[first]
		for piece := 1; piece < pieces; piece++ {
			total.include(all[first+piece*groups])
		}
		merged[i] = total
	}
	return merged
}

// rowMoments measures each row of src, piece by piece. For rms_norm it takes the mean to be 0.
func (e *engine) rowMoments(c *api.Call, memory *area, src block, rows, length int) ([]moments, error) {
	dtype, pieces := src.dtype.Compute(), (length-1)/rowTileElements+1
	all := memory.moments(rows * pieces)
	err := inShares(c, len(all), rowTileElements, foldGrain, func(w *workspace, i int) {
		col := i % pieces * rowTileElements
		n, sums := min(rowTileElements, length-col), w.sums.matrix(dtype, 1, 2)
		piece := e.plain(&w.scores, src.from(i/pieces, col), dtype, 1, n)
		sums.setFloat(0, 0)
		if c.Op != api.RMSNorm {
			e.kernels.ReduceRows[api.Sum][dtype](sums.data, piece.data, 1, n, 1, n)
			sums.setFloat(0, sums.float(0)/float64(n))
		}
		centre := sums.float(0)
		e.kernels.PairRows[api.Var][dtype](sums.data, piece.data, 1, n, 1, n, sums.element(1))
		if c.Op == api.RMSNorm {
			sums.setFloat(0, 0)
		}
		all[i] = momentsAbout(centre, float64(n), sums.float(0), sums.float(1))
	})
	return mergePieces(all, pieces, 1), err
}

// columnMoments measures groups of neighbouring columns, in each sample of the given rows of src.
func (e *engine) columnMoments(c *api.Call, memory *area, src block, samples, rows, cols, groups int) ([]moments, error) {
	// A tile is tall, as each of its columns is then merged by scalar code.
	const tileRows, tileCols = 256, 256
	dtype, pieces, width := src.dtype.Compute(), partsOfAtMost(rows, tileRows), cols/groups
	all := memory.moments(samples * pieces.parts * groups)
	err := inShares(c, samples*pieces.parts, pieces.largest()*cols, foldGrain, func(w *workspace, i int) {
		row, height := pieces.part(i % pieces.parts)
		for col := 0; col < cols && c.Err() == nil; col += tileCols {
			n := min(tileCols, cols-col)
			tile := e.plain(&w.scores, src.from(i/pieces.parts*rows+row, col), dtype, height, n)
			sums := e.columnSums(w, tile, height, n)
			for first := 0; first < n; {
				group := (col + first) / width
				end := min((group+1)*width-col, n)
				all[i*groups+group].include(pooled(sums.shifted(first), height, end-first))
				first = end
			}
		}
	})
	if err == nil {
		err = c.Err()
	}
	return mergePieces(all, pieces.parts, groups), err
}

// columnSums returns three rows: a centre for each column of tile, the sum of
// the deviations from it, and the sum of their squares.
func (e *engine) columnSums(w *workspace, tile block, rows, cols int) block {
	k, dtype := &e.kernels, tile.dtype
	sums := w.sums.matrix(dtype, 3, cols)
	k.ReduceColumns[api.Sum][dtype](sums.data, tile.data, rows, cols, 1, tile.row)
	k.Map[api.Div][dtype](sums.data, sums.data, w.vector.float(dtype, float64(rows)), nil, cols, api.RepeatB)
	e.copyBlock(sums.from(1, 0), sums, 1, cols)
	k.PairColumns[api.Var][dtype](sums.element(cols), tile.data, rows, cols, 1, tile.row, sums.element(2*cols))
	return sums
}

// pooled is the moments of the first cols columns of columnSums, taken together.
func pooled(sums block, rows, cols int) moments {
	var centre, sum, squares float64
	for c := range cols {
		centre += sums.float(c)
	}
	centre /= float64(cols)
	for c := range cols {
		gap, own := sums.float(c)-centre, sums.float(sums.row+c)
		moved := own + float64(rows)*gap
		sum += moved
		squares += sums.float(2*sums.row+c) + gap*(own+moved)
	}
	return momentsAbout(centre, float64(rows*cols), sum, squares)
}
