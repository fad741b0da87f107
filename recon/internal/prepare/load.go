package prepare

import "github.com/unwedge/unwedge/mrcio"

// flip reverses the order of the rows.
func (m image) flip() {
	for y := range m.height / 2 {
		upper, lower := m.row(y), m.row(m.height-1-y)
		for x := range upper {
			upper[x], lower[x] = lower[x], upper[x]
		}
	}
}

// IsInteger tells whether a file stores whole numbers.
func IsInteger(header mrcio.Header) bool { return header.Mode != 2 && header.Mode != 12 }

// Origin is where the first voxel of a tomogram lies, in Å, if its views are binned
// and, for swapped, turned by a right angle. Then Origin + index x voxel size is the
// same place at every binning.
func Origin(header mrcio.Header, pixelSize float64, bin int, swapped bool) [3]float64 {
	width, height := header.NX, header.NY
	if swapped {
		width, height = height, width
	}
	return [3]float64{
		header.Origin[0] + firstCentre(width, bin)*pixelSize,
		header.Origin[1] + firstCentre(height, bin)*pixelSize,
		firstCentre(bin, bin) * pixelSize,
	}
}
