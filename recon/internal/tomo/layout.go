package tomo

import (
	"cmp"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

const maxVoxels = 1 << 32 // of a volume: 16 GiB

// Region is a part of the field, in voxels counted from 0. A Width or Height of 0 reaches to the field's end.
type Region struct{ X, Y, Width, Height int }

// LayoutRequest holds a series' geometry, and the volume that is wanted of it.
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
	// Layered says that only a WBP is made, which unlike the other methods can follow a geometry that changes with depth.
	Layered bool
}

// Layout says which part of its input a job uses, and where its volume lies. The job works on a volume that is perpendicular to the
// tilt axis. With an X-axis tilt, that working volume is larger than the result, which is cut from it at a slant.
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

	// mapping is where voxels truly land. It is nil unless the views must be resampled to fit the geometry.
	mapping *Mapping
	drift   float64 // the most pixels by which resampling moves a voxel
	layers  int     // the layers in z for which a WBP resamples the views separately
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
	centreX := r.Field.X + centreOffset(region.X, region.Width, r.Width)
	l.Box = Cuboid{
		Centre: [3]float64{centreX, centreOffset(l.Top, l.Height, r.Height), mirror * r.ZShift},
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

// TomogramLayout lays out a region of a tomogram that has been reconstructed already.
func TomogramLayout(whole imageops.Box, region Region, measured TiltRange) (Layout, error) {
	region, err := region.within(whole.Size[2], whole.Size[1])
	return Layout{
		Geometry: Geometry{NX: region.Width, NZ: whole.Size[0]}, Measured: measured,
		Top: region.Y, Height: region.Height, Region: region, Thickness: whole.Size[0],
	}, err
}

// Only returns the layout of some of the kept views, which are given by their positions in Kept.
func (l Layout) Only(indices []int) Layout {
	all := l.Kept
	l.Kept = nil
	l.Geometry = l.Geometry.Select(indices)
	for _, index := range indices {
		l.Kept = append(l.Kept, all[index])
	}
	l.Measured = MeasuredRange(l.Geometry.Angles)
	return l
}

// Working returns the whole of the working volume.
func (l Layout) Working() imageops.Box {
	return imageops.Box{Size: [3]int{l.Geometry.NZ, l.Height, l.Geometry.NX}}
}

// Result returns the whole of the result.
func (l Layout) Result() imageops.Box {
	return imageops.Box{Size: [3]int{l.Thickness, l.Region.Height, l.Region.Width}}
}

// HasViews reports whether the layout is that of a tilt series, and not of a tomogram.
func (l Layout) HasViews() bool { return len(l.Kept) > 0 }

// tilt enlarges the working volume to enclose the result, which is turned about x by an angle.
func (l *Layout) tilt(degrees float64, ny int) {
	const margin = 2 // for cubic interpolation
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	y, z := l.Box.Centre[1], l.Box.Centre[2]
	halfHeight, halfThickness := float64(l.Region.Height-1)/2, float64(l.Thickness-1)/2

	centre := float64(ny-1)/2 + y*cos - z*sin
	reach := halfHeight*cos + halfThickness*math.Abs(sin)
	l.Top = min(max(0, int(centre-reach)-margin), ny-1)
	l.Height = max(1, min(ny, int(centre+reach)+1+margin)-l.Top)
	l.Geometry.ShiftZ = y*sin + z*cos
	l.Geometry.NZ = l.Thickness + 2*(margin+int(max(0, halfHeight*math.Abs(sin)+halfThickness*(cos-1))))
	l.Slant = Slant{Degrees: degrees, CentreY: centre - float64(l.Top), NY: l.Region.Height, NZ: l.Thickness}
}

// centreOffset returns how far the centre of a part lies from the centre of the whole.
func centreOffset(start, size, whole int) float64 { return float64(2*start+size-whole) / 2 }

func (r Region) within(nx, ny int) (Region, error) {
	if r.X >= nx || r.Y >= ny || r.Width > nx-r.X || r.Height > ny-r.Y {
		return r, fmt.Errorf("a region of %d x %d at (%d, %d) reaches outside the field of %d x %d; "+
			"give it in binned voxels, counted from 0", r.Width, r.Height, r.X, r.Y, nx, ny)
	}
	r.Width, r.Height = cmp.Or(r.Width, nx-r.X), cmp.Or(r.Height, ny-r.Y)
	return r, nil
}

// Frame is a tomogram's place among its prepared views, as tilt.com and the stack's header give it. With the
// zero value, the tomogram covers exactly the views.
type Frame struct {
	Corrections  Corrections
	Field        Field      // zero if it is the whole view
	ToIMODOrigin [2]float64 // Å to add to the views' origin in x and y
}

// Field is the part of an untilted view that a tomogram covers, in pixels from the view's first pixel.
type Field struct {
	X                float64
	Y, Width, Height int
}

// FirstCentre returns where the centre of the first binned pixel lies, among n unbinned pixels. The two grids have the same centre.
func FirstCentre(n, factor int) float64 { return float64(n-1-(n/factor-1)*factor) / 2 }
