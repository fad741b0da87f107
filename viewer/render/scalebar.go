package render

import (
	"math"
	"strconv"
)

// ScaleBar picks the longest round length within a limit in voxels. The voxel
// size is in Å, or 0 if unknown.
func ScaleBar(limit, voxelSize float64) (voxels float64, label string) {
	perVoxel, _ := lengthUnit(voxelSize)
	decade := math.Pow(10, math.Floor(math.Log10(limit*perVoxel)))
	for _, digit := range []float64{1, 2, 5} {
		if length := digit * decade / perVoxel; digit == 1 || length <= limit {
			voxels = length
		}
	}
	return voxels, Length(voxels, voxelSize)
}

// Length words a distance in nm, or in pixels if the voxel size is unknown.
func Length(voxels, voxelSize float64) string {
	perVoxel, unit := lengthUnit(voxelSize)
	length := voxels * perVoxel
	if length >= 100 {
		return strconv.FormatFloat(length, 'f', 0, 64) + unit
	}
	return strconv.FormatFloat(length, 'g', 3, 64) + unit
}

func lengthUnit(voxelSize float64) (perVoxel float64, unit string) {
	if voxelSize > 0 {
		return voxelSize / 10, " nm"
	}
	return 1, " px"
}
