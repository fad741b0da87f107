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
	LeastSide       = 24  // of any view that can be matched
	leastCoarseSide = 8   // of a view that a coarse alignment can shift
	finestSide      = 640 // the most at which they are matched
	coarsestSide    = 80  // the least, unless they are smaller
)

// Counts of views.
const (
	LeastViews = 3
	maxViews   = 256 // bounds the matrices, which have a row for each view
)

// Views are a stack's detail at several binnings, faded to 0 at the edges and where something hides the specimen.
type Views struct {
	pool     *parallel.Pool
	size     [2]float64       // of a raw view
	levels   []level          // from the coarsest
	forFocus level            // made when it is first needed
	open     []imageops.Image // for each view, at the coarsest binning: 1 where it shows the specimen
}

type level struct {
	binning int
	views   []imageops.Image // by index in the stack; empty for those that the model lacks
}

// binnings lists them from the coarsest.
func binnings(width, height int) []int {
	longer, shorter := max(width, height), min(width, height)
	all := []int{max(1, min((longer+finestSide-1)/finestSide, shorter/LeastSide))}
	for longer/(2*all[0]) >= coarsestSide && shorter/(2*all[0]) >= LeastSide {
		all = slices.Insert(all, 0, 2*all[0])
	}
	return all
}

// NewViews prepares the model's views, whose values must be linear in mass or nearly so.
// It makes at most so many levels. Views that lie as the camera took them lose its pattern.
func NewViews(pool *parallel.Pool, stack *mrcio.Volume, model *Model, levels int, asTaken bool) *Views {
	v := &Views{pool: pool, size: [2]float64{float64(stack.NX), float64(stack.NY)}, open: make([]imageops.Image, stack.NZ)}
	all := binnings(stack.NX, stack.NY)
	for _, binning := range all[:min(levels, len(all))] {
		v.levels = append(v.levels, level{binning, make([]imageops.Image, stack.NZ)})
	}
	finest := v.levels[len(v.levels)-1]
	toCoarsest, details, contrasts := v.levels[0].binning/finest.binning, make([]imageops.Image, len(model.Views)), make([]imageops.Image, len(model.Views))
	pool.For(len(details), func(_, i int) {
		index := model.Views[i].Index
		detail := imageops.ViewOf(stack, index).Binned(finest.binning)
		detail.Subtract(blurred(detail, max(3, max(detail.Width, detail.Height)/40)))
		finest.views[index], details[i] = detail, detail
	})
	var pattern imageops.Image
	if asTaken {
		pattern = fixedPattern(details)
	}
	pool.For(len(details), func(_, i int) {
		if asTaken {
			details[i].Subtract(pattern)
		}
		contrasts[i] = localContrast(details[i].Binned(toCoarsest))
	})
	usual, strongest := usualContrast(contrasts)
	pool.For(len(contrasts), func(_, i int) {
		index := model.Views[i].Index
		v.open[index] = openPart(contrasts[i], usual, strongest)
		weighView(finest.views[index], weights(contrasts[i], v.open[index], usual), toCoarsest)
		for _, coarser := range v.levels[:len(v.levels)-1] {
			coarser.views[index] = finest.views[index].Binned(coarser.binning / finest.binning)
			clearBorder(coarser.views[index])
		}
	})
	return v
}

// Levels is how many binnings there are. Level 0 is the coarsest.
func (v *Views) Levels() int { return len(v.levels) }

// FinestBinning is that of the last level.
func (v *Views) FinestBinning() float64 { return float64(v.levels[len(v.levels)-1].binning) }

// localContrast is the root mean square round each pixel.
func localContrast(detail imageops.Image) imageops.Image {
	largest := largestMagnitude(detail)
	squares := detail.Mapped(func(value float32) float32 { return (value / largest) * (value / largest) })
	return blurred(squares, 1).Mapped(func(mean float32) float32 { return largest * float32(math.Sqrt(float64(max(mean, 0)))) })
}

// usualContrast gives the contrast of most parts of most views, and of most views' strongest feature.
func usualContrast(contrasts []imageops.Image) (usual, strongest float32) {
	var usuals, maxima []float32
	for _, contrast := range contrasts {
		usuals, maxima = append(usuals, quantile(contrast.Pixels, 0.7)), append(maxima, slices.Max(contrast.Pixels))
	}
	strongest = quantile(maxima, 0.5)
	return max(quantile(usuals, 0.5), strongest/16), strongest
}

// openPart leaves out what most views lack: the edge of a grid bar, which is far stronger than
// any of their features, and the blank behind it.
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

// weights also level off gold and frost, so that a few features can't outvote the specimen.
func weights(contrast, open imageops.Image, usual float32) imageops.Image {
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

func weighView(view, weights imageops.Image, factor int) {
	reach, scale := edgeFade*float64(max(view.Width, view.Height)), 1/float64(factor)
	for y := range view.Height {
		v, row := float64(y)-float64(view.Height-1)/2, view.Row(y)
		faded := fade(v, float64(view.Height-1), reach)
		for x := range row {
			u := float64(x) - float64(view.Width-1)/2
			row[x] *= faded * fade(u, float64(view.Width-1), reach) * weights.LinearAt(u*scale, v*scale)
		}
	}
}

// clearBorder makes resampling, which repeats the edges, give 0 past them.
func clearBorder(view imageops.Image) {
	clear(view.Row(0))
	clear(view.Row(view.Height - 1))
	for y := range view.Height {
		view.Row(y)[0], view.Row(y)[view.Width-1] = 0, 0
	}
}

// openAt is how much a raw view shows at a place from its centre, from 0 to 1.
func (v *Views) openAt(index int, x, y float64) float32 {
	reach, scale := edgeFade*max(v.size[0], v.size[1]), 1/float64(v.levels[0].binning)
	return fade(x, v.size[0], reach) * fade(y, v.size[1], reach) * v.open[index].LinearAt(x*scale, y*scale)
}

// Check refuses a series that can't be matched, by its size.
func Check(width, height, views int) error {
	switch {
	case min(width, height) < LeastSide:
		return fmt.Errorf("views of %d x %d pixels are too small to be matched, which takes %d a side", width, height, LeastSide)
	case views < LeastViews || views > maxViews:
		return fmt.Errorf("%d views can't be matched, which takes %d to %d", views, LeastViews, maxViews)
	}
	return nil
}

// PeakBytes is the most memory that matching so many views takes, besides their stack.
func PeakBytes(width, height, views int) int64 {
	if min(width, height) < leastCoarseSide {
		return 0
	}
	all := binnings(width, height)
	finest := all[len(all)-1]
	side, pixels, n := int64(max(width, height)/finest), int64(width/finest*(height/finest)), int64(views)
	// The views at each binning; then either the correlator's three arrays, or a comparison's four and its rings.
	arrays := 6*pixels + max(27*side*side/int64(min(2, len(all))*min(2, len(all))), 22*pixels)
	if Check(width, height, views) != nil { // Only a coarse alignment takes such a series.
		return n * arrays
	}
	// A focus has six arrays of its own, at up to 1.5 times its usual side, and the beads have their filter's responses.
	focus := 24*min(pixels, 9*focusSide*focusSide/4) + 4*pixels
	// The predictor's matrices and the equations have a row and a column for each view.
	return n*(arrays+focus) + 12_000*n*n
}
