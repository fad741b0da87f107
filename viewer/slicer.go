package viewer

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Turn is the slicer's orientation, as 3dmod gives it: the degrees by which the volume is turned
// about x, y and z. The turn about z comes first.
type Turn [3]float64

const degree = math.Pi / 180

// basis returns the screen's axes in the volume.
func (t Turn) basis() (across, up r3.Vec) {
	across, up = render.Axis(0), render.Axis(1)
	for axis, degrees := range t {
		if degrees != 0 {
			back := r3.NewRotation(-degrees*degree, render.Axis(axis))
			across, up = back.Rotate(across), back.Rotate(up)
		}
	}
	return across, up
}

// turnOf undoes [Turn.basis].
func turnOf(across, up r3.Vec) Turn {
	if math.Abs(across.Z) > 1-1e-9 { // The turns about x and z are then one.
		return Turn{math.Atan2(r3.Cross(across, up).Y, up.Y) / degree, math.Copysign(90, across.Z), 0}
	}
	return Turn{math.Atan2(-up.Z, r3.Cross(across, up).Z) / degree, math.Asin(across.Z) / degree, math.Atan2(-across.Y, across.X) / degree}
}

// Slice returns the slice through the point for any aspect but Fourier.
func (s *State) Slice(aspect Aspect) render.Slice {
	slice := s.Through(render.Plane(aspect % Fourier))
	if aspect == Slicer {
		slice.Across, slice.Up = s.Turn.basis()
	}
	return slice
}

// StepThrough moves the point by some voxels through an aspect's slices.
func (s *State) StepThrough(aspect Aspect, steps int) {
	if aspect >= Fourier {
		s.PointAt(r3.Add(s.Point, r3.Scale(float64(steps)*s.Frame.VoxelSize, s.Slice(aspect).Normal())))
		return
	}
	_, _, through := render.Plane(aspect).Axes()
	s.MoveTo(through, s.Voxel()[through]+steps)
}

// Click moves the point to a position, and remembers it for [State.SliceThroughClicks].
func (s *State) Click(position r3.Vec) {
	s.PointAt(position)
	if len(s.Clicks) == 0 || s.Clicks[0] != s.Point {
		s.Clicks = append([]r3.Vec{s.Point}, s.Clicks[:min(len(s.Clicks), 2)]...)
	}
}

// SliceThroughClicks turns the slicer so that the line between the last two clicks runs across it. With a count of 3, the slice also passes
// through the click before those, unless that lies on the line. Otherwise the slicer turns as little as it can.
func (s *State) SliceThroughClicks(count int) {
	if len(s.Clicks) < count {
		return
	}
	present := s.Slice(Slicer)
	across := r3.Unit(r3.Sub(s.Clicks[0], s.Clicks[1]))
	normals := []r3.Vec{present.Normal(), present.Up}
	if third := r3.Cross(across, r3.Sub(s.Clicks[count-1], s.Clicks[1])); r3.Norm(third) > s.Frame.VoxelSize/2 {
		normals[0] = r3.Scale(math.Copysign(1, r3.Dot(third, present.Normal())), third)
	}
	for _, normal := range normals {
		if up := r3.Cross(normal, across); r3.Norm(up) > 1e-6 {
			s.Turn = turnOf(across, r3.Unit(up))
			break
		}
	}
	var middle r3.Vec
	for _, click := range s.Clicks[:count] {
		middle = r3.Add(middle, r3.Scale(1/float64(count), click))
	}
	s.Point, s.Centre = middle, middle
}

// Ruler is a line that the user has drawn in the panes of one aspect. The zero value is none.
type Ruler struct {
	Aspect Aspect
	Ends   [2]r3.Vec
}

// Profile describes the ruler's line in the present slice, and both sides' volumes. The line has no length if there is no ruler.
type Profile struct {
	render.Line
	IDs     [2]string
	Sources [2]render.Source

	smoothings [2]render.Smoothing
}

// Values returns a side's values along the line, smoothed as they are on screen. It reads the volume.
func (p Profile) Values(side int) []float32 {
	p.Thickness, p.LowPass = p.smoothings[side].Thickness, p.smoothings[side].LowPass
	return p.Sources[side].Profile(p.Line)
}

// Profile returns what a worker needs to plot the values along the ruler.
func (s *State) Profile() (profile Profile) {
	profile.Line = s.Slice(s.Ruler.Aspect).LineBetween(s.Ruler.Ends[0], s.Ruler.Ends[1])
	if profile.Length == 0 {
		return profile
	}
	for side, layer := range s.shown {
		if layer != nil {
			profile.IDs[side], profile.Sources[side] = layer.ID, s.Source(side)
			profile.smoothings[side] = s.SmoothingOf(layer)
		}
	}
	return profile
}
