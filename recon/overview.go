package recon

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// overviewSide is the most pixels that a view keeps along a side. Binning so far leaves little noise, takes little time,
// and keeps only detail that is coarse enough for alternate tilts to agree on.
const overviewSide = 160

// Overview shows where the specimen lies in and far beyond a job's result, on a coarse grid with the same axes.
//
// Density would not show that: it averages out along any long line, and its sum along x lies in the missing wedge.
// So each voxel holds the product of two back-projections of the views' detail, each from alternate tilts.
// That is positive where both see structure. Noise and streaks differ between them, and average to 0.
type Overview struct {
	Structure *mrcio.Volume
	Bin       int    // the result's voxels along a side of one of its own
	First     r3.Vec // the centre of its first voxel, in the result's voxels
}

// NewOverview makes the overview of a series. It is as thick as the views are wide, and at least twice as thick as the result.
func NewOverview(ctx context.Context, job Job, progress ShareDone) (*Overview, error) {
	series := job.Series
	if series == nil {
		return nil, errors.New("an overview needs views; open the tilt series")
	}
	job.Settings.Method = MethodWBP
	result, err := job.seriesLayout()
	if err != nil {
		return nil, err
	}
	pool := parallel.New(job.Settings.Threads)
	defer pool.Close()
	longest := max(series.Views.NX, series.Views.NY, result.Region.Width, result.Region.Height, result.Thickness)
	bin := min((longest+overviewSide-1)/overviewSide, series.Views.NX, series.Views.NY)
	views := coarseDetail(pool, series.Views, bin)
	l, err := tomo.SeriesLayout(coarseRequest(job, result, views, bin))
	if err != nil {
		return nil, err
	}

	var halves [2]*mrcio.Volume
	for half, indices := range l.Geometry.Halves() {
		own := l.Only(indices)
		volume, err := own.BackProject(ctx, pool, own.Select(pool, views), tomo.HammingFilter, nil, progress.Step(half, 2))
		if err == nil {
			halves[half], err = own.Finish(ctx, pool, volume, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	for i, odd := range halves[1].Data {
		halves[0].Data[i] *= odd
	}
	var first [3]float64
	for axis, size := range l.Box.Size {
		fromCentre := float64(bin)*(l.Box.Centre[axis]-float64(size-1)/2) - result.Box.Centre[axis]
		first[axis] = float64(result.Box.Size[axis]-1)/2 + fromCentre
	}
	return &Overview{Structure: halves[0], Bin: bin, First: r3.Vec{X: first[0], Y: first[1], Z: first[2]}}, nil
}

// coarseRequest asks for the field of a result, and far more than its thickness, from binned views.
// It leaves out local corrections, which move nothing by as much as a binned pixel.
func coarseRequest(job Job, result tomo.Layout, views *mrcio.Volume, bin int) tomo.LayoutRequest {
	series := job.Series
	scale := 1 / float64(bin)
	width, height := max(result.Region.Width/bin, 1), min(max(result.Region.Height/bin, 1), views.NY)
	top := int(math.Round(scale*result.Box.Centre[1] + float64(views.NY-height)/2))
	return tomo.LayoutRequest{
		Width: views.NX, Height: views.NY, Angles: series.Angles, Kept: result.Kept, Corrections: &tomo.Corrections{},
		Field: tomo.Field{
			X: scale*result.Box.Centre[0] + float64(views.NX-width)/2, Width: width,
			Y: min(max(top, 0), views.NY-height), Height: height,
		},
		Thickness: max(views.NX, 2*result.Thickness/bin), ZShift: scale * series.ZShift, XAxisTilt: series.XAxisTilt,
		Mirrored: job.IsMirrored(), Slab: true, Layered: true,
	}
}

// coarseDetail bins views about their centre, and keeps only their detail.
func coarseDetail(pool *parallel.Pool, stack *mrcio.Volume, bin int) *mrcio.Volume {
	views := mrcio.NewVolume(stack.NX/bin, stack.NY/bin, stack.NZ)
	pool.For(stack.NZ, func(_, view int) {
		coarse := imageops.ViewOf(views, view)
		copy(coarse.Pixels, imageops.ViewOf(stack, view).Binned(bin).Pixels)
		keepDetail(coarse.Volume())
	})
	return views
}

// keepDetail takes the shading out of a view, and gives it a typical contrast of 1. It limits gold to that contrast and
// clears the fringes round it, because its streaks would otherwise hide a faint cell.
func keepDetail(view *mrcio.Volume) {
	const (
		shadingPasses = 12 // a blur of about 3 pixels
		fringePasses  = 2  // each spreads a mask by a pixel
		gold          = 6  // times the typical contrast
	)
	blurred := func(image *mrcio.Volume, passes int) *mrcio.Volume {
		image = imageops.Copy(image)
		imageops.Smooth(nil, image, passes)
		return image
	}
	detail := imageops.Copy(view)
	golden := imageops.BoxOf(view).NewVolume()
	imageops.AddScaled(detail.Data, -1, blurred(view, shadingPasses).Data)
	typical := float32(typicalMagnitude(detail.Data))
	for i, value := range detail.Data {
		if max(value, -value) > gold*typical {
			golden.Data[i] = 1
		}
	}

	// The shading is found again, from the pixels that aren't near gold.
	plain, weights := imageops.BoxOf(view).NewVolume(), imageops.BoxOf(view).NewVolume()
	for i, nearGold := range blurred(golden, fringePasses).Data {
		if nearGold == 0 {
			plain.Data[i] = view.Data[i]
			weights.Data[i] = 1
		}
	}
	shading, shares := blurred(plain, shadingPasses), blurred(weights, shadingPasses)
	for i, value := range view.Data {
		view.Data[i] = golden.Data[i] * max(min(detail.Data[i]/typical, 1), -1)
		if weights.Data[i] > 0 {
			view.Data[i] = max(min((value-shading.Data[i]/shares.Data[i])/typical, gold), -gold)
		}
	}
}

// typicalMagnitude estimates the deviation of values about 0 from their bulk, as if they were Gaussian. It never returns 0.
func typicalMagnitude(values []float32) float64 {
	const withinOneDeviation = 0.68
	magnitudes := make([]float64, len(values))
	for i, value := range values {
		magnitudes[i] = math.Abs(float64(value))
	}
	slices.Sort(magnitudes)
	largest := magnitudes[len(magnitudes)-1] // Views with no noise may be flat nearly everywhere.
	return max(magnitudes[int(withinOneDeviation*float64(len(values)))], largest/100, math.SmallestNonzeroFloat32)
}
