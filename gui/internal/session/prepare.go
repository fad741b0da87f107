package session

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/recon"
)

// OpenInput opens a tilt series or tomograms. If they are the open ones, prepared in another
// way, the settings, the result and the files beside them are kept.
func (s *Session) OpenInput(origin Origin) {
	before := s.Input
	again := s.HasViews() && origin.Path == before.Origin.Path
	hasWork := s.Training.Outcome != nil || s.Training.Running()
	if again && hasWork && origin.Options.Bin == 0 && before.Origin.Options.Bin == 0 && origin.Options.PixelSize != before.Origin.Options.PixelSize {
		origin.Options.Bin = before.bin() // The automatic one follows the pixel size, and another would outdate the work.
	}
	s.load(origin.Name(), func(ctx context.Context, h *haul) error {
		err := h.addInput(ctx, origin)
		shift := origin.Options.ZShift
		if err != nil || !again || shift == nil || !reflect.DeepEqual(shift, before.Origin.Options.ZShift) || h.input.bin() == before.bin() {
			return err
		}
		// The shift is in voxels, whose size is known only now.
		origin.Options.ZShift = new(*shift * float64(before.bin()) / float64(h.input.bin()))
		return h.addInput(ctx, origin)
	})
}

// preparesAgain tells whether what was read is the open input once more.
func (s *Session) preparesAgain(h haul) bool {
	return h.input != nil && h.restore == nil && s.Input != nil && h.input.Origin.Path == s.Input.Origin.Path
}

// outdatesRun tells whether an input, in the place of the open one, would make a run under way pointless.
func (s *Session) outdatesRun(input *Input) bool {
	now := s.Training.made
	now.Inputs = input.stamps
	return s.Training.replacing() && s.Training.made.Changes(now).Reach() == recon.ReachTraining
}

// makeWayFor keeps all that can outlast a new preparation of the input.
func (s *Session) makeWayFor(input *Input) {
	if s.outdatesRun(input) {
		s.training.Cancel()
		s.abandonRun()
	}
	input.formerWarnings = slices.Concat(s.Input.formerWarnings, s.Input.Warnings)
	s.dropBaselines()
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
