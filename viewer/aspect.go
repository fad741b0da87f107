package viewer

import "cmp"

// Aspect is what a pane shows. The first three are those of [render.Plane].
type Aspect int

// The aspects. AllAspects stands for the first four together.
const (
	AllAspects Aspect = iota - 1
	XY
	XZ
	YZ
	Fourier
	Slicer // an oblique slice
	Solid  // the 3D view
	AspectCount
)

func (a Aspect) String() string {
	return [...]string{"All", "XY", "XZ", "YZ", "Fourier", "Slicer", "3D"}[a+1]
}

// slabShare is the most of its width or height that a slab is thick.
const slabShare = 0.75

// XYZ tells whether the panes lie as in 3dmod's XYZ window, as they do for a slab unless the user has chosen.
func (s *State) XYZ() bool {
	shape := s.Frame.Shape
	return *cmp.Or(s.XYZChosen, new(float64(shape[2]) <= slabShare*float64(max(shape[0], shape[1]))))
}

// ToggleXYZ overrules the layout.
func (s *State) ToggleXYZ() { s.XYZChosen, s.Only = new(!s.XYZ()), AllAspects }
