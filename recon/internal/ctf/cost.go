package ctf

import "github.com/unwedge/unwedge/recon/internal/tomo"

// MeasuringCost is that of reading so many unbinned views, and of fitting their rings.
func MeasuringCost(width, height, views int) tomo.Cost {
	const pixelRate = 35e6
	const copies = 3                                             // a view as it is read, its sum over the halves, and that at unit deviation
	const spectraBytes = 2 * 4 * mostStrips * mostTile * sectors // of a view: the power and its excess
	return tomo.Cost{Seconds: float64(width) * float64(height) * float64(views) / pixelRate, Bytes: copies*4*int64(width)*int64(height) + int64(views)*spectraBytes}
}
