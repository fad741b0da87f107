package align

import (
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Sides of the views, in pixels.
const (
	leastSide       = 24  // the least at which views can be matched
	leastCoarseSide = 8   // the least at which a coarse alignment shifts them
	finestSide      = 640 // the most at the finest level
	coarsestSide    = 80  // the least at the coarsest level, unless the views are smaller
)

// Counts of views.
const (
	leastViews = 3
	maxViews   = 256 // bounds the matrices, which have a row for each view
)

// pyramid holds the detail of a stack's views at several binnings.
// The detail fades to 0 at the edges and where the specimen is occluded.
type pyramid struct {
	pool     *parallel.Pool
	stack    *mrcio.Volume
	size     [2]float64       // of a raw view
	levels   []pyramidLevel   // from the coarsest
	forFocus pyramidLevel     // the views for a focus, made when they are first needed
	open     []imageops.Image // for each view, at the coarsest binning: 1 where it shows the specimen
}

// pyramidLevel holds the views at one binning.
type pyramidLevel struct {
	binning int
	views   []imageops.Image // by index in the stack; empty for those that the model lacks
}

// binnings returns the binning of each level for views of a size, from the coarsest.
func binnings(width, height int) []int {
	longer, shorter := max(width, height), min(width, height)
	all := []int{max(1, min((longer+finestSide-1)/finestSide, shorter/leastSide))}
	for longer/(2*all[0]) >= coarsestSide && shorter/(2*all[0]) >= leastSide {
		all = slices.Insert(all, 0, 2*all[0])
	}
	return all
}

// newPyramid prepares the model's views at up to the given number of levels, from the coarsest. The stack's values must be
// about linear in mass. Raw views, which lie as the camera recorded them, have the camera's fixed pattern removed.
func newPyramid(pool *parallel.Pool, stack *mrcio.Volume, model *tiltModel, levels int, isRaw bool) *pyramid {
	p := &pyramid{pool: pool, stack: stack, open: make([]imageops.Image, stack.NZ)}
	p.size = [2]float64{float64(stack.NX), float64(stack.NY)}
	all := binnings(stack.NX, stack.NY)
	for _, binning := range all[:min(levels, len(all))] {
		p.levels = append(p.levels, pyramidLevel{binning, make([]imageops.Image, stack.NZ)})
	}
	finest := p.levels[len(p.levels)-1]
	toCoarsest := p.levels[0].binning / finest.binning
	details := make([]imageops.Image, len(model.views))
	contrasts := make([]imageops.Image, len(model.views))
	pool.For(len(details), func(_, i int) {
		index := model.views[i].index
		detail := imageops.ViewOf(stack, index).Binned(finest.binning)
		detail.Subtract(blurred(detail, max(3, max(detail.Width, detail.Height)/40)))
		finest.views[index] = detail
		details[i] = detail
	})
	var pattern imageops.Image
	if isRaw {
		pattern = fixedPattern(details)
	}
	pool.For(len(details), func(_, i int) {
		if isRaw {
			details[i].Subtract(pattern)
		}
		contrasts[i] = localContrast(details[i].Binned(toCoarsest))
	})
	usual, strongest := usualContrast(contrasts)
	pool.For(len(contrasts), func(_, i int) {
		index := model.views[i].index
		p.open[index] = openPart(contrasts[i], usual, strongest)
		weighView(finest.views[index], contrastWeights(contrasts[i], p.open[index], usual), toCoarsest)
		for _, coarser := range p.levels[:len(p.levels)-1] {
			coarser.views[index] = finest.views[index].Binned(coarser.binning / finest.binning)
			clearBorder(coarser.views[index])
		}
	})
	return p
}

// finestBinning returns the binning of the last level.
func (p *pyramid) finestBinning() float64 { return float64(p.levels[len(p.levels)-1].binning) }

// localContrast returns the root mean square of the detail around each pixel.
func localContrast(detail imageops.Image) imageops.Image {
	largest := largestMagnitude(detail)
	squares := detail.Mapped(func(value float32) float32 { return (value / largest) * (value / largest) })
	return blurred(squares, 1).Mapped(func(mean float32) float32 { return largest * float32(math.Sqrt(float64(max(mean, 0)))) })
}

// usualContrast returns the contrast of a typical part of a typical view, and that of a typical view's strongest feature.
func usualContrast(contrasts []imageops.Image) (usual, strongest float32) {
	var usuals, maxima []float32
	for _, contrast := range contrasts {
		usuals = append(usuals, quantile(contrast.Pixels, 0.7))
		maxima = append(maxima, slices.Max(contrast.Pixels))
	}
	strongest = quantile(maxima, 0.5)
	return max(quantile(usuals, 0.5), strongest/16), strongest
}

// openPart returns a mask that is 1 where a view shows the specimen.
// It is 0 at the edge of a grid bar, which is far stronger than any feature of a typical view, and in the blank area behind the bar.
func openPart(contrast imageops.Image, usual, strongest float32) imageops.Image {
	oneIf := func(condition bool) float32 {
		if condition {
			return 1
		}
		return 0
	}
	edge := blurred(contrast.Mapped(func(c float32) float32 { return oneIf(c > 2*strongest) }), 3)
	open := blurred(contrast.Mapped(func(c float32) float32 { return oneIf(c > usual/5) }), 2)
	for i, near := range edge.Pixels {
		open.Pixels[i] = imageops.Unit(2*open.Pixels[i]) * imageops.Unit(1-8*near)
	}
	return open
}

// contrastWeights returns the weights of a view's open part.
// They are lower where the contrast is high, so that a few beads or pieces of frost can't outweigh the specimen.
func contrastWeights(contrast, open imageops.Image, usual float32) imageops.Image {
	var seen []float32
	for i, c := range contrast.Pixels {
		if open.Pixels[i] > 0.9 {
			seen = append(seen, c)
		}
	}
	limit := 1.5 * max(quantile(seen, 0.7), usual/2, math.SmallestNonzeroFloat32)
	result := contrast.Mapped(func(c float32) float32 { return 1 / max(c, limit) })
	for i, share := range open.Pixels {
		result.Pixels[i] = min(result.Pixels[i], 1e30) * share
	}
	return result
}

// edgeFade is the share of a view's longer side over which its edges fade.
const edgeFade = 0.03

// weighView fades a view's edges, and multiplies it by weights that are binned by a further factor.
func weighView(view, weights imageops.Image, factor int) {
	reach := edgeFade * float64(max(view.Width, view.Height))
	scale := 1 / float64(factor)
	for y := range view.Height {
		v := float64(y) - float64(view.Height-1)/2
		row := view.Row(y)
		faded := fade(v, float64(view.Height-1), reach)
		for x := range row {
			u := float64(x) - float64(view.Width-1)/2
			row[x] *= faded * fade(u, float64(view.Width-1), reach) * weights.LinearAt(u*scale, v*scale)
		}
	}
}

// openAt returns how much of the specimen a raw view shows at a position, from 0 to 1. The index is in the stack.
func (p *pyramid) openAt(index int, x, y float64) float32 {
	reach := edgeFade * max(p.size[0], p.size[1])
	scale := 1 / float64(p.levels[0].binning)
	return fade(x, p.size[0], reach) * fade(y, p.size[1], reach) * p.open[index].LinearAt(x*scale, y*scale)
}

// Check returns an error if a series is too small or has too many views for [Fine], [Refine] and [FindPosition].
func Check(width, height, views int) error {
	switch {
	case min(width, height) < leastSide:
		return fmt.Errorf("views of %d x %d pixels are too small to be matched, which takes %d a side", width, height, leastSide)
	case views < leastViews || views > maxViews:
		return fmt.Errorf("%d views can't be matched, which takes %d to %d", views, leastViews, maxViews)
	}
	return nil
}

// PeakBytes returns the most memory that aligning or positioning a series takes, besides its stack.
func PeakBytes(width, height, views int) int64 {
	if min(width, height) < leastCoarseSide {
		return 0
	}
	all := binnings(width, height)
	n := int64(views)
	// The pair matcher has three arrays, on a grid of 2.2 squares of the longer side.
	pairSide := int64(max(width, height) / all[min(pairLevels, len(all))-1])
	if Check(width, height, views) != nil { // Only a coarse alignment takes such a series.
		return n * (6 + 27) * pairSide * pairSide
	}
	finest := all[len(all)-1]
	pixels := int64(width / finest * (height / finest))
	// Each view is kept at every binning, and in either the pair matcher's arrays or a comparison's four and its rings.
	arrays := 6*pixels + max(27*pairSide*pairSide, 22*pixels)
	// A focus has six arrays of its own, at up to 1.5 times its usual side, and the beads have their filter's responses.
	focus := 24*min(pixels, 9*focusSide*focusSide/4) + 4*pixels
	// The predictor's matrices and the equations have a row and a column for each view.
	return n*(arrays+focus) + 12_000*n*n
}
