package tomo

import (
	"cmp"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// This file says which part of its input a job uses, and where its volume lies. The work is done
// on a volume that is square to the tilt axis. With an X-axis tilt that is larger than the result, which
// is cut from it at a slant.

const maxVoxels = 1 << 32 // of a volume: 16 GiB

// Region is a part of the field, in voxels counted from 0. A Width or Height of 0 reaches to the field's end.
type Region struct{ X, Y, Width, Height int }

// LayoutRequest is a series' geometry, and what is wanted of it.
type LayoutRequest struct {
	Width, Height int       // of a view
	Angles        []float64 // of all views, in degrees
	Kept          []int     // the views to use
	Corrections   *Corrections

	Field     Field
	Region    Region
	Thickness int
	ZShift    float64 // voxels
	XAxisTilt float64 // degrees

	Mirrored bool // in z
	Slab     bool // the specimen is known to be wider than the field
	// Layered says that only a WBP is made, which can follow a geometry that changes with depth.
	Layered bool
}

// Layout is a working volume, and the result that is cut from it.
type Layout struct {
	Kept        []int    // the views in use
	Geometry    Geometry // of those views and the working volume
	Measured    TiltRange
	Top, Height int // the lines of each view that are used

	Region    Region // with its size filled in
	Thickness int
	Slant     Slant
	Box       Cuboid // the result, about the views' centre
	// VoxelSize and Origin, in Å, are for the result's header.
	VoxelSize float64
	Origin    [3]float64

	// mapping is where voxels truly land, if the views must be resampled to have the geometry. Otherwise it is nil.
	mapping *Mapping
	drift   float64 // the most pixels by which resampling moves a voxel
	layers  int     // in z, for each of which a WBP resamples the views anew
}

// SeriesLayout lays out the volume of a tilt series.
func SeriesLayout(r LayoutRequest) (Layout, error) {
	region, err := r.Region.within(r.Field.Width, r.Field.Height)
	if err != nil {
		return Layout{}, err
	}
	if math.Abs(r.XAxisTilt) > MaxXAxisTilt {
		return Layout{}, fmt.Errorf("an X-axis tilt of %g° is out of range; give at most %d° either way", r.XAxisTilt, MaxXAxisTilt)
	}
	mirror := 1.0
	if r.Mirrored {
		mirror = -1
	}
	l := Layout{Kept: r.Kept, Top: r.Field.Y + region.Y, Height: region.Height, Region: region, Thickness: r.Thickness}
	l.Box = Cuboid{
		Centre: [3]float64{r.Field.X + centreOffset(region.X, region.Width, r.Width), centreOffset(l.Top, l.Height, r.Height), mirror * r.ZShift},
		Size:   [3]int{region.Width, l.Height, l.Thickness},
	}
	l.Geometry = Geometry{
		NX: region.Width, NZ: l.Thickness, Width: r.Width, Angles: r.Angles, ShiftX: l.Box.Centre[0], ShiftZ: l.Box.Centre[2],
	}.Select(l.Kept)
	for view := range l.Geometry.Angles {
		l.Geometry.Angles[view] *= mirror
	}
	if r.Slab || float64(region.Width)-2*math.Abs(l.Geometry.ShiftX) < float64(r.Width) {
		l.Geometry.Rays = Slab
	}
	xAxisTilt := mirror * r.XAxisTilt
	if !r.Corrections.IsZero() || l.Top < 0 || l.Top+l.Height > r.Height {
		xAxisTilt = l.follow(NewMapping(r.Angles, r.XAxisTilt, r.Corrections, r.Mirrored), xAxisTilt, r.Height)
	}
	if xAxisTilt != 0 {
		l.tilt(xAxisTilt, r.Height)
	}
	if l.Geometry.NX*max(l.Height, imageops.BandHeight)*l.Geometry.NZ > maxVoxels {
		return l, fmt.Errorf("a volume of %d x %d x %d is past the limit of %d GiB; bin the views, or give a smaller thickness or a region",
			l.Geometry.NX, l.Height, l.Geometry.NZ, 4*maxVoxels>>30)
	}
	l.Measured = MeasuredRange(l.Geometry.Angles)
	return l, l.chooseLayers(r.Layered, r.Height)
}

// TomogramLayout lays out a region of a volume that is reconstructed already.
func TomogramLayout(whole imageops.Box, region Region, measured TiltRange) (Layout, error) {
	region, err := region.within(whole.Size[2], whole.Size[1])
	return Layout{
		Geometry: Geometry{NX: region.Width, NZ: whole.Size[0]}, Measured: measured,
		Top: region.Y, Height: region.Height, Region: region, Thickness: whole.Size[0],
	}, err
}

// Only is the layout of some of the kept views.
func (l Layout) Only(indices []int) Layout {
	all := l.Kept
	l.Kept, l.Geometry = nil, l.Geometry.Select(indices)
	for _, index := range indices {
		l.Kept = append(l.Kept, all[index])
	}
	l.Measured = MeasuredRange(l.Geometry.Angles)
	return l
}

// Working is the whole of the working volume.
func (l Layout) Working() imageops.Box {
	return imageops.Box{Size: [3]int{l.Geometry.NZ, l.Height, l.Geometry.NX}}
}

// Result is the whole of the result.
func (l Layout) Result() imageops.Box {
	return imageops.Box{Size: [3]int{l.Thickness, l.Region.Height, l.Region.Width}}
}

// HasViews tells the layout of a series from that of a tomogram.
func (l Layout) HasViews() bool { return len(l.Kept) > 0 }

// tilt makes the working volume enclose the result, turned about x.
func (l *Layout) tilt(degrees float64, ny int) {
	const margin = 2 // for cubic interpolation
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	y, z := l.Box.Centre[1], l.Box.Centre[2]
	halfHeight, halfThickness := float64(l.Region.Height-1)/2, float64(l.Thickness-1)/2

	centre, reach := float64(ny-1)/2+y*cos-z*sin, halfHeight*cos+halfThickness*math.Abs(sin)
	l.Top = min(max(0, int(centre-reach)-margin), ny-1)
	l.Height = max(1, min(ny, int(centre+reach)+1+margin)-l.Top)
	l.Geometry.ShiftZ = y*sin + z*cos
	l.Geometry.NZ = l.Thickness + 2*(margin+int(max(0, halfHeight*math.Abs(sin)+halfThickness*(cos-1))))
	l.Slant = Slant{Degrees: degrees, CentreY: centre - float64(l.Top), NY: l.Region.Height, NZ: l.Thickness}
}

// centreOffset is how far the centre of a part lies from that of the whole.
func centreOffset(start, size, whole int) float64 { return float64(2*start+size-whole) / 2 }

func (r Region) within(nx, ny int) (Region, error) {
	if r.X >= nx || r.Y >= ny || r.Width > nx-r.X || r.Height > ny-r.Y {
		return r, fmt.Errorf("a region of %d x %d at (%d, %d) reaches outside the field of %d x %d; give it in binned voxels, counted from 0",
			r.Width, r.Height, r.X, r.Y, nx, ny)
	}
	r.Width, r.Height = cmp.Or(r.Width, nx-r.X), cmp.Or(r.Height, ny-r.Y)
	return r, nil
}
