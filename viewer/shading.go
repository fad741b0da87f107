package viewer

import "github.com/unwedge/unwedge/viewer/render"

// leastSharedSpan is the share of the wider side's range that the other side's must cover, for the two to share their limits by default.
const leastSharedSpan = 0.55

// Look is a volume's colour map and gamma. The zero value is plain grey.
type Look struct {
	Palette render.Palette `json:"colourMap"`
	Gamma   float64        `json:"gamma,omitempty"` // as in a [render.Contrast]
}

// Shading holds the black and white level of each side, and the look of each layer.
type Shading struct {
	Invert bool
	Shared bool // both sides use the first side's limits

	looks         map[string]Look // by the layers' IDs
	shown         [2]*Layer
	limits        [2]limits
	sharingChosen bool // the user has decided whether the sides share their limits
}

// limits is one side's black and white level.
type limits struct {
	black, white float64
	byHand       bool
}

func automatic(layer *Layer) limits {
	if layer == nil {
		return limits{white: 1}
	}
	return limits{black: layer.Histogram.Auto.Black, white: layer.Histogram.Auto.White}
}

// alike reports whether either pair of limits would do for the other's volume.
func (l limits) alike(other limits) bool {
	overlap := min(l.white, other.white) - max(l.black, other.black)
	return overlap > leastSharedSpan*max(l.white-l.black, other.white-other.black)
}

// follow takes on the layers on screen. A side that shows a new layer gets automatic limits, unless the user has set limits for that
// layer. A result's parts keep the result's limits, and a preview keeps the last one's while they still suit it.
func (s *Shading) follow(shown [2]*Layer) {
	before := s.shown
	s.shown = shown
	renewed := false
	for side, layer := range s.shown {
		old := before[side]
		own := s.limits[side]
		if layer == nil || layer == old {
			continue
		}
		refined := old != nil && old.Refined && layer.Refined
		switch {
		case own.byHand && (refined || old != nil && old.ID == layer.ID):
		case refined && !old.Preview && !layer.Preview:
		case refined && layer.Preview && own.alike(automatic(layer)):
		default:
			s.limits[side] = automatic(layer)
			renewed = true
		}
	}
	// A file can be in any units, and a noisy WBP has a far wider range than the refined volume. Shared
	// limits would wash out the side with the narrower range.
	if renewed && !s.sharingChosen && s.shown[0] != nil && s.shown[1] != nil {
		s.Shared = automatic(s.shown[0]).alike(automatic(s.shown[1]))
	}
}

// ToggleShared overrules whether the sides share their limits.
func (s *Shading) ToggleShared() {
	s.Shared = !s.Shared
	s.sharingChosen = true
}

// owner returns the side whose limits a side uses.
func (s *Shading) owner(side int) int {
	if s.Shared && s.shown[0] != nil {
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
	if s.shown[side] == nil {
		return Look{}
	}
	return s.looks[s.shown[side].ID]
}

// Histogram returns a side's histogram, or nil.
func (s *Shading) Histogram(side int) *render.Histogram {
	if s.shown[side] == nil {
		return nil
	}
	return s.shown[side].Histogram
}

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
	s.limits = [2]limits{automatic(s.shown[0]), automatic(s.shown[1])}
}
