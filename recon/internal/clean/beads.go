package clean

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const (
	// A bead's voxels exceed the WBP's 99th percentile by the factor contrast. Noise and protein stay under half of that.
	contrast = 4
	// leastPeaks is how many such voxels must lie together to make a bead. Fewer are only the tip of something else.
	leastPeaks = 3
	// maxShare is the greatest share of a volume that can be beads. Anything larger is the specimen itself.
	maxShare = 0.02
)

// voxel is one voxel of a bead, within a line of y.
type voxel struct {
	x, z  int
	value float64
	// damping keeps the value near those of its neighbours. It is stronger where the bead stands out less from the specimen.
	damping float64
}

// Beads is a sparse volume of gold beads. They are taken out of the views and put back into the result, since
// their streaks would outweigh the specimen round them. A nil Beads has no beads.
type Beads struct {
	geometry         tomo.Geometry
	marginX, marginZ int       // by which the geometry exceeds the box on each side
	lines            [][]voxel // for each y
}

// FindBeads returns the beads that centred views show, or nil. Beads beside, above and below a slab's box streak
// it too. So it also looks there, if the box has beads or if beads are expected.
func FindBeads(ctx context.Context, pool *parallel.Pool, views tomo.Views, measured tomo.TiltRange, expected bool) (*Beads, error) {
	box := views.Geometry
	height := views.Stack.NY
	peaks, level, err := findPeaks(ctx, pool, views, measured, 0)
	if err != nil || level == 0 {
		return nil, err
	}
	support := supportOf(peaks, level, views)
	if box.Rays == tomo.Slab && (expected || len(support) > 0) {
		views.Geometry = surroundings(box)
		peaks, _, err = findPeaks(ctx, pool, views, measured, level)
		if err != nil {
			return nil, err
		}
		support = supportOf(peaks, level, views)
	}
	g := views.Geometry
	if len(support) == 0 || float64(len(support)) > maxShare*float64(g.NX*height*g.NZ) {
		return nil, nil
	}
	b := &Beads{geometry: g, marginX: (g.NX - box.NX) / 2, marginZ: (g.NZ - box.NZ) / 2, lines: make([][]voxel, height)}
	for _, at := range slices.SortedFunc(maps.Keys(support), func(a, b [3]int) int { return slices.Compare(a[:], b[:]) }) {
		faintness := 2 * level / support[at]
		b.lines[at[1]] = append(b.lines[at[1]], voxel{x: at[2], z: at[0], damping: max(leastDamping, faintness*faintness)})
	}
	pool.For(len(b.lines), func(_, y int) {
		if len(b.lines[y]) > 0 && ctx.Err() == nil {
			b.solveLine(ctx, y, views.Stack, (measured.High-measured.Low)*math.Pi/180/float64(len(g.Angles)))
		}
	})
	return b, ctx.Err()
}

// surroundings returns a box that reaches as far beyond the given one as a bead's streaks are strong.
func surroundings(box tomo.Geometry) tomo.Geometry {
	box.NX, box.NZ = box.NX+2*min(box.NZ/2, box.Width/2), box.NZ+2*(box.NZ/4)
	return box
}

// supportOf returns the voxels of beads, each with the height of the highest peak beside it.
func supportOf(peaks map[[3]int]float64, level float64, views tomo.Views) map[[3]int]float64 {
	if len(peaks) == 0 {
		return nil
	}
	// All beads have the same sign. Peaks of the other sign are their side lobes.
	sign := math.Copysign(1, slices.Max(slices.Collect(maps.Values(peaks)))+slices.Min(slices.Collect(maps.Values(peaks))))
	support := map[[3]int]float64{}
	whole := views.Box()
	for at, value := range peaks {
		var around [][3]int
		nearPeaks := 0
		for i := range 27 {
			near := imageops.Box{Min: [3]int{at[0] + i/9 - 1, at[1] + i/3%3 - 1, at[2] + i%3 - 1}, Size: [3]int{1, 1, 1}}
			if near.Within(whole) == near {
				around = append(around, near.Min)
			}
			if sign*peaks[near.Min] > contrast*level {
				nearPeaks++
			}
		}
		if sign*value <= contrast*level || nearPeaks < leastPeaks {
			continue
		}
		for _, near := range around {
			support[near] = max(support[near], sign*value)
		}
	}
	return support
}

// findPeaks returns the voxels of a WBP that stand out from a level, indexed by z, y and x, and also returns that level. If the level is 0,
// it takes the highest 99th percentile of any band. Otherwise it also amplifies the voxels that only some views see.
func findPeaks(ctx context.Context, pool *parallel.Pool, views tomo.Views, measured tomo.TiltRange,
	level float64) (peaks map[[3]int]float64, highest float64, err error) {
	wbp := tomo.NewWBP(pool, views.Geometry, tomo.HammingFilter, measured)
	whole := views.Box()
	peaks = map[[3]int]float64{}
	highest = level
	gains := slices.Repeat([]float32{1}, whole.Size[0]*whole.Size[2])
	if level > 0 {
		gains = unseenGains(views.Geometry)
	}
	bands := imageops.BandCount(whole.Size[1])
	for index := range bands {
		box := whole
		box.Min[1] = index * whole.Size[1] / bands
		box.Size[1] = (index+1)*whole.Size[1]/bands - box.Min[1]
		image, err := wbp.Reconstruct(ctx, views.Of(box).Stack, nil)
		if err != nil {
			return nil, 0, err
		}
		if level == 0 {
			highest = max(highest, highPercentile(image.Data))
		}
		limit := float32(contrast * highest)
		for line := range image.NZ * image.NY {
			z := line / image.NY
			for x, value := range image.Data[line*image.NX:][:image.NX] {
				if value := value * gains[z*image.NX+x]; max(value, -value) > limit {
					peaks[[3]int{z, box.Min[1] + line%image.NY, x}] = float64(value)
				}
			}
		}
	}
	return peaks, highest, nil
}

// highPercentile returns the 99th percentile of the magnitudes, from a sample of the values.
func highPercentile(values []float32) float64 {
	var sizes []float32
	for i := 0; i < len(values); i += len(values)/100_000*2 + 1 {
		sizes = append(sizes, max(values[i], -values[i]))
	}
	slices.Sort(sizes)
	return float64(sizes[len(sizes)*99/100])
}

// unseenGains returns, for each z and x, the number of views over the number that see the voxel. It is bounded,
// since fewer views leave more noise.
func unseenGains(g tomo.Geometry) []float32 {
	const most = 2.5
	gains := make([]float32, g.NZ*g.NX)
	for view := range g.Angles {
		start, stepX, stepZ := g.Line(view)
		for i := range gains {
			if u := start + float64(i%g.NX)*stepX + float64(i/g.NX)*stepZ; u >= 0 && u <= float64(g.Width-1) {
				gains[i]++
			}
		}
	}
	for i, seen := range gains {
		gains[i] = min(float32(len(g.Angles))/seen, most)
	}
	return gains
}

// Voxels returns how many voxels the beads cover.
func (b *Beads) Voxels() (count int) {
	for y := 0; b != nil && y < len(b.lines); y++ {
		count += len(b.lines[y])
	}
	return count
}

// Erased returns the views with the beads' projection subtracted. It returns the stack itself if there are no beads.
func (b *Beads) Erased(stack *mrcio.Volume) *mrcio.Volume {
	if b == nil {
		return stack
	}
	stack = imageops.Copy(stack)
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
func (b *Beads) Restore(volume *mrcio.Volume, box imageops.Box) {
	for y := 0; b != nil && y < volume.NY; y++ {
		for _, v := range b.lines[box.Min[1]+y] {
			if x, z := v.x-b.marginX-box.Min[2], v.z-b.marginZ-box.Min[0]; x >= 0 && x < volume.NX && z >= 0 && z < volume.NZ {
				volume.Section(z)[y*volume.NX+x] += float32(v.value)
			}
		}
	}
}
