package session

import (
	"cmp"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// pointFrame ties the present coordinates of points to the world. They are the specimen's, or with no placement the world's own.
type pointFrame struct {
	grid      render.Grid
	placement *recon.Placement
	alignment *recon.Sightlines // of a series
}

func (f pointFrame) toWorld(point r3.Vec) r3.Vec {
	if f.placement == nil {
		return point
	}
	return f.grid.Position(f.placement.ToVoxel(point))
}

func (f pointFrame) toSpecimen(position r3.Vec) [3]float64 {
	if f.placement != nil {
		position = f.placement.ToSpecimen(f.grid.Index(position))
	}
	return render.Array(position)
}

// voxel is a voxel's side in the specimen's units.
func (f pointFrame) voxel() float64 {
	if f.placement == nil {
		return f.grid.VoxelSize
	}
	return float64(max(f.placement.Bin, 1))
}

func (f pointFrame) space(name string) mrcio.PointSpace {
	shape := f.grid.Shape
	placement := cmp.Or(f.placement, &recon.Placement{Size: shape, WholeSize: shape})
	space := mrcio.PointSpace{
		Name: name, Size: shape, Origin: render.Array(f.grid.Origin),
		WholeSize: placement.WholeSize, WholeCentre: render.Array(placement.WholeCentre()), Bin: placement.Bin,
	}
	if f.grid.Calibrated {
		space.VoxelSize = f.grid.VoxelSize
	}
	return space
}

// stored is the frame as a point remembers it.
func (f pointFrame) stored() picks.Frame {
	if f.placement == nil {
		return picks.Frame{Grid: picks.GridOf(f.grid)}
	}
	return picks.Frame{Alignment: f.alignment}
}

// locator returns the function that finds in the world a feature that was picked in another frame.
func (f pointFrame) locator(from picks.Frame) locator {
	switch {
	case reflect.DeepEqual(from, f.stored()):
	case from.Alignment != nil && f.alignment != nil:
		follow := from.Alignment.To(f.alignment)
		return func(point r3.Vec) r3.Vec { return f.toWorld(follow(point)) }
	case from.Grid != nil && f.placement == nil:
		then := from.Grid.Rendered()
		now := then.Beside(f.grid)
		return func(point r3.Vec) r3.Vec { return now.Position(then.Index(point)) }
	}
	return f.toWorld
}

// locator takes a frame's coordinates to the world.
type locator func(point r3.Vec) r3.Vec

// axes are the directions of the tomogram's x, y and z in the present coordinates, each a voxel long.
func (f pointFrame) axes() (axes [3][3]float64) {
	origin := render.Vec(f.toSpecimen(f.grid.Origin))
	for axis := range axes {
		axes[axis] = render.Array(r3.Sub(render.Vec(f.toSpecimen(f.grid.Position(render.Axis(axis)))), origin))
	}
	return axes
}

// turnOf is the rotation, with a mirror if need be, that comes nearest to taking the world's axes to where some axes of a frame now point.
func (locate locator) turnOf(axes [3][3]float64) *r3.Mat {
	turn := r3.NewMat(nil)
	for column, axis := range axes {
		for row, value := range render.Array(r3.Sub(locate(render.Vec(axis)), locate(r3.Vec{}))) {
			turn.Set(row, column, value)
		}
	}
	var parts mat.SVD
	var left, right mat.Dense
	if parts.Factorize(turn, mat.SVDThin) {
		parts.UTo(&left)
		parts.VTo(&right)
		turn.Mul(&left, right.T())
	}
	return turn
}

// presentFrame returns the present frame's place among the points' frames, to which it adds it if it is new.
func (p *Points) presentFrame() int {
	present := p.frame.stored()
	at := slices.IndexFunc(p.frames, func(frame picks.Frame) bool { return reflect.DeepEqual(frame, present) })
	if at < 0 {
		at = len(p.frames)
		p.frames = append(slices.Clip(p.frames), present)
	}
	return at
}

// locators has one for each frame. It makes those that are missing, and settles a frame that was unknown.
func (p *Points) locators() []locator {
	for at := len(p.located); at < len(p.frames); at++ {
		if p.frames[at] == (picks.Frame{}) {
			p.frames = slices.Clone(p.frames)
			p.frames[at] = p.frame.stored()
		}
		p.located = append(p.located, p.frame.locator(p.frames[at]))
	}
	return p.located
}
