package fft

import (
	"cmp"
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// CosineAlongY replaces each column of each view by its orthonormal discrete cosine transform (DCT-II), or by the inverse.
// It is a plain matrix product, which takes any height and costs far less than the projections that follow.
func CosineAlongY(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, inverse bool) error {
	nx, ny := stack.NX, stack.NY
	matrix := cosineMatrix(ny, inverse)
	perRow := (ny + 1) / 2
	in, out := imageops.NewBand(pool.Workers()*(ny+1)), imageops.NewBand(pool.Workers()*ny)
	strips := (nx + simd.RowLanes - 1) / simd.RowLanes
	for view := 0; view < stack.NZ && ctx.Err() == nil; view += pool.Workers() {
		pool.For(strips*min(pool.Workers(), stack.NZ-view), func(worker, index int) {
			// Here the lanes run along x.
			x := index % strips * simd.RowLanes
			image := stack.Section(view + index/strips)
			in, out := in[worker*(ny+1):][:ny+1], out[worker*ny:][:ny]
			width := min(simd.RowLanes, nx-x)
			for y := range ny {
				copy(in[y][:width], image[y*nx+x:])
			}
			simd.GatherRows(out, 1, in, matrix, perRow)
			for y := range ny {
				copy(image[y*nx+x:], out[y][:width])
			}
		})
	}
	return ctx.Err()
}

// CosineAlongX is [CosineAlongY] for the rows.
func CosineAlongX(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, inverse bool) error {
	nx := volume.NX
	rows := &mrcio.Volume{NX: nx, NY: volume.NY * volume.NZ, NZ: 1, Data: volume.Data}
	matrix := cosineMatrix(nx, inverse)
	in, out := imageops.NewBand(pool.Workers()*(nx+1)), imageops.NewBand(pool.Workers()*nx)
	pool.For(imageops.BandCount(rows.NY), func(worker, index int) {
		if ctx.Err() != nil {
			return
		}
		in, out := in[worker*(nx+1):][:nx+1], out[worker*nx:][:nx]
		imageops.LoadBandSection(in, rows, index*imageops.BandHeight, 0)
		simd.GatherRows(out, 1, in, matrix, (nx+1)/2)
		imageops.StoreBandSection(rows, index*imageops.BandHeight, 0, out)
	})
	return ctx.Err()
}

// CosineOfViews transforms each view along both of its axes. Coefficient i of n has a frequency of i / 2n cycles a pixel.
func CosineOfViews(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, inverse bool) error {
	return cmp.Or(CosineAlongX(ctx, pool, stack, inverse), CosineAlongY(ctx, pool, stack, inverse))
}

// CosineOfVolume transforms a volume along all three axes.
func CosineOfVolume(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, inverse bool) error {
	sections := &mrcio.Volume{NX: volume.NX * volume.NY, NY: volume.NZ, NZ: 1, Data: volume.Data}
	return cmp.Or(CosineOfViews(ctx, pool, volume, inverse), CosineAlongY(ctx, pool, sections, inverse))
}

// cosineMatrix returns the transform's n by n matrix as taps, row by row. Each tap holds two neighbouring entries.
func cosineMatrix(n int, inverse bool) []simd.Tap {
	cosines := make([]float32, 4*n)
	for i := range cosines {
		cosines[i] = float32(math.Sqrt(2/float64(n)) * math.Cos(math.Pi*float64(i)/float64(2*n)))
	}
	entry := func(k, y int) float32 {
		if inverse {
			k, y = y, k
		}
		switch {
		case k == n || y == n:
			return 0
		case k == 0:
			return cosines[0] / math.Sqrt2
		}
		return cosines[k*(2*y+1)%(4*n)]
	}
	taps := make([]simd.Tap, 0, n*((n+1)/2))
	for row := range n {
		for column := 0; column < n; column += 2 {
			taps = append(taps, simd.Tap{Index: int32(column), First: entry(row, column), Second: entry(row, column+1)})
		}
	}
	return taps
}
