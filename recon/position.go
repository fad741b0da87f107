package recon

import (
	"cmp"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/align"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const maxDefaultThickness = 300

// usualThickness returns the thickness of a tomogram when nothing gives one, in voxels.
func usualThickness(width int) int { return min(width, maxDefaultThickness) }

// wantsPositioning reports whether the specimen's slopes, height and thickness are to be measured.
func wantsPositioning(options OpenOptions, isAlignedAnew bool) bool {
	return options.Position == PositionAuto || options.Position == "" && isAlignedAnew
}

// mayBeCutOff reports whether a series gets a thickness that nobody chose for it. A small simulation doesn't count: it fills a cube.
func mayBeCutOff(raw *discover.Series, areCounts bool, settings Settings) bool {
	if settings.Thickness != 0 || raw.IsPositionedByTiltCom() || raw.UsesProjectAlignment() && raw.Project.Thickness > 0 {
		return false
	}
	return raw.Thickness > 0 || areCounts || raw.FromMicroscope() || raw.Header.NX/raw.Bin > maxDefaultThickness
}

// matchingBytes returns the memory that aligning and positioning a series may take at a binning, besides its views.
func matchingBytes(raw *discover.Series, bin int, settings Settings) int64 {
	if mayFindAlignment(raw) || wantsPositioning(raw.Options, false) || mayBeCutOff(raw, false, settings) {
		return align.PeakBytes(raw.Header.NX/bin, raw.Header.NY/bin, raw.Header.NZ)
	}
	return 0
}

// positionSpecimen returns the geometry of aligned views with a level box round their specimen, and the position that it found.
// If no positioning is wanted or none is found, the position is nil, and a default thickness only grows until it holds the specimen.
// It changes only the views' report.
func positionSpecimen(r prepare.Runner, views *Views, isAlignedAnew bool, settings Settings) (
	discover.Geometry, *evidence.Position, error) {
	raw := views.Raw
	g := views.Geometry
	isWanted := wantsPositioning(raw.Options, isAlignedAnew) && !raw.IsPositionedByTiltCom()
	if !isWanted && raw.Options.Position == PositionAuto {
		views.Warn(raw.Files.TiltCom, "its positioning is used, and none is found; to have one found, start its THICKNESS with #")
	}
	hasDefault := mayBeCutOff(raw, views.FromCounts, settings)
	if !isWanted && !hasDefault {
		return g, nil, nil
	}
	stack := views.Stack()
	least := 0
	if isWanted {
		slab, err := align.FindPosition(r.Context, r.Pool, stack, g.ListedAngles(), g.Excluded, r.Progress)
		if err == nil {
			return enclose(r, views, stack, slab)
		}
		views.Warn(raw.Files.Stack, "it isn't positioned, since %v; look at the tomogram in XZ, and give its thickness", err)
	} else if !raw.IsThicknessFromAreTomo() { // AreTomo has measured the specimen already.
		least = thicknessAsItLies(r, stack, g)
	}
	if !hasDefault {
		return g, nil, r.Context.Err()
	}
	usual := cmp.Or(g.Thickness, usualThickness(stack.NX))
	g.Thickness = max(usual, least)
	g, _, err := growBox(r, stack, g, false)
	if err != nil || g.Thickness == usual {
		return views.Geometry, nil, err
	}
	views.Did("took a thickness of %d voxels in place of %d, to hold the whole specimen", g.Thickness, usual)
	return g, nil, nil
}

// enclose returns the geometry whose box holds a slab. It keeps each slope or shift that an option or tilt.com gives.
func enclose(r prepare.Runner, views *Views, stack *mrcio.Volume, slab align.Slab) (discover.Geometry, *evidence.Position, error) {
	ifGiven := func(option *float64, value float64) *float64 {
		if option == nil && value == 0 {
			return nil
		}
		return &value
	}
	options := views.Raw.Options
	given := align.GivenPosition{
		Offset:    ifGiven(options.TiltOffset, views.TiltOffset),
		XAxisTilt: ifGiven(options.XAxisTilt, views.XAxisTilt),
		ZShift:    ifGiven(options.ZShift, views.ZShift),
	}
	box := slab.Enclose(given, stack.NX, stack.NY)
	g := views.WithTiltOffset(box.Offset)
	g.Thickness = min(box.Thickness, tomo.MaxSide)
	g.XAxisTilt = box.XAxisTilt
	g.ZShift = box.ZShift
	g, growth, err := growBox(r, stack, g, given.ZShift == nil)
	found := &evidence.Position{
		Specimen: math.Round(slab.Thickness + growth), Thickness: g.Thickness,
		TiltOffset: g.TiltOffset, XAxisTilt: g.XAxisTilt, ZShift: g.ZShift,
	}
	views.Did("positioned the specimen, %s", found)
	return g, found, err
}

// thicknessAsItLies returns the thickness that holds the specimen in a box with the geometry's own middle and slopes.
// It returns 0 if the default thickness nearly holds it, or if the views show no slab.
func thicknessAsItLies(r prepare.Runner, stack *mrcio.Volume, g discover.Geometry) int {
	// A box that lacks only its margins cuts nothing off. Such close cases are left to growBox.
	const withMargins = 1.2
	box := align.Box{Offset: g.TiltOffset, XAxisTilt: g.XAxisTilt, ZShift: g.ZShift}
	box.Thickness = cmp.Or(g.Thickness, usualThickness(stack.NX))
	if align.Clears(r.Pool, stack, g.ListedAngles(), g.Excluded, box) {
		return 0
	}
	slab, err := align.FindPosition(r.Context, r.Pool, stack, g.ListedAngles(), g.Excluded, r.Progress)
	if err != nil {
		return 0
	}
	given := align.GivenPosition{Offset: &box.Offset, XAxisTilt: &box.XAxisTilt, ZShift: &box.ZShift}
	needed := slab.Enclose(given, stack.NX, stack.NY).Thickness
	if float64(needed) <= withMargins*float64(box.Thickness) {
		return 0
	}
	return min(needed, tomo.MaxSide)
}

// growBox tests a geometry's box on held-out views, and returns it thickened where it cuts the specimen.
// It also returns how many voxels of the specimen lay outside. A box that may not shift grows alike on both sides.
func growBox(r prepare.Runner, stack *mrcio.Volume, g discover.Geometry, mayShift bool) (discover.Geometry, float64, error) {
	// A specimen's outermost layers are too faint to show in the test, so a face that moves goes further by this share of the thickness.
	const margin = 0.06
	half := float64(g.Thickness) / 2
	box := clean.Faces{Bottom: g.ZShift - half, Top: g.ZShift + half}
	views := clean.LevelledViews{Stack: stack, Angles: g.Angles, Excluded: g.Excluded, XAxisTilt: g.XAxisTilt}
	grown, err := clean.GrowFaces(r.Context, r.Pool, views, box)
	if err != nil || grown == box {
		return g, 0, err
	}
	wanted := grown
	if grown.Bottom < box.Bottom {
		wanted.Bottom -= margin * grown.Thickness()
	}
	if grown.Top > box.Top {
		wanted.Top += margin * grown.Thickness()
	}
	if mayShift {
		g.ZShift = float64(int(math.Round(wanted.Middle()))) // An integer has no negative zero to print.
	}
	half = max(wanted.Top-g.ZShift, g.ZShift-wanted.Bottom)
	g.Thickness = min(2*int(math.Ceil(half)), tomo.MaxSide)
	return g, grown.Thickness() - box.Thickness(), nil
}
