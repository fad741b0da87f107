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

// This file finds fiducial beads, so that they can be taken out of the views and
// put back into the result. Left in, their streaks outweigh the specimen round them.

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
	geometry         tomo.Geometry
	marginX, marginZ int       // by which it exceeds the box on each side
	lines            [][]voxel // for each y
}

// FindBeads returns the beads that centred views show, or nil. Beads beside, above and below a slab's box streak it
// too, so it looks there if the box has some, or if they are expected.
func FindBeads(ctx context.Context, pool *parallel.Pool, views tomo.Views, measured tomo.TiltRange, expected bool) (*Beads, error) {
	box, height := views.Geometry, views.Stack.NY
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

// surroundings reach as far round a box as a bead's streaks are strong.
func surroundings(box tomo.Geometry) tomo.Geometry {
	box.NX, box.NZ = box.NX+2*min(box.NZ/2, box.Width/2), box.NZ+2*(box.NZ/4)
	return box
}

func volumeOf(views tomo.Views) imageops.Box {
	return imageops.Box{Size: [3]int{views.Geometry.NZ, views.Stack.NY, views.Geometry.NX}}
}

// supportOf gives the voxels of beads, each with the highest peak beside it.
func supportOf(peaks map[[3]int]float64, level float64, views tomo.Views) map[[3]int]float64 {
	if len(peaks) == 0 {
		return nil
	}
	// All beads have one sign. Peaks of the other are their side lobes.
	sign := math.Copysign(1, slices.Max(slices.Collect(maps.Values(peaks)))+slices.Min(slices.Collect(maps.Values(peaks))))
	support, whole := map[[3]int]float64{}, volumeOf(views)
	for at, value := range peaks {
		var around [][3]int
		company := 0
		for i := range 27 {
			near := imageops.Box{Min: [3]int{at[0] + i/9 - 1, at[1] + i/3%3 - 1, at[2] + i%3 - 1}, Size: [3]int{1, 1, 1}}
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
	return support
}

// findPeaks returns the voxels, by z, y and x, that stand out from a level, and that level. For 0 it takes the highest
// band's 99th percentile. With a level given, it makes up for the views that don't see a voxel.
func findPeaks(ctx context.Context, pool *parallel.Pool, views tomo.Views, measured tomo.TiltRange, level float64) (peaks map[[3]int]float64, highest float64, err error) {
	plan, whole := tomo.NewWBP(pool, views.Geometry, tomo.HammingFilter, measured), volumeOf(views)
	peaks, highest = map[[3]int]float64{}, level
	gains := slices.Repeat([]float32{1}, whole.Size[0]*whole.Size[2])
	if level > 0 {
		gains = unseenGains(views.Geometry)
	}
	bands := imageops.BandCount(whole.Size[1])
	for index := range bands {
		box := whole
		box.Min[1] = index * whole.Size[1] / bands
		box.Size[1] = (index+1)*whole.Size[1]/bands - box.Min[1]
		image, err := plan.Reconstruct(ctx, views.Of(box).Stack, nil)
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

// highPercentile is the 99th of the magnitudes.
func highPercentile(values []float32) float64 {
	var sizes []float64
	for i := 0; i < len(values); i += len(values)/100_000*2 + 1 {
		sizes = append(sizes, math.Abs(float64(values[i])))
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*99/100]
}

// unseenGains gives, for each z and x, all views over those that see it. That is bounded, since fewer views leave more noise.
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
