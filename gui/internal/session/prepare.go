package session

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// Input opens a tilt series or tomograms. If they are the open ones, prepared in another
// way, the settings, the result and the files beside them are kept.
func (o *Opener) Input(origin Origin) {
	s := o.session
	before := s.Input
	again := s.HasViews() && origin.Path == before.Origin.Path
	hasWork := s.Training.Outcome != nil || s.Training.Running()
	if again && hasWork && origin.Options.Bin == 0 && before.Origin.Options.Bin == 0 && origin.Options.PixelSize != before.Origin.Options.PixelSize {
		origin.Options.Bin = before.bin() // The automatic one follows the pixel size, and another would outdate the work.
	}
	o.load(origin.Name(), func(ctx context.Context, got *loaded) error {
		err := got.addInput(ctx, origin)
		shift := origin.Options.ZShift
		if err != nil || !again || shift == nil || !reflect.DeepEqual(shift, before.Origin.Options.ZShift) || got.input.bin() == before.bin() {
			return err
		}
		// The shift is in voxels, whose size is known only now.
		origin.Options.ZShift = new(*shift * float64(before.bin()) / float64(got.input.bin()))
		return got.addInput(ctx, origin)
	})
}

// preparesAgain tells whether what was read is the open input once more.
func (o *Opener) preparesAgain(got loaded) bool {
	return got.input != nil && got.restore == nil && o.session.Input != nil && got.input.Origin.Path == o.session.Input.Origin.Path
}

// outdatedBy tells whether an input, in the place of the open one, would make a run under way pointless.
func (t *Training) outdatedBy(input *Input) bool {
	now := t.made
	now.Inputs = input.stamps
	return t.replacing() && t.made.Changes(now).Reach() == setting.ReachTraining
}

// makeWayFor keeps all that can outlast a new preparation of the input.
func (o *Opener) makeWayFor(input *Input) {
	s := o.session
	if s.Training.outdatedBy(input) {
		s.Training.lane.Cancel()
		s.Training.abandonRun()
	}
	input.formerWarnings = slices.Concat(s.Input.formerWarnings, s.Input.Warnings)
	s.baselines.drop()
	s.Settings = rebinned(s.Settings, s.Input, input)
}

// rebinned makes the settings that count voxels cover the same part of the specimen as before.
func rebinned(settings recon.Settings, from, to *Input) recon.Settings {
	if from.Series == nil || to.Series == nil {
		settings.Thickness, settings.Region, settings.Exclude, settings.FlipAngles = 0, recon.Region{}, nil, false
		return settings
	}
	scale := float64(from.bin()) / float64(to.bin())
	size := func(voxels int) int { return max(min(voxels, 1), int(math.Round(scale*float64(voxels)))) } // 0 stays the default.
	width, height := to.Series.FieldSize()
	region := settings.Region
	region.X, region.Y = min(int(scale*float64(region.X)), width-1), min(int(scale*float64(region.Y)), height-1)
	region.Width, region.Height = min(size(region.Width), width-region.X), min(size(region.Height), height-region.Y)
	settings.Thickness, settings.Region = size(settings.Thickness), region
	settings.Exclude = slices.DeleteFunc(slices.Clone(settings.Exclude), func(view int) bool { return view >= to.Series.Views.NZ })
	return settings
}
