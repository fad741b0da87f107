package viewer

import (
	"cmp"
	"math"

	"github.com/unwedge/unwedge/viewer/render"
)

// Smoothing holds the slab and the low-pass filter. Until the user changes either, each side has the smoothing that its own noise
// calls for, and the fields give the stronger of the two.
type Smoothing struct {
	Slab    int // how many of the frame's slices are averaged
	LowPass int // the wavelength whose amplitude is halved, in the frame's voxels; 0 for no filter

	byHand    bool
	suggested [2]int // the slab and the low-pass that were last set automatically
}

var noSmoothing = Smoothing{Slab: 1, suggested: [2]int{1, 0}}

// AutoSmoothing reports whether each side has its own smoothing.
func (s *Smoothing) AutoSmoothing() bool {
	return !s.byHand && s.suggested == [2]int{s.Slab, s.LowPass}
}

// SetAutoSmoothing gives each side its own smoothing again, or turns all smoothing off.
func (s *Smoothing) SetAutoSmoothing(automatic bool) {
	*s = noSmoothing
	s.byHand = !automatic
}

// suggest sets the fields to the strongest of the sides' smoothings, unless the user has changed them.
func (s *Smoothing) suggest(sides [2]render.Smoothing, voxelSize float64) {
	if s.byHand = !s.AutoSmoothing(); s.byHand {
		return
	}
	s.Slab = within(int(math.Round(max(sides[0].Thickness, sides[1].Thickness)/voxelSize)), 1, MaxSlab)
	s.LowPass = min(int(math.Round(max(sides[0].LowPass, sides[1].LowPass)/voxelSize)), MaxLowPass)
	s.suggested = [2]int{s.Slab, s.LowPass}
}

// SmoothingOf returns the smoothing with which a layer is shown, in the world's units. The layer may be nil.
func (s *State) SmoothingOf(layer *Layer) render.Smoothing {
	if !s.AutoSmoothing() {
		return render.Smoothing{Thickness: float64(s.Slab) * s.Frame.VoxelSize, LowPass: float64(s.LowPass) * s.Frame.VoxelSize}
	}
	if layer == nil {
		return render.Smoothing{}
	}
	layer = cmp.Or(layer.Whole, layer) // The parts of a result must add up to it on screen too.
	size := s.GridOf(layer).VoxelSize
	return render.Smoothing{Thickness: layer.FirstLook.Thickness * size, LowPass: layer.FirstLook.LowPass * size}
}
