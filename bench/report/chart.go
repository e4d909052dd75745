package report

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/kiln/kiln/internal/printable"
)

type bar struct {
	label string
	ratio float64
}

func (r *Report) bars() (bars []bar) {
	for _, set := range r.sets() {
		for _, name := range append(r.peers(), fastest) {
			if ratio, n := meanRatio(set.rows, name); n > 0 {
				bars = append(bars, bar{fmt.Sprintf("%s, %s (%d)", strings.Replace(name, fastest, "each row's fastest peer", 1), set.name, n), ratio})
			}
		}
	}
	r.eachOutcome(func(row Row, name string, _ *Outcome) {
		if row.Model && IsPeer(name) && row.ratio(name) > 0 {
			bars = append(bars, bar{name + ", " + row.Name, row.ratio(name)})
		}
	})
	return bars
}

// Chart returns an SVG picture of Kiln's speed against each peer. Bars start at
// 1x on a logarithmic scale, so a loss is as long as a win of the same factor.
func (r *Report) Chart() string {
	const width, left, right, top, pitch = 800, 310, 720, 64, 24
	bars, low, high := r.bars(), 1.0, 2.0
	for _, b := range bars {
		low, high = min(low, b.ratio), max(high, b.ratio)
	}
	x := func(ratio float64) float64 { return left + (right-left)*math.Log(ratio/low)/math.Log(high/low) }
	bottom := top + pitch*len(bars)

	var svg strings.Builder
	text := func(x float64, y int, style, words string) {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d" %s>%s</text>`+"\n", x, y, style, html.EscapeString(printable.Text(words)))
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n", width, bottom+32)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="white"/>`)
	text(16, 26, `font-size="16" font-weight="bold"`, "Kiln's speed as a multiple of each peer's (logarithmic scale)")
	text(16, 46, `fill="#555"`, r.setting())
	for i, b := range bars {
		y, colour := top+pitch*i, "#2166ac"
		if b.ratio < 1 {
			colour = "#d6604d"
		}
		from, to := min(x(1), x(b.ratio)), max(x(1), x(b.ratio))
		text(left-12, y+16, `text-anchor="end"`, b.label)
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", from, y+3, to-from, pitch-6, colour)
		text(to+6, y+16, `font-weight="bold"`, times(b.ratio))
	}
	fmt.Fprintf(&svg, `<path d="M%.1f %dV%d" stroke="#333"/>`+"\n", x(1), top, bottom+4)
	text(x(1), bottom+20, `text-anchor="middle" fill="#555"`, "same speed")
	return svg.String() + "</svg>\n"
}
