package ctf

import (
	"math"
	"slices"
)

// Layer is the sections of a volume from From to before To, and the correction that suits their depth.
type Layer struct {
	From, To int
	*Correction
}

// Layers parts a volume in z, so that the defocus hardly varies within a part. Their count is odd, and the middle one
// has the views' own defocus. There is only that one if the voxels are too coarse for depth to matter, or the hand is unknown.
func (c *Correction) Layers(thickness int) []Layer {
	const (
		finest     = 0.35 // cycles a pixel; little finer is left after resampling and the filters
		phaseError = 0.35 // radians at that frequency, at a layer's faces
		mostSides  = 4    // layers on each side of the middle
	)
	if c == nil {
		return []Layer{{0, thickness, nil}}
	}
	rise := 0.0
	for _, view := range c.Views {
		rise += math.Abs(view.Rise) / float64(len(c.Views))
	}
	atFaces := c.Optics.phases().perDefocus * rise * float64(thickness) / 2 * finest * finest / c.Pixel
	count := 2*int(min(math.Ceil((atFaces/phaseError-1)/2), mostSides, float64((thickness-1)/2))) + 1
	layers := make([]Layer, count)
	for i := range layers {
		moved, height := *c, float64((i-count/2)*thickness)/float64(count)*c.Pixel
		moved.Views = slices.Clone(c.Views)
		for view := range moved.Views {
			moved.Views[view].Mean += height * moved.Views[view].Rise
		}
		layers[i] = Layer{i * thickness / count, (i + 1) * thickness / count, &moved}
	}
	return layers
}
