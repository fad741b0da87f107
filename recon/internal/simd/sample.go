package simd

// SampleTaps is how many rows and columns of an image a [Point] weighs.
const SampleTaps = 6

// SampleWeights are the interpolation weights along one axis. The assembly reads a whole vector, so they end in
// zeros, and an image needs as many spare values after its last pixel.
type SampleWeights [8]float32

// Point is a place to interpolate at: its first pixel, and which weights to use along x
// and y. The assembly doesn't check that they exist.
type Point struct{ Index, X, Y int32 }

// Sample sets dst[i] to the weighted sum of an image's pixels under points[i].
func Sample(dst, image []float32, width int, points []Point, weights []SampleWeights) {
	const group = 8
	points = points[:len(dst)]
	done := 0
	if useVector && len(dst) >= group {
		done = len(dst) / group * group
		sampleVector(&dst[0], &image[0], &points[0], &weights[0], done/group, 4*width)
	}
	for i, point := range points[done:] {
		var sum float32
		x := &weights[point.X]
		for row, weight := range weights[point.Y][:SampleTaps] {
			p := (*[SampleTaps]float32)(image[int(point.Index)+row*width:])
			sum += weight * (x[0]*p[0] + x[1]*p[1] + x[2]*p[2] + x[3]*p[3] + x[4]*p[4] + x[5]*p[5])
		}
		dst[done+i] = sum
	}
}
