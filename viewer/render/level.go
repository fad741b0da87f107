package render

// quantile returns the value that a share of a sorted sample lies below.
func quantile(sorted []float32, share float64) float64 {
	return float64(sorted[int(share*float64(len(sorted)-1))])
}

// denseStyle returns the surface on the side of the longer tail, since noise is symmetric and the specimen is denser than its ice.
func denseStyle(sorted []float32) Style {
	const tail = 0.005
	if median := quantile(sorted, 0.5); quantile(sorted, 1-tail)-median < median-quantile(sorted, tail) {
		return DarkSurface
	}
	return BrightSurface
}

// denseLevel returns the level that parts the high values of a sorted sample from its background. It lies halfway from the median to
// the cores of the dense things, unless that is within the noise, which reaches as far above the median as below it.
func denseLevel(sorted []float32) float64 {
	const (
		coreShare       = 0.125   // the share of the dense voxels that lie above a typical core
		threeDeviations = 0.00135 // the share of Gaussian noise that lies beyond them, on one side
		leastEnclosed   = 0.005   // Where all is noise, this share is still shown.
	)
	median := quantile(sorted, 0.5)
	halfway := (median + quantile(sorted, 1-coreShare*denseShare(sorted))) / 2
	noise := 2*median - quantile(sorted, threeDeviations)
	return max(halfway, min(noise, quantile(sorted, 1-leastEnclosed)))
}

// denseShare returns the share of a sorted sample that lies above Otsu's threshold, which leaves the most variance between two classes.
func denseShare(sorted []float32) (share float64) {
	total := float64(len(sorted))
	var mean, below, most float64
	for _, value := range sorted {
		mean += float64(value) / total
	}
	for i, value := range sorted[:len(sorted)-1] {
		below += float64(value) - mean
		above := total - float64(i+1)
		if between := below * below / (above * (total - above)); between > most {
			most, share = between, above/total
		}
	}
	return share
}
