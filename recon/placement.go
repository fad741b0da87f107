package recon

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Placement says where a tomogram's voxels lie in the specimen. The specimen's coordinates are
// unbinned pixels from the centre of the aligned views, with no levelling and no flip. So a feature
// keeps them at any thickness, region, shift, level and hand. [Sightlines] carry them over to another alignment.
type Placement struct {
	Size      [3]int `json:"size"`      // in voxels
	WholeSize [3]int `json:"wholeSize"` // the size without a region
	Bin       int    `json:"bin"`       // 0 if the input was a tomogram

	Centre     r3.Vec  `json:"centre"`     // of the tomogram, in voxels from the views' centre
	TiltOffset float64 `json:"tiltOffset"` // radians
	XAxisTilt  float64 `json:"xAxisTilt"`  // radians
	Mirrored   bool    `json:"mirrored"`
}

const radiansADegree = math.Pi / 180

// IsMirrored reports whether the job's result is the mirror image in z of the volume that its angles describe.
// Mirroring undoes angles that another program negated, and flipping the angles then gives the other hand.
func (j Job) IsMirrored() bool {
	areNegated := j.Series != nil && j.Series.Raw != nil && j.Series.Raw.NegatedAngles
	return j.Settings.FlipAngles != areNegated
}

// Placement returns the placement of the job's result.
func (j Job) Placement() (Placement, error) {
	if t := j.Tomograms; t != nil {
		size := [3]int{t.Even.NX, t.Even.NY, t.Even.NZ}
		return Placement{Size: size, WholeSize: size}, nil
	}
	l, err := j.seriesLayout()
	series := j.Series
	centre := l.Box.Centre
	p := Placement{
		Size: l.Box.Size, WholeSize: [3]int{series.Views.NX, series.Views.NY, l.Thickness}, Bin: max(series.Inputs.Bin, 1),
		Centre: r3.Vec{X: centre[0], Y: centre[1], Z: centre[2]}, XAxisTilt: series.XAxisTilt * radiansADegree, Mirrored: j.IsMirrored(),
	}
	if series.Raw != nil {
		p.TiltOffset = series.Raw.TiltOffset * radiansADegree
	}
	return p, err
}

// WholeCentre returns the voxel at the centre of the views. With no region and no shift, that is the tomogram's own centre.
func (p Placement) WholeCentre() r3.Vec {
	return r3.Sub(r3.Vec{X: float64(p.Size[0]-1) / 2, Y: float64(p.Size[1]-1) / 2, Z: float64(p.Size[2]-1) / 2}, p.Centre)
}

// ToSpecimen returns the specimen's coordinates of a position, which is given in voxels from the centre of the first voxel.
func (p Placement) ToSpecimen(voxel r3.Vec) r3.Vec {
	level := p.mirror(r3.Sub(voxel, p.WholeCentre()))
	return r3.Scale(float64(max(p.Bin, 1)), r3.Rotate(r3.Rotate(level, p.XAxisTilt, r3.Vec{X: 1}), p.TiltOffset, r3.Vec{Y: 1}))
}

// ToVoxel undoes [Placement.ToSpecimen].
func (p Placement) ToVoxel(position r3.Vec) r3.Vec {
	return r3.Add(p.mirror(p.levelled(position)), p.WholeCentre())
}

// levelled converts the specimen's coordinates to voxels from the views' centre, along the tomogram's axes before any flip.
func (p Placement) levelled(position r3.Vec) r3.Vec {
	return r3.Scale(1/float64(max(p.Bin, 1)), r3.Rotate(r3.Rotate(position, -p.TiltOffset, r3.Vec{Y: 1}), -p.XAxisTilt, r3.Vec{X: 1}))
}

func (p Placement) mirror(v r3.Vec) r3.Vec {
	if p.Mirrored {
		v.Z = -v.Z
	}
	return v
}

// Level returns the options that would make a plane the tomogram's middle in z. The plane is given by a voxel on it and its normal.
func (p Placement) Level(voxel, normal r3.Vec) (tiltOffset, xAxisTilt, zShift float64) {
	centre := p.ToSpecimen(voxel)
	up := r3.Unit(r3.Sub(p.ToSpecimen(r3.Add(voxel, normal)), centre))
	up = r3.Scale(math.Copysign(1, up.Z), up)
	return math.Atan2(up.X, up.Z) / radiansADegree, math.Asin(-up.Y) / radiansADegree, r3.Dot(up, centre) / float64(max(p.Bin, 1))
}
