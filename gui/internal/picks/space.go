package picks

import (
	"cmp"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// Space is the tomogram on screen, which ties the present coordinates of points to the view's world.
// Those coordinates are the specimen's, or the world's own if there is no placement.
type Space struct {
	Grid      render.Grid
	Placement *recon.Placement
	Alignment *recon.Sightlines // nil unless the tomogram was made from a tilt series
}

func (s Space) toWorld(point r3.Vec) r3.Vec {
	if s.Placement == nil {
		return point
	}
	return s.Grid.Position(s.Placement.ToVoxel(point))
}

func (s Space) toSpecimen(position r3.Vec) [3]float64 {
	if s.Placement != nil {
		position = s.Placement.ToSpecimen(s.Grid.Index(position))
	}
	return render.Array(position)
}

// voxel is a voxel's side in the specimen's units.
func (s Space) voxel() float64 {
	if s.Placement == nil {
		return s.Grid.VoxelSize
	}
	return float64(max(s.Placement.Bin, 1))
}

func (s Space) tomogram(name, alias string) mrcio.PointSpace {
	shape := s.Grid.Shape
	placement := cmp.Or(s.Placement, &recon.Placement{Size: shape, WholeSize: shape})
	space := mrcio.PointSpace{
		Name: name, Alias: alias, Size: shape, Origin: render.Array(s.Grid.Origin),
		WholeSize: placement.WholeSize, WholeCentre: render.Array(placement.WholeCentre()), Bin: placement.Bin,
	}
	if s.Grid.Calibrated {
		space.VoxelSize = s.Grid.VoxelSize
	}
	return space
}

// stored is the frame as a point remembers it.
func (s Space) stored() Frame {
	if s.Placement == nil {
		return Frame{Grid: GridOf(s.Grid)}
	}
	return Frame{Alignment: s.Alignment}
}

// locator returns the function that finds in the world a feature that was picked in another frame.
func (s Space) locator(from Frame) locator {
	switch {
	case reflect.DeepEqual(from, s.stored()):
	case from.Alignment != nil && s.Alignment != nil:
		follow := from.Alignment.To(s.Alignment)
		return func(point r3.Vec) r3.Vec { return s.toWorld(follow(point)) }
	case from.Grid != nil && s.Placement == nil:
		then := from.Grid.Rendered()
		now := then.Beside(s.Grid)
		return func(point r3.Vec) r3.Vec { return now.Position(then.Index(point)) }
	}
	return s.toWorld
}

// locator takes a frame's coordinates to the world.
type locator func(point r3.Vec) r3.Vec

// axes are the directions of the tomogram's x, y and z in the present coordinates, each a voxel long.
func (s Space) axes() (axes [3][3]float64) {
	origin := render.Vec(s.toSpecimen(s.Grid.Origin))
	for axis := range axes {
		axes[axis] = render.Array(r3.Sub(render.Vec(s.toSpecimen(s.Grid.Position(render.Axis(axis)))), origin))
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
	present := p.space.stored()
	at := slices.IndexFunc(p.frames, func(frame Frame) bool { return reflect.DeepEqual(frame, present) })
	if at < 0 {
		at = len(p.frames)
		p.frames = append(slices.Clip(p.frames), present)
	}
	return at
}

// locators has one for each frame. It makes those that are missing, and settles a frame that was unknown.
func (p *Points) locators() []locator {
	for at := len(p.located); at < len(p.frames); at++ {
		if p.frames[at] == (Frame{}) {
			p.frames = slices.Clone(p.frames)
			p.frames[at] = p.space.stored()
		}
		p.located = append(p.located, p.space.locator(p.frames[at]))
	}
	return p.located
}
