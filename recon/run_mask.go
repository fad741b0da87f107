package recon

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

func (t *task) checkMask() error {
	mask, width, height := t.job.Mask, t.input().NX, t.input().NY
	if t.job.Series != nil {
		width, height = t.job.Series.FieldSize()
	}
	if mask != nil && (mask.NX != width || mask.NY != height || mask.NZ != t.thickness || len(mask.Data) != mask.NX*mask.NY*mask.NZ) {
		return fmt.Errorf("the mask is %d x %d x %d and the tomogram %d x %d x %d; give a mask of the tomogram's size and binning",
			mask.NX, mask.NY, mask.NZ, width, height, t.thickness)
	}
	return nil
}

// workingMask returns the job's mask as it lies in the working volume, or nil if there is none.
func (t *task) workingMask() (*mrcio.Volume, error) {
	if t.job.Mask == nil {
		return nil, nil
	}
	mask := t.inRegion(t.job.Mask)
	if t.slant.Degrees != 0 {
		working := mrcio.NewVolume(mask.NX, t.height, t.geometry.NZ)
		sin, cos := math.Sincos(t.slant.Degrees * math.Pi / 180)
		for line := range working.NZ * working.NY {
			y, z := float64(line%working.NY)-t.slant.CentreY, float64(line/working.NY)-float64(working.NZ-1)/2
			fromY := int(math.Round(y*cos + z*sin + float64(mask.NY-1)/2))
			fromZ := int(math.Round(z*cos - y*sin + float64(mask.NZ-1)/2))
			if fromY >= 0 && fromY < mask.NY && fromZ >= 0 && fromZ < mask.NZ {
				copy(working.Data[line*mask.NX:][:mask.NX], mask.Section(fromZ)[fromY*mask.NX:])
			}
		}
		mask = working
	}
	if !slices.ContainsFunc(mask.Data, func(value float32) bool { return value != 0 }) {
		return nil, t.named(errors.New("the mask selects nothing in the region; give another mask or region"))
	}
	return mask, nil
}
