package prepare

import (
	"math"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/discover"
)

// checkAngles tests the chosen angles against the other sources and against the views, which it
// returns in their order. The probe is nil for views that are too small to judge, and so is the chain.
func (l *loader) checkAngles(probe *Probe, levels []Level) (chain *Chain, err error) {
	raw := l.Raw
	if probe != nil {
		chain = probe.Chain(raw.Angles, raw.Excluded)
	}
	for _, other := range raw.RivalAngles() {
		var ours, theirs bool // which order the views plainly show
		if probe != nil {
			rival := probe.Chain(other.Angles, raw.Excluded)
			ours, theirs = chain.IsSmootherThan(rival), rival.IsSmootherThan(chain)
		}
		if !theirs && raw.MayBeReversed(other) && DimsBetter(levels, slices.Sorted(slices.Values(raw.Angles)), raw.Angles) {
			return nil, discover.Contradiction("%s: its angles fall, but %s was sorted after it was acquired, and the brightness of its views suits rising ones; give the angles in the stack's order",
				raw.AnglesPath, filepath.Base(raw.Files.Stack))
		}
		switch prefers, err := raw.PrefersRival(other, ours, theirs); {
		case err != nil:
			return nil, err
		case prefers:
			l.revision.AnglesPath = other.Path
			return nil, errRevised
		}
	}
	// An offset is there to level the specimen, which is brightest where it is level.
	for _, other := range raw.OffsetAngles() {
		if DimsBetter(levels, other.Angles, raw.Angles) {
			return nil, discover.Contradiction("%s: its angles lie %.0f° from those of %s, which the brightness of the views suits better; correct them, or give the tilt offset",
				raw.AnglesPath, math.Abs(raw.Angles[0]-other.Angles[0]), filepath.Base(other.Path))
		}
	}
	if chain == nil {
		return nil, nil
	}
	return chain, l.checkOrder(probe, chain, levels)
}

// checkOrder finds angles that are in another order than the views, where no other source shows it.
func (l *loader) checkOrder(probe *Probe, chain *Chain, levels []Level) error {
	raw, stack := l.Raw, filepath.Base(l.Raw.Files.Stack)
	rising := slices.Sorted(slices.Values(raw.Angles))
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	if !slices.Equal(raw.Angles, rising) && !slices.Equal(raw.Angles, falling) {
		switch {
		case !probe.Chain(rising, raw.Excluded).IsSmootherThan(chain):
		// Programs sort a stack from the lowest angle up. The other way would mirror the tomogram, so the brightness must agree.
		case l.Raw.Options.AnglesPath == "" && DimsBetter(levels, rising, falling):
			l.revision.Sorted = true
			return errRevised
		default:
			return discover.Contradiction("%s: its angles are in the order of acquisition, but the views of %s have been sorted since; give the angles in the stack's order",
				raw.AnglesPath, stack)
		}
	}
	pair, found := chain.FindStrayPair()
	if !found {
		return nil
	}
	return discover.Contradiction("%s: its angles aren't in the order of %s, whose views %d and %d look like neighbours and are listed at %.1f° and %.1f°; give the angles in the stack's order",
		raw.AnglesPath, stack, pair[0]+1, pair[1]+1, raw.Angles[pair[0]], raw.Angles[pair[1]])
}
