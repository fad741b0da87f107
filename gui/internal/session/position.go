package session

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// Positioning is the settings that put a tomogram's box about the specimen.
type Positioning struct {
	Thickness                     int
	TiltOffset, XAxisTilt, ZShift float64
}

// CanPosition tells whether there is a WBP of the present settings to draw a box on.
func (s *Session) CanPosition() bool {
	return s.HasViews() && s.Input.Origin.Path != "" && !s.Training.Running() && s.Baseline() != nil && len(s.Changes(s.Baseline())) == 0
}

// PositioningOf is what would make the tomogram fill the room between some faces, which were drawn on the WBP.
func (s *Session) PositioningOf(faces viewer.Faces) Positioning {
	wbp := s.Baseline()
	grid := render.GridOf(wbp.Volume)
	centre, normal, thickness := faces.Middle()
	offset, xTilt, shift := wbp.placement.Level(grid.Index(centre), normal)
	round := func(value float64) float64 { return math.Round(100*value) / 100 }
	return Positioning{max(1, int(math.Round(thickness/grid.VoxelSize))), round(offset), round(xTilt), round(shift)}
}

// Position prepares the series again, in a new box.
func (s *Session) Position(p Positioning) {
	origin := s.Input.Origin
	origin.Options.TiltOffset, origin.Options.XAxisTilt, origin.Options.ZShift = &p.TiltOffset, &p.XAxisTilt, &p.ZShift
	s.Open.load(origin.Name(), func(ctx context.Context, got *loaded) error {
		got.adjust = func() { s.Configure(func(settings *recon.Settings) { settings.Thickness = p.Thickness }) }
		return got.addInput(ctx, origin)
	})
}
