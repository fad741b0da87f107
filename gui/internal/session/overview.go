package session

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// Overview holds a coarse, thick volume that shows where the specimen lies around the WBP. It is kept only while it is wanted.
type Overview struct {
	// Structure is the volume of a [recon.Overview], placed in the WBP's world. It is zero until it has been made.
	Structure render.Source

	setup    *Setup
	layers   *Layers
	training *Training
	lane     *worker.NamedLane
	of       *Layer
}

// Want starts making the overview if it is wanted, and frees it if it isn't.
func (o *Overview) Want(wanted bool) {
	var wbp *Layer
	if wanted && o.CanPosition() {
		wbp = o.layers.Baseline()
	}
	if wbp == o.of {
		return
	}
	o.lane.Cancel()
	o.of, o.Structure = wbp, render.Source{}
	if wbp == nil {
		return
	}
	job := o.setup.job(recon.MethodWBP)
	o.lane.Start("Back-projecting a thick volume", func(ctx context.Context, progress func(float64)) (func(), error) {
		overview, err := recon.NewOverview(ctx, job, progress)
		if err != nil {
			return nil, err
		}
		grid := render.GridOf(wbp.Volume)
		grid.Origin = grid.Position(overview.First)
		grid.Shape = render.Shape(overview.Structure)
		grid.VoxelSize *= float64(overview.Bin)
		return func() { o.Structure = render.Source{Volume: overview.Structure, Grid: grid} }, nil
	})
}

// Positioning holds the settings that put a tomogram's box around the specimen.
type Positioning struct {
	Thickness                     int
	TiltOffset, XAxisTilt, ZShift float64
}

// CanPosition reports whether there is a WBP of the present settings to draw a box on.
func (o *Overview) CanPosition() bool {
	wbp := o.layers.Baseline()
	return o.setup.HasViews() && o.setup.Input.Origin.Path != "" && !o.training.Running() && wbp != nil && len(o.setup.Changes(wbp)) == 0
}

// PositioningOf returns the settings with which the tomogram would fill the space between two faces that were drawn on the WBP.
func (o *Overview) PositioningOf(faces viewer.Faces) Positioning {
	wbp := o.layers.Baseline()
	grid := render.GridOf(wbp.Volume)
	centre, normal, thickness := faces.Middle()
	offset, xTilt, shift := wbp.placement.Level(grid.Index(centre), normal)
	round := func(value float64) float64 { return math.Round(100*value) / 100 }
	return Positioning{max(1, int(math.Round(thickness/grid.VoxelSize))), round(offset), round(xTilt), round(shift)}
}
