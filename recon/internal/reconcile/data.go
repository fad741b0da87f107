package reconcile

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// dataset is some of the data, as views or as a tomogram, with the operators that lead from a volume to the data and back.
type dataset interface {
	// measurement returns the data as the network observes them.
	measurement() ddw.Measurement
	// residual returns the data less a volume's projection. A nil volume stands for zeros.
	residual(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error)
	// filter filters values of the data's shape in place. Their back-projection then has a gain of at most sharp plus smooth.
	filter(ctx context.Context, values *mrcio.Volume, sharp, smooth Curve) error
	// addBackProjection adds filtered values to a volume.
	addBackProjection(ctx context.Context, volume, values *mrcio.Volume) error
	// transform replaces values by their cosine transform, weighted so that each frequency of the volume counts equally.
	transform(ctx context.Context, values *mrcio.Volume) error
	// shells returns the shell of each coefficient in a section of that transform.
	shells(like *mrcio.Volume, section int) []uint8
}

// datasetOf returns a part of a source's data, for a box.
func datasetOf(pool *parallel.Pool, source *ddw.Source, part ddw.Part, box imageops.Box) dataset {
	if source.HasViews() {
		return viewData{pool, source, source.Views(part, box)}
	}
	return tomogramData{pool, source.Observe(part, box)}
}

// residualAndPrediction returns a volume's residual and its projection, which add up to the data.
func residualAndPrediction(ctx context.Context, data dataset, volume *mrcio.Volume) (residual, prediction *mrcio.Volume, err error) {
	residual, err = data.residual(ctx, volume)
	if err != nil {
		return nil, nil, err
	}
	prediction, err = data.residual(ctx, nil)
	if err == nil {
		imageops.AddScaled(prediction.Data, -1, residual.Data)
	}
	return residual, prediction, err
}

type viewData struct {
	pool   *parallel.Pool
	source *ddw.Source
	tomo.Views
}

func (d viewData) measurement() ddw.Measurement {
	return ddw.ObserveViews(d.pool, d.Views, d.source.Measured)
}

func (d viewData) residual(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	if volume == nil {
		return imageops.Copy(d.Stack), nil
	}
	residual, err := tomo.NewProjector(d.pool, d.Geometry.WithAllRays()).Project(ctx, volume)
	if err == nil {
		d.SubtractInto(d.pool, residual)
	}
	return residual, err
}

// filter gives the sharp part the inverse of the projector's response. The smooth part is a Wiener filter for
// noisy views: it trusts the frequencies along the tilt axis, which many views measure, more than the others.
func (d viewData) filter(ctx context.Context, values *mrcio.Volume, sharp, smooth Curve) error {
	const noiseOverSignal = 8
	response := Response(d.Geometry)
	ViewFilter(values, func(across, radius float64) float64 {
		return sharp.At(radius)/response(across) + smooth.At(radius)/(response(across)+noiseOverSignal*response(radius))
	}).ApplyToViews(d.pool, values, values)
	return ctx.Err()
}

func (d viewData) addBackProjection(ctx context.Context, volume, values *mrcio.Volume) error {
	return tomo.NewOperator(d.pool, d.Geometry.WithAllRays()).AddBackProjection(ctx, volume, values)
}

// transform leaves out the rays through a slab's sides, which the volume can't explain.
func (d viewData) transform(ctx context.Context, values *mrcio.Volume) error {
	d.Geometry.KeepUsed(values)
	if err := fft.CosineOfViews(ctx, d.pool, values, false); err != nil {
		return err
	}
	ramp := make([]float32, values.NX)
	for x := range ramp {
		ramp[x] = float32(math.Sqrt(ScaleRamp(float64(x) / float64(2*values.NX))))
	}
	for i := range values.Data {
		values.Data[i] *= ramp[i%values.NX]
	}
	return nil
}

func (viewData) shells(like *mrcio.Volume, _ int) []uint8 {
	return ScalesOfCosines(like.NX, like.NY, 0)
}

type tomogramData struct {
	pool     *parallel.Pool
	observed ddw.Measurement
}

func (d tomogramData) measurement() ddw.Measurement { return d.observed }

func (d tomogramData) residual(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	filled, err := d.observed.Filled(ctx, volume)
	if err == nil && volume != nil {
		imageops.AddScaled(filled.Data, -1, volume.Data)
	}
	return filled, err
}

// filter ignores the smooth part, since a tomogram doesn't tell how many views measured a frequency.
func (d tomogramData) filter(ctx context.Context, values *mrcio.Volume, sharp, _ Curve) error {
	values.VoxelSize = 1 // Frequencies are then in cycles a voxel.
	return ctf.FilterVolume(ctx, d.pool, values, sharp.At)
}

func (tomogramData) addBackProjection(_ context.Context, volume, values *mrcio.Volume) error {
	imageops.AddScaled(volume.Data, 1, values.Data)
	return nil
}

func (d tomogramData) transform(ctx context.Context, values *mrcio.Volume) error {
	return fft.CosineOfVolume(ctx, d.pool, values, false)
}

func (tomogramData) shells(like *mrcio.Volume, section int) []uint8 {
	return ScalesOfCosines(like.NX, like.NY, float64(section)/float64(2*like.NZ))
}
