package prepare

import (
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// LoadMask loads a volume that marks where to train, as 0s and 1s. Whole numbers
// select wherever they aren't the background, and a soft mask selects from half
// its maximum up.
func LoadMask(path string) (*mrcio.Volume, error) {
	mask, err := mrcio.Read(path)
	if err != nil {
		return nil, err
	}
	selects, err := maskRule(mask)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give a volume of 1s on the specimen and 0s elsewhere", path, err)
	}
	for i, value := range mask.Data {
		mask.Data[i] = 0
		if selects(value) {
			mask.Data[i] = 1
		}
	}
	return mask, nil
}

// maskRule returns the test that tells a selected voxel by its value, or the reason why a volume is no mask.
func maskRule(mask *mrcio.Volume) (selects func(float32) bool, err error) {
	const signedByteZero = -128 // IMOD subtracts 128 from bytes to store them.
	stats := mask.Stats()
	isSoft := slices.ContainsFunc(mask.Data, func(value float32) bool { return value != float32(int32(value)) })
	background := 0.0
	if stats.Min == signedByteZero && !slices.Contains(mask.Data, 0) {
		background = signedByteZero
	}
	switch {
	case stats.NonFinite > 0:
		return nil, fmt.Errorf("the mask holds %d NaN or infinite voxels", stats.NonFinite)
	case stats.Min == background && stats.Max == background:
		return nil, fmt.Errorf("the mask selects nothing, all its voxels being %g", background)
	// Resampling makes a mask ring a little below 0, and a byte of 255 may read as -1.
	case stats.Min < background-(stats.Max-background)/3 && (isSoft || stats.Max > background):
		return nil, fmt.Errorf("its values run from %.4g to %.4g, so it is a tomogram and not a mask", stats.Min, stats.Max)
	case isSoft:
		return func(value float32) bool { return float64(value) >= stats.Max/2 }, nil
	}
	return func(value float32) bool { return float64(value) != background }, nil
}
