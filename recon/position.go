package recon

import (
	"cmp"
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/align"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const maxDefaultThickness = 300

func usualThickness(width int) int { return min(width, maxDefaultThickness) }

// positionSpecimen puts the tomogram of aligned views round their specimen, if that is wanted. If it isn't, and the
// thickness is only a default, it sees that this cuts nothing off. It returns nil unless it positioned.
func positionSpecimen(ctx context.Context, views *Views, work Work) (*evidence.Position, error) {
	raw := views.Raw
	isWanted := raw.WantsPositioning()
	if isWanted && raw.IsPositionedByTiltCom() {
		if raw.Options.Position == PositionAuto {
			raw.Warn(raw.Files.TiltCom, "its positioning is used, and none is found; to have one found, start its THICKNESS with #")
		}
		return nil, nil
	}
	hasDefault := mayBeCutOff(raw, views.FromCounts, work.For.settings())
	if !isWanted && !hasDefault {
		return nil, nil
	}
	runner, stack := work.runner(ctx, raw), views.Stack()
	defer runner.Pool.Close()
	if !isWanted {
		return nil, thickenDefault(ctx, runner.Pool, raw, stack, thicknessAsItLies(runner, raw, stack))
	}
	slab, err := align.FindPosition(runner.Context, runner.Pool, stack, raw.ListedAngles(), raw.Excluded, runner.Progress)
	if err != nil {
		raw.Warn(raw.Files.Stack, "it isn't positioned, since %v; look at the tomogram in XZ, and give its thickness", err)
		if hasDefault {
			return nil, thickenDefault(ctx, runner.Pool, raw, stack, 0)
		}
		return nil, ctx.Err()
	}
	given := givenPosition(raw)
	box := slab.Enclose(given, stack.NX, stack.NY)
	raw.SetTiltOffset(box.Offset)
	raw.Thickness, raw.XAxisTilt, raw.ZShift = min(box.Thickness, tomo.MaxSide), box.XAxisTilt, box.ZShift
	growth, err := growBox(ctx, runner.Pool, raw, stack, given.ZShift == nil)
	if err != nil {
		return nil, err
	}
	found := &evidence.Position{
		Specimen: math.Round(slab.Thickness + growth), Thickness: raw.Thickness,
		TiltOffset: box.Offset, XAxisTilt: box.XAxisTilt, ZShift: raw.ZShift,
	}
	raw.Did("positioned the specimen, %s", found)
	return found, nil
}

// thicknessAsItLies returns the thickness that holds the specimen in a box with the series' own middle and slopes.
// It is 0 if the default about does, if AreTomo has measured the specimen already, or if the views show no slab.
func thicknessAsItLies(runner prepare.Runner, raw *discover.Series, stack *mrcio.Volume) int {
	// A box that lacks only its margins cuts nothing off. The held-out views judge such close cases.
	const withMargins = 1.2
	if raw.IsThicknessFromAreTomo() {
		return 0
	}
	box := align.Box{Offset: raw.TiltOffset, XAxisTilt: raw.XAxisTilt, ZShift: raw.ZShift}
	box.Thickness = cmp.Or(raw.Thickness, usualThickness(stack.NX))
	if align.Clears(runner.Pool, stack, raw.ListedAngles(), raw.Excluded, box) {
		return 0
	}
	slab, err := align.FindPosition(runner.Context, runner.Pool, stack, raw.ListedAngles(), raw.Excluded, runner.Progress)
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

// thickenDefault raises a default thickness to at least some voxels, and further until the box holds the specimen.
func thickenDefault(ctx context.Context, pool *parallel.Pool, raw *discover.Series, stack *mrcio.Volume, least int) error {
	before := raw.Thickness
	usual := cmp.Or(before, usualThickness(stack.NX))
	raw.Thickness = max(usual, least)
	if _, err := growBox(ctx, pool, raw, stack, false); err != nil {
		return err
	}
	if raw.Thickness == usual {
		raw.Thickness = before
		return nil
	}
	raw.Did("took a thickness of %d voxels in place of %d, to hold the whole specimen", raw.Thickness, usual)
	return nil
}

// growBox tests the series' box on held-out views, and thickens it where it cuts the specimen.
// It returns how many voxels of the specimen lay outside. A box that may not shift grows alike on both sides.
func growBox(ctx context.Context, pool *parallel.Pool, raw *discover.Series, stack *mrcio.Volume, mayShift bool) (float64, error) {
	// The last of a specimen is too faint to show in the test, so a face that has to move goes further, by this share of the thickness.
	const margin = 0.06
	half := float64(raw.Thickness) / 2
	box := clean.Faces{Bottom: raw.ZShift - half, Top: raw.ZShift + half}
	views := clean.LevelledViews{Stack: stack, Angles: raw.Angles, Excluded: raw.Excluded, XAxisTilt: raw.XAxisTilt}
	grown, err := clean.GrowFaces(ctx, pool, views, box)
	if err != nil || grown == box {
		return 0, err
	}
	wanted := grown
	if grown.Bottom < box.Bottom {
		wanted.Bottom -= margin * grown.Thickness()
	}
	if grown.Top > box.Top {
		wanted.Top += margin * grown.Thickness()
	}
	if mayShift {
		raw.ZShift = float64(int(math.Round(wanted.Middle())))
	}
	half = max(wanted.Top-raw.ZShift, raw.ZShift-wanted.Bottom)
	raw.Thickness = min(2*int(math.Ceil(half)), tomo.MaxSide)
	return grown.Thickness() - box.Thickness(), nil
}

// mayBeCutOff reports whether a series gets a thickness that nobody chose for it. A small simulation doesn't count: it fills a cube.
func mayBeCutOff(raw *discover.Series, areCounts bool, settings Settings) bool {
	if settings.Thickness != 0 || raw.IsPositionedByTiltCom() {
		return false
	}
	return raw.Thickness > 0 || areCounts || raw.FromMicroscope() || raw.Header.NX/raw.Bin > maxDefaultThickness
}

// matchingBytes is the memory that aligning and positioning a series may take at some binning, besides its views.
func matchingBytes(raw *discover.Series, bin int, settings Settings) int64 {
	if raw.NeedsAlignment(true) || raw.Options.Alignment == AlignmentRefine || raw.WantsPositioning() || mayBeCutOff(raw, false, settings) {
		return align.PeakBytes(raw.Header.NX/bin, raw.Header.NY/bin, raw.Header.NZ)
	}
	return 0
}

// givenPosition is what an option gives, or a tilt.com that has no thickness.
func givenPosition(raw *discover.Series) align.GivenPosition {
	given := func(option *float64, value float64) *float64 {
		if option == nil && value == 0 {
			return nil
		}
		return &value
	}
	o := raw.Options
	return align.GivenPosition{Offset: given(o.TiltOffset, raw.TiltOffset), XAxisTilt: given(o.XAxisTilt, raw.XAxisTilt), ZShift: given(o.ZShift, raw.ZShift)}
}
