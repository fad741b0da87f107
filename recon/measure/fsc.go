package measure

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

const (
	maxWholeSide = 256 // a longer axis is sampled by blocks
	blockSide    = 128
)

// Shell is one point of a Fourier shell correlation.
type Shell struct {
	Frequency   float64 // cycles a voxel
	Correlation float64
}

// FSC is the Fourier shell correlation from the first shell up to 0.5 cycles a
// voxel, with no mask. To bound time and memory, an axis longer than 256 voxels
// is sampled by three evenly spaced blocks of 128, whose spectra are pooled.
func FSC(a, b *mrcio.Volume) ([]Shell, error) {
	statsA, statsB, err := describe(a, b)
	if err != nil {
		return nil, err
	}
	nx, xs := cut(a.NX)
	ny, ys := cut(a.NY)
	nz, zs := cut(a.NZ)
	pool := parallel.New(0)
	defer pool.Close()
	work := block{nx: nx, ny: ny, nz: nz, data: make([]complex64, nx*ny*nz), pool: pool}
	side := max(nx, ny, nz)
	sums := make([]shellSums, side/2+1)
	for _, z := range zs {
		for _, y := range ys {
			for _, x := range xs {
				work.load(a, b, statsA, statsB, (z*a.NY+y)*a.NX+x)
				work.transform(nx, 1)
				work.transform(ny, nx)
				work.transform(nz, nx*ny)
				work.addShells(sums)
			}
		}
	}
	shells := make([]Shell, side/2)
	for i, sum := range sums[1:] {
		shells[i].Frequency = float64(i+1) / float64(side)
		if statsA.Deviation > 0 && statsB.Deviation > 0 {
			shells[i].Correlation = coefficient(sum.cross, math.Sqrt(sum.powerA*sum.powerB))
		}
	}
	return shells, nil
}

// cut returns the side and the origins of the blocks that stand for an axis.
func cut(length int) (side int, origins []int) {
	if length <= maxWholeSide {
		return length, []int{0}
	}
	return blockSide, []int{0, (length - blockSide) / 2, length - blockSide}
}

type shellSums struct{ cross, powerA, powerB float64 }

// block holds one volume as its real part and the other as its imaginary part,
// so that one transform serves both.
type block struct {
	nx, ny, nz int
	data       []complex64 // [z][y][x]
	pool       *parallel.Pool
}

// load standardises both volumes, or the larger one's rounding would drown the smaller.
func (k block) load(a, b *mrcio.Volume, statsA, statsB mrcio.Stats, origin int) {
	gainA, gainB := 1/max(statsA.Deviation, 1e-100), 1/max(statsB.Deviation, 1e-100)
	k.pool.For(k.nz, func(_, z int) {
		for y := range k.ny {
			from := origin + (z*a.NY+y)*a.NX
			row := k.data[(z*k.ny+y)*k.nx:][:k.nx]
			for x := range row {
				row[x] = complex64(complex(
					(float64(a.Data[from+x])-statsA.Mean)*gainA,
					(float64(b.Data[from+x])-statsB.Mean)*gainB))
			}
		}
	})
}

// transform takes the DFT along the axis of the given length and stride.
func (k block) transform(length, stride int) {
	const linesPerTask = 1024
	k.pool.Ranges(len(k.data)/length, linesPerTask, func(_, start, end int) {
		plan, line := fourier.NewCmplxFFT(length), make([]complex128, length)
		for index := start; index < end; index++ {
			data := k.data[index/stride*stride*length+index%stride:]
			for i := range line {
				line[i] = complex128(data[i*stride])
			}
			for i, value := range plan.Coefficients(line, line) {
				data[i*stride] = complex64(value)
			}
		}
	})
}

// addShells parts the two spectra by their symmetry, and adds them up by shell.
func (k block) addShells(sums []shellSums) {
	side := float64(max(k.nx, k.ny, k.nz))
	squared := func(index, length int) float64 {
		frequency := float64(min(index, length-index)) * side / float64(length)
		return frequency * frequency
	}
	for z := range k.nz {
		for y := range k.ny {
			row := k.data[(z*k.ny+y)*k.nx:][:k.nx]
			mirror := k.data[((k.nz-z)%k.nz*k.ny+(k.ny-y)%k.ny)*k.nx:][:k.nx]
			zy := squared(z, k.nz) + squared(y, k.ny)
			for x, value := range row {
				shell := int(math.Sqrt(zy+squared(x, k.nx)) + 0.5)
				if shell >= len(sums) {
					continue
				}
				p, q := complex128(value), complex128(mirror[(k.nx-x)%k.nx])
				reA, imA := real(p)+real(q), imag(p)-imag(q)
				reB, imB := imag(p)+imag(q), real(q)-real(p)
				sums[shell].cross += reA*reB + imA*imB
				sums[shell].powerA += reA*reA + imA*imA
				sums[shell].powerB += reB*reB + imB*imB
			}
		}
	}
}
