package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

func (t *task) layOutTomograms() (err error) {
	input, s := t.job.Tomograms, t.job.Settings
	switch {
	case t.job.Series != nil:
		return errors.New("the job has both a series and tomograms; give one of them")
	case s.Method != "" && s.Method != MethodDeepDeWedge:
		return fmt.Errorf("the method %s needs views, and this is a tomogram; choose ddw, or open the tilt series", s.Method)
	case s.HoldOut || s.FlipAngles || len(s.Exclude) > 0:
		return errors.New("a tomogram has no views to hold out, exclude or flip; leave out that setting, or open the tilt series")
	case !(input.WedgeLow < input.WedgeHigh && input.WedgeLow >= -180 && input.WedgeHigh <= 180):
		return fmt.Errorf("%w: the measured range is %g° to %g°; give a wedge or angles", ErrNoWedge, input.WedgeLow, input.WedgeHigh)
	}
	for _, half := range t.tomogramHalves() {
		switch {
		case half == nil || min(half.NX, half.NY, half.NZ) < 1 || len(half.Data) != half.NX*half.NY*half.NZ:
			return errors.New("a tomogram is empty, or its data don't match its size; open it with OpenTomograms")
		case grid.BoxOf(half) != grid.BoxOf(input.Even):
			return errors.New("the halves differ in size; give two tomograms of the same region and binning")
		case slices.ContainsFunc(half.Data, func(value float32) bool { return value-value != 0 }):
			return errors.New("a tomogram holds NaN or infinity; open it with OpenTomograms, which repairs that")
		}
	}
	if s.Thickness != 0 && s.Thickness != input.Even.NZ {
		return fmt.Errorf("the tomogram is %d voxels thick, and that can't change; leave out the thickness", input.Even.NZ)
	}
	t.region, err = s.Region.within(input.Even.NX, input.Even.NY)
	t.thickness, t.top, t.height = input.Even.NZ, t.region.Y, t.region.Height
	t.geometry = projection.Geometry{NX: t.region.Width, NZ: t.thickness}
	t.measured = wbp.Range{Low: input.WedgeLow, High: input.WedgeHigh}
	return err
}

// tomogramHalves gives a single tomogram twice.
func (t *task) tomogramHalves() [2]*mrcio.Volume {
	input := t.job.Tomograms
	return [2]*mrcio.Volume{input.Even, cmp.Or(input.Odd, input.Even)}
}

// inRegion returns the region of a volume of the whole field: the volume itself, if that is all of it.
func (t *task) inRegion(volume *mrcio.Volume) *mrcio.Volume {
	box := grid.Box{Min: [3]int{0, t.region.Y, t.region.X}, Size: [3]int{volume.NZ, t.region.Height, t.region.Width}}
	if box == grid.BoxOf(volume) {
		return volume
	}
	return grid.Crop(volume, box)
}

// meanOfTomograms stands in for the WBP.
func (t *task) meanOfTomograms(ctx context.Context) (*Result, error) {
	halves := t.tomogramHalves()
	even, odd := t.inRegion(halves[0]), t.inRegion(halves[1])
	mean := mrcio.NewVolume(even.NX, even.NY, even.NZ)
	for i := range mean.Data {
		mean.Data[i] = even.Data[i]/2 + odd.Data[i]/2
	}
	mean, err := t.finish(ctx, mean)
	return &Result{WBP: mean, WBPLabel: t.label("mean of the input WBPs")}, err
}
