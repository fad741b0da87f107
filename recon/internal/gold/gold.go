// Package gold finds fiducial beads, so that they can be taken out of the views and
// put back into the result. Left in, their streaks outweigh the specimen round them.
package gold

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

const (
	// contrast is how many times the WBP's 99th percentile a bead exceeds. Noise and protein stay under half of it.
	contrast = 4
	// leastPeaks is how many such voxels lie together in a bead. Fewer are only the tip of something else.
	leastPeaks = 3
	// maxShare of a volume can be beads. More is the specimen itself.
	maxShare = 0.02
)

// voxel is a part of a bead, in a line of y.
type voxel struct {
	x, z  int
	value float64
	// damping keeps the value near its neighbours', the more as the voxel stands out less from the specimen around it.
	damping float64
}

// Beads is a sparse volume. Nil has none.
type Beads struct {
	geometry projection.Geometry
	lines    [][]voxel // for each y
}

// Find returns the beads that centred views show, or nil.
func Find(ctx context.Context, pool *parallel.Pool, views projection.Views, measured wbp.Range) (*Beads, error) {
	g := views.Geometry
	whole := grid.Box{Size: [3]int{g.NZ, views.Stack.NY, g.NX}}
	peaks, level, err := findPeaks(ctx, wbp.New(pool, g, wbp.Hamming, measured), views, whole)
	if err != nil || len(peaks) == 0 {
		return nil, err
	}
	// All beads have one sign. Peaks of the other are their side lobes.
	sign := math.Copysign(1, slices.Max(slices.Collect(maps.Values(peaks)))+slices.Min(slices.Collect(maps.Values(peaks))))
	support := map[[3]int]float64{} // the highest peak beside each voxel
	for at, value := range peaks {
		var around [][3]int
		company := 0
		for i := range 27 {
			near := grid.Box{Min: [3]int{at[0] + i/9 - 1, at[1] + i/3%3 - 1, at[2] + i%3 - 1}, Size: [3]int{1, 1, 1}}
			if near.Within(whole) == near {
				around = append(around, near.Min)
			}
			if sign*peaks[near.Min] > contrast*level {
				company++
			}
		}
		if sign*value <= contrast*level || company < leastPeaks {
			continue
		}
		for _, near := range around {
			support[near] = max(support[near], sign*value)
		}
	}
	if len(support) == 0 || float64(len(support)) > maxShare*float64(whole.Voxels()) {
		return nil, nil
	}
	b := &Beads{g, make([][]voxel, whole.Size[1])}
	for _, at := range slices.SortedFunc(maps.Keys(support), func(a, b [3]int) int { return slices.Compare(a[:], b[:]) }) {
		b.lines[at[1]] = append(b.lines[at[1]], voxel{x: at[2], z: at[0], damping: max(leastDamping, math.Pow(2*level/support[at], 2))})
	}
	pool.For(len(b.lines), func(_, y int) {
		if len(b.lines[y]) > 0 && ctx.Err() == nil {
			b.solveLine(y, views.Stack, (measured.High-measured.Low)*math.Pi/180/float64(len(g.Angles)))
		}
	})
	return b, ctx.Err()
}

// findPeaks returns the voxels, by z, y and x, that stand out in their own band, and the highest band's 99th percentile.
func findPeaks(ctx context.Context, plan *wbp.Plan, views projection.Views, whole grid.Box) (peaks map[[3]int]float64, highest float64, err error) {
	peaks = map[[3]int]float64{}
	bands := band.Count(whole.Size[1])
	for index := range bands {
		box := whole
		box.Min[1] = index * whole.Size[1] / bands
		box.Size[1] = (index+1)*whole.Size[1]/bands - box.Min[1]
		image, err := plan.Reconstruct(ctx, views.Of(box).Stack, nil)
		if err != nil {
			return nil, 0, err
		}
		var sizes []float64
		for i := 0; i < len(image.Data); i += len(image.Data)/100_000*2 + 1 {
			sizes = append(sizes, math.Abs(float64(image.Data[i])))
		}
		slices.Sort(sizes)
		highest = max(highest, sizes[len(sizes)*99/100])
		limit := float32(contrast * highest)
		for i, value := range image.Data {
			if max(value, -value) > limit {
				peaks[[3]int{i / image.NX / image.NY, box.Min[1] + i/image.NX%image.NY, i % image.NX}] = float64(value)
			}
		}
	}
	return peaks, highest, nil
}

// Voxels is how many voxels the beads cover.
func (b *Beads) Voxels() (count int) {
	for y := 0; b != nil && y < len(b.lines); y++ {
		count += len(b.lines[y])
	}
	return count
}

// Erased returns the views that the beads were found in, without them: the stack itself, if there are none.
func (b *Beads) Erased(stack *mrcio.Volume) *mrcio.Volume {
	if b == nil {
		return stack
	}
	stack = grid.Copy(stack)
	for y := range b.lines {
		for view := range stack.NZ {
			for _, t := range b.taps(y, view) {
				stack.Section(view)[y*stack.NX+t.pixel] -= float32(t.weight * b.lines[y][t.voxel].value)
			}
		}
	}
	return stack
}

// Restore adds the beads to a volume that holds the given box.
func (b *Beads) Restore(volume *mrcio.Volume, box grid.Box) {
	for y := 0; b != nil && y < volume.NY; y++ {
		for _, v := range b.lines[box.Min[1]+y] {
			if x, z := v.x-box.Min[2], v.z-box.Min[0]; x >= 0 && x < volume.NX && z >= 0 && z < volume.NZ {
				volume.Section(z)[y*volume.NX+x] += float32(v.value)
			}
		}
	}
}
