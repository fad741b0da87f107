package session

import (
	"context"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/measure"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// maxFSCSide bounds the work after each epoch.
const maxFSCSide = 128

// Comparison holds the scores of the two sides against the truth or, without a truth, against each other.
type Comparison struct {
	Scores       [2]*Score // nil for a side that has no truth of its shape
	Curves       []FSCCurve
	AgainstTruth bool
	HasHalves    bool    // one curve is between the halves of a refined volume
	VoxelSize    float64 // in Å; 0 if it is unknown or differs among the curves
	Cropped      bool    // the curves are of the central part only
}

// Score is a volume's likeness to the truth.
type Score struct {
	Of                string // the layer's name
	PSNR, Correlation float64
}

// FSCCurve is one Fourier shell correlation.
type FSCCurve struct {
	Name   string
	Side   int
	Dashed bool
	Shells []measure.Shell
}

// Comparer keeps a comparison up to date.
type Comparer struct {
	Comparison
	lane *worker.Lane
	of   [3]*Layer // the sides and the truth
}

func (c *Comparer) follow(shown [2]*Layer, truth *Layer, changed func()) {
	wanted := [3]*Layer{shown[0], shown[1], truth}
	if wanted == c.of {
		return
	}
	c.of = wanted
	c.lane.Submit(func(ctx context.Context) func() {
		comparison := newComparison(shown, truth)
		return func() {
			if ctx.Err() == nil {
				c.Comparison = comparison
				changed()
			}
		}
	})
}

// newComparison compares the sides. It leaves out any figure that is undefined, such as the score of a constant volume.
func newComparison(shown [2]*Layer, truth *Layer) Comparison {
	comparison := Comparison{AgainstTruth: truth != nil}
	for side, layer := range shown {
		if layer != nil && layer.HalvesFSC != nil && !comparison.HasHalves {
			comparison.HasHalves = true
			comparison.add(FSCCurve{Name: "Halves", Side: side, Shells: layer.HalvesFSC, Dashed: true}, layer)
		}
	}
	if truth == nil {
		if !comparison.HasHalves && Comparable(shown[0], shown[1]) {
			comparison.addCurve(shown[1].ID+" against "+shown[0].ID, 1, shown[0], shown[1])
		}
		return comparison
	}
	for side, layer := range shown {
		if !Comparable(layer, truth) {
			continue
		}
		psnr, psnrErr := measure.PSNR(layer.Volume, truth.Volume)
		correlation, correlationErr := measure.Correlation(layer.Volume, truth.Volume)
		if psnrErr == nil && correlationErr == nil {
			comparison.Scores[side] = &Score{Of: layer.ID, PSNR: psnr, Correlation: correlation}
		}
		comparison.addCurve(layer.ID, side, layer, truth)
	}
	return comparison
}

// Comparable reports whether there are two different, whole layers of one shape.
func Comparable(a, b *Layer) bool { return viewer.Comparable(a.Viewed(), b.Viewed()) }

func (c *Comparison) addCurve(name string, side int, a, b *Layer) {
	first, second := centralPart(a.Volume), centralPart(b.Volume)
	if shells, err := measure.FSC(first, second); err == nil {
		c.add(FSCCurve{Name: name, Side: side, Shells: shells}, a)
		c.Cropped = first != a.Volume
	}
}

func (c *Comparison) add(curve FSCCurve, of *Layer) {
	if len(c.Curves) == 0 {
		c.VoxelSize = of.Volume.VoxelSize
	} else if c.VoxelSize != of.Volume.VoxelSize {
		c.VoxelSize = 0
	}
	c.Curves = append(c.Curves, curve)
}

func centralPart(volume *mrcio.Volume) *mrcio.Volume {
	if max(volume.NX, volume.NY, volume.NZ) <= maxFSCSide {
		return volume
	}
	var corner, size [3]int
	for axis, whole := range render.Shape(volume) {
		size[axis] = min(whole, maxFSCSide)
		corner[axis] = whole/2 - size[axis]/2
	}
	return volume.Crop(corner, size, 1)
}
