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

// voxel returns a voxel's side in the specimen's units.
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

// stored returns the space as the frame that a point picked in it refers to.
func (s Space) stored() Frame {
	if s.Placement == nil {
		return Frame{Grid: GridOf(s.Grid)}
	}
	return Frame{Alignment: s.Alignment}
}

// locator returns the function that takes a point in a frame to the position of its feature in the world.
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

// axes returns the directions of the tomogram's x, y and z in the present coordinates, each a voxel long.
func (s Space) axes() (axes [3][3]float64) {
	origin := render.Vec(s.toSpecimen(s.Grid.Origin))
	for axis := range axes {
		axes[axis] = render.Array(r3.Sub(render.Vec(s.toSpecimen(s.Grid.Position(render.Axis(axis)))), origin))
	}
	return axes
}

// turnOf returns the rotation, mirrored if need be, that best takes the world's axes to the present directions of some axes of a frame.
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

// presentFrame returns the index of the present space's frame, which it adds to the points' frames if it is new.
func (p *Points) presentFrame() int {
	present := p.space.stored()
	at := slices.IndexFunc(p.frames, func(frame Frame) bool { return reflect.DeepEqual(frame, present) })
	if at < 0 {
		at = len(p.frames)
		p.frames = append(slices.Clip(p.frames), present)
	}
	return at
}

// locators returns a locator for each frame. A frame that was unknown is taken to be the present space's.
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
