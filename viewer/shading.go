package viewer

import "github.com/unwedge/unwedge/viewer/render"

// leastSharedSpan is the share of the wider side's range that the other side's must cover, for the two to share their limits by default.
const leastSharedSpan = 0.55

// Look is a volume's colour map, gamma and opacity. The zero value is plain grey.
type Look struct {
	Palette      render.Palette `json:"colourMap"`
	Gamma        float64        `json:"gamma,omitempty"`        // as in a [render.Contrast]
	Transparency float64        `json:"transparency,omitempty"` // from 0 to 1
}

// MaxGamma is the highest gamma, and the inverse of the lowest.
const MaxGamma = 4.0

// clamped returns the nearest look that is within range.
func (l Look) clamped() Look {
	if l.Gamma != 0 {
		l.Gamma = within(l.Gamma, 1/MaxGamma, MaxGamma)
	}
	return Look{within(l.Palette, 0, render.PaletteCount-1), l.Gamma, within(l.Transparency, 0, 1)}
}

// Shading holds the black and white level of each side, and the look of each layer.
type Shading struct {
	Invert bool
	Shared bool // both sides use the first side's limits

	looks         map[string]Look // by the layers' IDs
	shown         [2]appearance
	histograms    [2]*render.Histogram
	limits        [2]limits
	sharingChosen bool // the user has decided whether the sides share their limits
}

// appearance holds all that decides the values that a side shows. Its layer is nil for an empty side.
type appearance struct {
	layer     *Layer
	grid      render.Grid
	blend     Blend
	smoothing render.Smoothing
}

// histogram returns the histogram of those values, or nil.
func (a appearance) histogram() *render.Histogram {
	switch {
	case a.layer == nil:
		return nil
	case a.layer.Blocks != nil && !a.layer.Glimpse, a.blend == Blend{} && !a.smooths():
		return a.layer.Histogram
	case a.layer.Glimpse:
		return render.Picture{Source: render.Source{Volume: (*a.layer.Blocks)[0].Volume, Grid: a.grid}}.Histogram(a.smoothing)
	}
	return a.blend.applied(render.Picture{Source: render.Source{Volume: a.layer.Volume, Grid: a.grid}}).Histogram(a.smoothing)
}

func (a appearance) smooths() bool {
	return a.smoothing.LowPass > 0 || a.smoothing.Thickness > a.grid.VoxelSize
}

// limits is one side's black and white level.
type limits struct {
	black, white float64
	byHand       bool
}

func automatic(histogram *render.Histogram) limits {
	if histogram == nil {
		return limits{white: 1}
	}
	return limits{black: histogram.Auto.Black, white: histogram.Auto.White}
}

// alike reports whether either pair of limits would do for the other's volume.
func (l limits) alike(other limits) bool {
	overlap := min(l.white, other.white) - max(l.black, other.black)
	return overlap > leastSharedSpan*max(l.white-l.black, other.white-other.black)
}

// follow takes on what the sides show. A side's limits follow its values, unless the user has set limits for that layer. A preview keeps
// the last one's limits while they still suit it.
func (s *Shading) follow(shown [2]appearance) {
	before := s.shown
	s.shown = shown
	renewed := false
	for side, now := range shown {
		if now == before[side] {
			continue
		}
		s.histograms[side] = now.histogram()
		old, layer := before[side].layer, now.layer
		own := s.limits[side]
		switch refined := old != nil && layer != nil && old.Refined && layer.Refined; {
		case layer == nil:
		case own.byHand && (refined || old != nil && old.ID == layer.ID):
		case refined && layer != old && layer.Preview && own.alike(automatic(s.histograms[side])):
		default:
			s.limits[side] = automatic(s.histograms[side])
			renewed = true
		}
	}
	// A file can be in any units, and a noisy WBP has a far wider range than the refined volume. Shared limits would wash out the
	// side with the narrower range. If only one side is smoothed, its range says little about the other's.
	if renewed && !s.sharingChosen && s.histograms[0] != nil && s.histograms[1] != nil {
		s.Shared = shown[0].smooths() == shown[1].smooths() && automatic(s.histograms[0]).alike(automatic(s.histograms[1]))
	}
}

// ToggleShared overrules whether the sides share their limits.
func (s *Shading) ToggleShared() {
	s.Shared = !s.Shared
	s.sharingChosen = true
}

// owner returns the side whose limits a side uses.
func (s *Shading) owner(side int) int {
	if s.Shared && s.shown[0].layer != nil {
		return 0
	}
	return side
}

// Contrast returns how a side is shaded.
func (s *Shading) Contrast(side int) render.Contrast {
	own := s.limits[s.owner(side)]
	return render.Contrast{Black: own.black, White: own.white, Invert: s.Invert, Gamma: s.Look(side).Gamma}
}

// Look returns the look of a side's layer.
func (s *Shading) Look(side int) Look {
	if layer := s.shown[side].layer; layer != nil {
		return s.looks[layer.ID]
	}
	return Look{}
}

// SetLook changes the look of a side's layer, if it has one.
func (s *Shading) SetLook(side int, look Look) {
	if layer := s.shown[side].layer; layer != nil {
		s.looks[layer.ID] = look
	}
}

// Histogram returns the histogram of the values that a side shows, or nil.
func (s *Shading) Histogram(side int) *render.Histogram { return s.histograms[side] }

// SetLimits sets a side's black and white level, unless they would cross.
func (s *Shading) SetLimits(side int, black, white float64) {
	if black < white {
		s.sharingChosen = true
		s.limits[s.owner(side)] = limits{black: black, white: white, byHand: true}
	}
}

// NudgeLimits moves the black and white levels of both sides, by shares of the range between them.
func (s *Shading) NudgeLimits(black, white float64) {
	for side, own := range s.limits {
		if s.owner(side) == side {
			span := own.white - own.black
			s.SetLimits(side, own.black+black*span, own.white+white*span)
		}
	}
}

// AutoContrast gives both sides their automatic limits.
func (s *Shading) AutoContrast() {
	s.limits = [2]limits{automatic(s.histograms[0]), automatic(s.histograms[1])}
}
