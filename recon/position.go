package recon

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/geometry"
	"github.com/unwedge/unwedge/recon/internal/matching"
	"github.com/unwedge/unwedge/recon/internal/position"
)

const maxDefaultThickness = 300

func usualThickness(width int) int { return min(width, maxDefaultThickness) }

// positionSpecimen puts the tomogram of aligned views round their specimen, if that is wanted. If it isn't, and
// nothing gives a thickness, it sees that the usual one cuts nothing off. It returns nil unless it positioned.
func positionSpecimen(ctx context.Context, views *Views, work Work) (*evidence.Position, error) {
	raw, stack := views.Raw, views.Stack()
	isWanted, usual := raw.WantsPositioning(), usualThickness(stack.NX)
	if isWanted && raw.IsPositionedByTiltCom() {
		if raw.Options.Position == PositionAuto {
			raw.Warn(raw.Files.TiltCom, "its positioning is used, and none is found; to have one found, start its THICKNESS with #")
		}
		return nil, nil
	}
	if !isWanted && !mayBeCutOff(raw, views.FromCounts, work.For.settings()) {
		return nil, nil
	}
	runner := work.runner(ctx, raw)
	defer runner.Pool.Close()
	usualBox := position.Box{Offset: raw.TiltOffset, XAxisTilt: raw.XAxisTilt, ZShift: raw.ZShift, Thickness: usual}
	if !isWanted && position.Clears(runner.Pool, stack, raw.ListedAngles(), raw.Excluded, usualBox) {
		return nil, nil
	}
	slab, err := position.Find(runner.Pool, stack, raw.ListedAngles(), raw.Excluded, runner.Report)
	switch {
	case err != nil:
		if isWanted {
			raw.Warn(raw.Files.Stack, "it isn't positioned, since %v; look at the tomogram in XZ, and give its thickness", err)
		}
		return nil, ctx.Err()
	case !isWanted:
		asItLies := slab.Enclose(position.Given{Offset: &raw.TiltOffset, XAxisTilt: &raw.XAxisTilt, ZShift: &raw.ZShift}, stack.NX, stack.NY)
		if asItLies.Thickness > usual {
			raw.Thickness = min(asItLies.Thickness, geometry.MaxSide)
			raw.Did("took a thickness of %d voxels, to hold the whole specimen", raw.Thickness)
		}
		return nil, nil
	}
	box := slab.Enclose(givenPosition(raw), stack.NX, stack.NY)
	raw.SetTiltOffset(box.Offset)
	raw.Thickness, raw.XAxisTilt, raw.ZShift = min(box.Thickness, geometry.MaxSide), box.XAxisTilt, box.ZShift
	found := &evidence.Position{
		Specimen: math.Round(slab.Thickness), Thickness: raw.Thickness, TiltOffset: box.Offset, XAxisTilt: box.XAxisTilt, ZShift: box.ZShift,
	}
	raw.Did("positioned the specimen, %s", found)
	return found, nil
}

// mayBeCutOff tells a series that gets the usual thickness, unless it is a small simulation: that fills a cube.
func mayBeCutOff(raw *discover.Series, areCounts bool, settings Settings) bool {
	return raw.Thickness == 0 && settings.Thickness == 0 && (areCounts || raw.FromMicroscope() || raw.Header.NX/raw.Bin > maxDefaultThickness)
}

// matchingBytes is the memory that aligning and positioning a series may take at some binning, besides its views.
func matchingBytes(raw *discover.Series, bin int, settings Settings) int64 {
	if raw.NeedsAlignment(true) || raw.Options.Alignment == AlignmentRefine || raw.WantsPositioning() || mayBeCutOff(raw, false, settings) {
		return matching.PeakBytes(raw.Header.NX/bin, raw.Header.NY/bin, raw.Header.NZ)
	}
	return 0
}

// givenPosition is what an option gives, or a tilt.com that has no thickness.
func givenPosition(raw *discover.Series) position.Given {
	given := func(option *float64, value float64) *float64 {
		if option == nil && value == 0 {
			return nil
		}
		return &value
	}
	o := raw.Options
	return position.Given{Offset: given(o.TiltOffset, raw.TiltOffset), XAxisTilt: given(o.XAxisTilt, raw.XAxisTilt), ZShift: given(o.ZShift, raw.ZShift)}
}
