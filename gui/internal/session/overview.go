package session

import (
	"context"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// Overview shows where the specimen lies about the WBP. It is kept only while it is wanted.
type Overview struct {
	// Structure is that of a [recon.Overview], in the WBP's world. It is zero until it has been made.
	Structure render.Source

	session *Session
	lane    *activityLane
	of      *Layer
}

// Want has the overview made, or lets it go.
func (o *Overview) Want(wanted bool) {
	s := o.session
	var wbp *Layer
	if wanted && s.CanPosition() {
		wbp = s.Baseline()
	}
	if wbp == o.of {
		return
	}
	o.lane.Cancel()
	o.of, o.Structure = wbp, render.Source{}
	if wbp == nil {
		return
	}
	job := s.job(recon.MethodWBP)
	o.lane.start("Back-projecting a thick volume", func(ctx context.Context, progress func(float64)) func() {
		overview, err := recon.NewOverview(ctx, job, progress)
		return func() {
			switch {
			case ctx.Err() != nil:
				s.changed()
			case err != nil:
				s.fail(err)
			default:
				grid := render.GridOf(wbp.Volume)
				grid.Origin, grid.Shape = grid.Position(overview.First), render.Shape(overview.Structure)
				grid.VoxelSize *= float64(overview.Bin)
				o.Structure = render.Source{Volume: overview.Structure, Grid: grid}
				s.changed()
			}
		}
	})
}
