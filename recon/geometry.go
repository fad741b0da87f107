package recon

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

const (
	maxVoxels    = 1 << 32 // of a volume: 16 GiB
	maxXAxisTilt = 45      // degrees
)

// MeasuredRange is the span of directions, in degrees, that views at the given
// angles measure. It reaches half a step past the outermost ones.
func MeasuredRange(angles []float64) (low, high float64) {
	measured := wbp.MeasuredRange(angles)
	return measured.Low, measured.High
}

// layout says which part of a series a job uses, and where its volume lies. The
// work is done on a volume that is square to the tilt axis; with an X-axis tilt
// that is larger than the result, which is cut from it at a slant.
type layout struct {
	kept        []int               // the views in use
	geometry    projection.Geometry // of those views and the working volume
	top, height int                 // the lines of each view that are used

	region    Region // with its size filled in
	thickness int
	slant     projection.Slant

	// mapping is where voxels truly land, if the views must be resampled to have the geometry. Otherwise it is nil.
	mapping *projection.Mapping
	box     projection.Cuboid // the result, as the mapping counts
	drift   float64           // the most pixels by which resampling moves a voxel
	layers  int               // in z, for each of which a WBP resamples the views anew
}

func newLayout(series *Series, settings Settings) (layout, error) {
	l := layout{thickness: cmp.Or(settings.Thickness, series.DefaultThickness())}
	var err error
	if l.kept, err = keptViews(series, settings.Exclude); err != nil {
		return l, err
	}
	views, field := series.Views, series.field()
	if l.region, err = settings.Region.within(field.width, field.height); err != nil {
		return l, err
	}
	switch {
	case math.Abs(series.XAxisTilt) > maxXAxisTilt:
		return l, fmt.Errorf("an X-axis tilt of %g° is out of range; give at most %d° either way", series.XAxisTilt, maxXAxisTilt)
	case math.Abs(series.ZShift) > maxSide:
		return l, fmt.Errorf("a z shift of %g is out of range; give at most %d voxels either way", series.ZShift, maxSide)
	}
	mirror := 1.0
	if settings.FlipAngles {
		mirror = -1
	}
	l.top, l.height = field.y+l.region.Y, l.region.Height
	l.box = projection.Cuboid{
		Centre: [3]float64{field.x + centreOffset(l.region.X, l.region.Width, views.NX), centreOffset(l.top, l.height, views.NY), mirror * series.ZShift},
		Size:   [3]int{l.region.Width, l.height, l.thickness},
	}
	l.geometry = projection.Geometry{
		NX: l.region.Width, NZ: l.thickness, Width: views.NX, Angles: series.Angles, ShiftX: l.box.Centre[0], ShiftZ: l.box.Centre[2],
	}.Select(l.kept)
	for view := range l.geometry.Angles {
		l.geometry.Angles[view] *= mirror
	}
	if series.FromCounts || float64(l.region.Width)-2*math.Abs(l.geometry.ShiftX) < float64(views.NX) {
		l.geometry.Rays = projection.Slab
	}
	xAxisTilt := mirror * series.XAxisTilt
	if !series.corrections.IsZero() || l.top < 0 || l.top+l.height > views.NY {
		xAxisTilt = l.follow(projection.NewMapping(series.Angles, series.XAxisTilt, &series.corrections, settings.FlipAngles), xAxisTilt, views.NY)
	}
	if xAxisTilt != 0 {
		l.tilt(xAxisTilt, views.NY)
	}
	if l.geometry.NX*max(l.height, band.Height)*l.geometry.NZ > maxVoxels {
		return l, fmt.Errorf("a volume of %d x %d x %d is past the limit of %d GiB; bin the views, or give a smaller thickness or a region",
			l.geometry.NX, l.height, l.geometry.NZ, 4*maxVoxels>>30)
	}
	if err := checkAngles(l.geometry.Angles); err != nil {
		return l, err
	}
	return l, l.chooseLayers(settings.Method, views.NY)
}

// tilt makes the working volume enclose the result, turned about x.
func (l *layout) tilt(degrees float64, ny int) {
	const margin = 2 // for cubic interpolation
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	y, z := l.box.Centre[1], l.box.Centre[2]
	halfHeight, halfThickness := float64(l.region.Height-1)/2, float64(l.thickness-1)/2

	centre, reach := float64(ny-1)/2+y*cos-z*sin, halfHeight*cos+halfThickness*math.Abs(sin)
	l.top = min(max(0, int(centre-reach)-margin), ny-1)
	l.height = max(1, min(ny, int(centre+reach)+1+margin)-l.top)
	l.geometry.ShiftZ = y*sin + z*cos
	l.geometry.NZ = l.thickness + 2*(margin+int(max(0, halfHeight*math.Abs(sin)+halfThickness*(cos-1))))
	l.slant = projection.Slant{Degrees: degrees, CentreY: centre - float64(l.top), NY: l.region.Height, NZ: l.thickness}
}

// fingerprint tells apart the placements that the region, thickness and angles don't. It is empty for a plain one.
func (l *layout) fingerprint(series *Series) string {
	if series == nil || series.field().x == 0 && series.field().y == 0 && l.drift < 0.5 {
		return ""
	}
	return fmt.Sprintf("%.2f %d %.2f\n", series.field().x, series.field().y, l.drift)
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

func keptViews(series *Series, exclude []int) ([]int, error) {
	count := series.Views.NZ
	for _, view := range exclude {
		if view < 0 || view >= count {
			return nil, fmt.Errorf("view %d can't be excluded: the series has views 1 to %d", view+1, count)
		}
	}
	var kept []int
	for view := range count {
		if !slices.Contains(exclude, view) && !slices.Contains(series.Excluded, view) {
			kept = append(kept, view)
		}
	}
	if len(kept) < 2 {
		return nil, fmt.Errorf("the exclusions leave %d of %d views, and a tomogram needs at least 2; exclude fewer", len(kept), count)
	}
	return kept, nil
}
