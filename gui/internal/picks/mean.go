package picks

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// boxRadii is the side of a point's box, in its set's radii.
const boxRadii = 4

// MeanRequest says what to average. The zero value is nothing.
type MeanRequest struct {
	Set       *Shown
	Sources   [2]render.Source // One with no volume is skipped.
	UseAngles bool
}

// Mean is the mean of the boxes about a set's kept points, in two volumes.
type Mean struct {
	MeanRequest
	Boxes render.Boxes
	// Sections has each volume's XY, XZ and YZ, as a stack. Contrasts are their limits.
	Sections  [2]*mrcio.Volume
	Contrasts [2]render.Contrast

	HasAngles bool // The set has RELION's angles.
	noAngles  int  // the number of points that are left out for lack of angles
	outside   int  // the number that are left out for lying outside a volume
	cut       int  // the number of boxes that reach beyond a volume
}

// Averager keeps a mean up to date.
type Averager struct {
	Mean *Mean // the latest, which may be that of an earlier request; nil for none

	points  *Points
	lane    *worker.NamedLane
	request MeanRequest
}

// NewAverager returns an averager of some points, which works on a lane.
func NewAverager(points *Points, lane *worker.NamedLane) *Averager {
	return &Averager{points: points, lane: lane}
}

// Current reports whether the mean is that of the latest request.
func (a *Averager) Current() bool { return a.Mean != nil && a.Mean.MeanRequest == a.request }

// Follow starts on a new request, and abandons the last.
func (a *Averager) Follow(request MeanRequest) {
	if request == a.request {
		return
	}
	if request.Set == nil || request.Sources != a.request.Sources {
		a.Mean = nil // It must neither keep a volume in memory, nor be taken for another's.
	}
	a.request = request
	if request.Set == nil {
		a.lane.Cancel()
		return
	}
	locators := a.points.locators()
	a.lane.Start("Averaging the boxes", func(ctx context.Context, progress func(float64)) (func(), error) {
		mean := newMean(request, locators)
		sections, err := mean.average(ctx, mean.Boxes.CentralSections, progress)
		for side, stack := range sections {
			if stack != nil {
				mean.Sections[side] = stack
				mean.Contrasts[side] = render.NewHistogram(stack.Data).Auto
			}
		}
		return func() { a.Mean = mean }, err
	})
}

// newMean returns a mean with its boxes, and no values yet. Both volumes get the same boxes.
func newMean(request MeanRequest, locators []locator) *Mean {
	grid := request.Set.space.Grid
	radius := request.Set.Radius / request.Set.space.voxel()
	mean := &Mean{MeanRequest: request, Boxes: render.Boxes{Side: boxRadii * int(max(1, min(math.Round(radius), MaxRadius)))}}
	var grids []render.Grid
	for _, source := range request.Sources {
		if source.Volume != nil {
			grids = append(grids, source.Grid)
		}
	}
	// These are the positions and angles that an export would hold.
	stored, turnErr := request.Set.space.inVoxels([]Set{request.Set.Set}, locators)
	set := stored[0]
	mean.HasAngles = turnErr == nil && set.HasAngles()
	for i, voxel := range set.Points {
		centre := grid.Position(render.Vec(voxel))
		axes, isKnown := r3.Eye(), true
		if mean.IsTurned() {
			axes, isKnown = set.Orientation(i)
		}
		switch {
		case !isKnown:
			mean.noAngles++
		case slices.ContainsFunc(grids, func(g render.Grid) bool { return !g.Holds(g.Voxel(centre)) }):
			mean.outside++
		default:
			axes.Scale(grid.VoxelSize, axes)
			mean.Boxes.All = append(mean.Boxes.All, render.Box{Centre: centre, Axes: axes})
		}
	}
	mean.cut = mean.Boxes.Cut(grids...)
	return mean
}

// IsTurned reports whether each box is turned to the reference that its angles refer to.
func (m *Mean) IsTurned() bool { return m.UseAngles && m.HasAngles }

// Volumes returns the whole mean in each volume, or nil for a side with none. It belongs on a worker.
func (m *Mean) Volumes(ctx context.Context, progress func(float64)) ([2]*mrcio.Volume, error) {
	return m.average(ctx, m.Boxes.Mean, progress)
}

type averaging func(ctx context.Context, source render.Source, progress func(float64)) (*mrcio.Volume, error)

func (m *Mean) average(ctx context.Context, meanIn averaging, progress func(float64)) (means [2]*mrcio.Volume, err error) {
	for side, source := range m.Sources {
		if source.Volume == nil || len(m.Boxes.All) == 0 {
			continue
		}
		means[side], err = meanIn(ctx, source, func(share float64) { progress((float64(side) + share) / 2) })
		if err != nil {
			return means, err
		}
		if grid := m.Set.space.Grid; grid.Calibrated {
			means[side].VoxelSize = grid.VoxelSize
		}
	}
	return means, nil
}

// String says what was averaged, and what was left out.
func (m *Mean) String() string {
	count := len(m.Boxes.All)
	turning := "not turned (no RELION angles)"
	if m.IsTurned() {
		turning = "turned by their angles"
	} else if m.HasAngles {
		turning = "not turned"
	}
	notes := []string{fmt.Sprintf("Mean of %d boxes, %s", count, turning)}
	if count < 2 {
		notes[0] = [...]string{"No box to average", "Only one box"}[count]
	}
	note := func(format string, number int) {
		if number > 0 {
			notes = append(notes, fmt.Sprintf(format, number))
		}
	}
	note("%d cut by a face, used where inside", m.cut)
	note("%d outside left out", m.outside)
	note("%d without angles left out", m.noAngles)
	return strings.Join(notes, "; ") + "."
}
