package viewer

import "github.com/unwedge/unwedge/viewer/render"

// Overlay is a volume that lies in colour over one side, or over both.
type Overlay struct {
	ID    string  `json:"volume"` // the layer's; empty for no overlay
	Sides [2]bool `json:"sides"`
	Look
	// Limits are the values at the colour map's ends, or zeros while they are automatic.
	Limits [2]float64 `json:"limits"`

	Layer *Layer `json:"-"` // nil while no whole layer has the ID
}

var noOverlay = Overlay{Sides: [2]bool{true, true}, Look: Look{Palette: render.Magenta, Transparency: 0.3}}

// Contrast returns how the overlay's layer, which must exist, is shaded. A single tint starts at the median, so that only the high
// places stand out.
func (o Overlay) Contrast() render.Contrast {
	histogram := o.Layer.Histogram
	contrast := histogram.Auto
	if o.Limits[0] < o.Limits[1] {
		contrast.Black, contrast.White = o.Limits[0], o.Limits[1]
	} else if o.Palette.IsTint() && histogram.Median < contrast.White {
		contrast.Black = histogram.Median
	}
	contrast.Gamma = o.Gamma
	return contrast
}

// tint returns the overlay as it lies over a side.
func (o Overlay) tint(side int, view *State) render.Tint {
	if o.Layer == nil || !o.Sides[side] {
		return render.Tint{}
	}
	tint := render.Tint{
		Source: render.Source{Volume: o.Layer.Volume, Grid: view.GridOf(o.Layer)}, Contrast: o.Contrast(),
		Palette: o.Palette, Opacity: 1 - o.Transparency,
	}
	if !view.AutoSmoothing() { // A first look would flatten the peaks of a map of scores.
		tint.Smoothing = view.SmoothingOf(o.Layer)
	}
	return tint
}
