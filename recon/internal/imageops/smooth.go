package imageops

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Smooth blurs a volume in place. Each pass averages every voxel with its two neighbours along each axis.
// The result is close to a Gaussian blur with a variance of 2/3 per pass, and mirrored edges.
func Smooth(pool *parallel.Pool, v *mrcio.Volume, passes int) {
	area := v.NX * v.NY
	pool.For(v.NZ, func(_, z int) {
		section := v.Section(z)
		previous := make([]float32, v.NX)
		for range passes {
			for y := range v.NY {
				line := section[y*v.NX:][:v.NX]
				before := line[0]
				for x, value := range line {
					line[x], before = (before+value+line[min(x+1, v.NX-1)])/3, value
				}
			}
			smoothLines(section, previous, v.NY, v.NX)
		}
	})
	pool.For(v.NY, func(_, y int) {
		previous := make([]float32, v.NX)
		for range passes {
			smoothLines(v.Data[y*v.NX:], previous, v.NZ, area)
		}
	})
}

// smoothLines averages each of count lines with its neighbours.
// The lines lie a step apart, and have the length of the scratch line previous.
func smoothLines(values, previous []float32, count, step int) {
	copy(previous, values)
	for i := range count {
		line, next := values[i*step:][:len(previous)], values[min(i+1, count-1)*step:][:len(previous)]
		for x, value := range line {
			line[x], previous[x] = (previous[x]+value+next[x])/3, value
		}
	}
}
