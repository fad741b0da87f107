package tomo

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

const (
	// The volume is projected in tiles of XZ, which are small enough for their pixels to stay in the level 2 cache.
	tileWidth, tileDepth = 32, 8
	// maxStoredTaps bounds a projector's table to 48 MB. A larger projector computes its taps as it uses them.
	maxStoredTaps = 4 << 20
)

// Projector is a linear map from volumes to views, and its exact transpose.
type Projector struct {
	pool       *parallel.Pool
	geometry   Geometry
	footprints []footprint
	table      []simd.Tap   // [z][x][view], or nil
	scratch    [][]simd.Tap // for each worker, if there is no table
}

// NewProjector returns Joseph's projector, in which a ray sums one linear interpolation for each line of voxels that it crosses.
func NewProjector(pool *parallel.Pool, g Geometry) *Projector {
	return newProjector(pool, g, func(view int) footprint {
		sin, cos := g.direction(view)
		return newFootprint(g, view, max(math.Abs(sin), math.Abs(cos)), 1)
	})
}

// NewInterpolator returns the projector whose transpose interpolates each view
// linearly and weighs it, as weighted back-projection does. It uses every ray.
func NewInterpolator(pool *parallel.Pool, g Geometry, weights []float64) *Projector {
	g.Rays = Box
	return newProjector(pool, g, func(view int) footprint { return newFootprint(g, view, 1, weights[view]) })
}

func newProjector(pool *parallel.Pool, g Geometry, footprintOf func(view int) footprint) *Projector {
	views := len(g.Angles)
	if g.Width < 2 || g.NX < 1 || g.NZ < 1 || views < 1 || views*g.Width > math.MaxInt32 {
		panic("tomo: the geometry's sizes are out of range")
	}
	p := &Projector{pool: pool, geometry: g}
	for view := range views {
		p.footprints = append(p.footprints, footprintOf(view))
	}
	if g.NX*g.NZ*views > maxStoredTaps {
		for range pool.Workers() {
			p.scratch = append(p.scratch, make([]simd.Tap, tileWidth*views))
		}
		return p
	}
	p.table = make([]simd.Tap, g.NX*g.NZ*views)
	pool.For(g.NZ, func(_, z int) { p.fillTaps(p.table[z*g.NX*views:], 0, z, g.NX, 0, views) })
	return p
}

// Geometry returns the projector's geometry.
func (p *Projector) Geometry() Geometry { return p.geometry }

// NewBands returns a band for a volume and one for its views.
func (p *Projector) NewBands() (volume, views []simd.Row) {
	g := p.geometry
	return imageops.NewBand(g.NZ * g.NX), imageops.NewBand(len(g.Angles) * g.Width)
}

// Project returns the views of a volume.
func (p *Projector) Project(ctx context.Context, volume *mrcio.Volume) (*mrcio.Volume, error) {
	return p.newOperator().Project(ctx, volume)
}

// PathLengths returns the projection of a volume of ones, [view][u].
func (p *Projector) PathLengths() []float64 {
	paths := make([]float64, len(p.footprints)*p.geometry.Width)
	p.eachTap(func(_ int, tap simd.Tap) {
		paths[tap.Index] += float64(tap.First)
		paths[tap.Index+1] += float64(tap.Second)
	})
	return paths
}

// coverage returns the back-projection of views of ones, [z][x].
func (p *Projector) coverage() []float64 {
	coverage := make([]float64, p.geometry.NX*p.geometry.NZ)
	p.eachTap(func(voxel int, tap simd.Tap) { coverage[voxel] += float64(tap.First + tap.Second) })
	return coverage
}

func (p *Projector) eachTap(visit func(voxel int, tap simd.Tap)) {
	count := len(p.footprints)
	for index := range p.tiles() {
		p.walkTile(0, index, 0, count, func(voxel, run int, taps []simd.Tap, _ int) {
			for i := range run {
				for _, tap := range taps[i*count:][:count] {
					visit(voxel+i, tap)
				}
			}
		})
	}
}

// Forward sets a band of views to the projection of a band of a volume.
func (p *Projector) Forward(views, volume []simd.Row) {
	g := &p.geometry
	count := len(p.footprints)
	// A view belongs to one worker, which adds its voxels in a fixed order.
	groups := min(count, p.pool.Workers())
	p.pool.For(groups, func(worker, group int) {
		first, last := group*count/groups, (group+1)*count/groups
		clear(views[first*g.Width : last*g.Width])
		for index := range p.tiles() {
			p.walkTile(worker, index, first, last, func(voxel, run int, taps []simd.Tap, step int) {
				simd.ScatterRows(views, volume[voxel:voxel+run], taps, last-first, step)
			})
		}
	})
}

// Backward is the transpose of Forward.
func (p *Projector) Backward(volume, views []simd.Row) {
	count := len(p.footprints)
	views = views[:count*p.geometry.Width]
	p.pool.For(p.tiles(), func(worker, index int) {
		p.walkTile(worker, index, 0, count, func(voxel, run int, taps []simd.Tap, _ int) {
			simd.GatherRows(volume[voxel:], 1, views, taps[:run*count], count)
		})
	})
}

func (p *Projector) tiles() int {
	return (p.geometry.NX + tileWidth - 1) / tileWidth * ((p.geometry.NZ + tileDepth - 1) / tileDepth)
}

// walkTile visits each run of voxels along x in a tile, with its taps for the views from first to before last.
// The taps of neighbouring voxels lie step apart.
func (p *Projector) walkTile(worker, index, first, last int, visit func(voxel, run int, taps []simd.Tap, step int)) {
	g := &p.geometry
	count := len(p.footprints)
	down := (g.NZ + tileDepth - 1) / tileDepth // Tiles are counted along z first, where neighbours share most of their pixels.
	x, top := index/down*tileWidth, index%down*tileDepth
	run := min(tileWidth, g.NX-x)
	for z := top; z < min(top+tileDepth, g.NZ); z++ {
		voxel := z*g.NX + x
		if p.table != nil {
			visit(voxel, run, p.table[voxel*count+first:], count)
			continue
		}
		p.fillTaps(p.scratch[worker], x, z, run, first, last)
		visit(voxel, run, p.scratch[worker], last-first)
	}
}
