package recon

import "github.com/unwedge/unwedge/mrcio"

const (
	maxSide             = 16384 // voxels along any axis of a volume
	maxDefaultThickness = 300
)

// Series is a tilt series that is ready to reconstruct: aligned, with its tilt
// axis along y, and with values that are sums along rays.
type Series struct {
	Views  *mrcio.Volume // [view][y][x], in the stack's order
	Angles []float64     // degrees, one a view

	StackPath, AnglesPath string   // empty for a series made in memory
	Warnings              []string // what was repaired or not applied

	// Excluded lists the views, counted from 0, that no job uses: dark ones, and
	// those that a sidecar leaves out.
	Excluded []int
	// FromCounts says that the views were detector counts. The specimen is then
	// a slab wider than the field, and each view's offset is arbitrary.
	FromCounts bool
	Thickness  int     // voxels, if a sidecar gives it
	ZShift     float64 // voxels from the tilt axis up to the volume's centre
	XAxisTilt  float64 // degrees
}

// DefaultThickness is the sidecars' thickness, or else the views' width up to 300.
func (s *Series) DefaultThickness() int {
	if s.Thickness > 0 {
		return s.Thickness
	}
	return min(s.Views.NX, maxDefaultThickness)
}
