package measure

import (
	"math"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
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

// FSC returns the Fourier shell correlation from the first shell up to 0.5 cycles a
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
	plan := fft.NewPlan(nx, ny, nz)
	side := max(nx, ny, nz)
	sums := make([]shellSums, side/2+1)
	for _, z := range zs {
		for _, y := range ys {
			for _, x := range xs {
				block := imageops.Box{Min: [3]int{z, y, x}, Size: [3]int{nz, ny, nx}}
				spectra := spectraOf([2]*mrcio.Volume{a, b}, [2]mrcio.Stats{statsA, statsB}, block, noWindow)
				for i := range spectra[0] {
					kx, ky, kz := plan.Frequency(i)
					if shell := int(float64(side)*math.Sqrt(kx*kx+ky*ky+kz*kz) + 0.5); shell < len(sums) {
						sums[shell].add(spectra[0][i], spectra[1][i], plan.Multiplicity(i))
					}
				}
			}
		}
	}
	shells := make([]Shell, side/2)
	for i, sum := range sums[1:] {
		shells[i].Frequency = float64(i+1) / float64(side)
		if statsA.Deviation > 0 && statsB.Deviation > 0 {
			shells[i].Correlation = sum.correlation()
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

func (s *shellSums) add(a, b complex128, weight float64) {
	dot := func(p, q complex128) float64 { return weight * (real(p)*real(q) + imag(p)*imag(q)) }
	s.cross += dot(a, b)
	s.powerA += dot(a, a)
	s.powerB += dot(b, b)
}

func (s *shellSums) correlation() float64 { return coefficient(s.cross, math.Sqrt(s.powerA*s.powerB)) }

// window gives the weight of each index along an axis.
type window func(index, length int) float64

func noWindow(int, int) float64 { return 1 }

// spectraOf returns the Fourier transforms of one box of two volumes, each standardised and weighted by a window along each axis.
func spectraOf(volumes [2]*mrcio.Volume, stats [2]mrcio.Stats, box imageops.Box, window window) (spectra [2][]complex128) {
	var weights [3][]float64
	for axis, length := range box.Size {
		for index := range length {
			weights[axis] = append(weights[axis], window(index, length))
		}
	}
	var both sync.WaitGroup
	for i, v := range volumes {
		both.Go(func() {
			gain := 1 / max(stats[i].Deviation, 1e-100)
			spectra[i] = fft.NewPlan(box.Size[2], box.Size[1], box.Size[0]).Forward(func(x, y, z int) float64 {
				value := float64(v.At(box.Min[2]+x, box.Min[1]+y, box.Min[0]+z))
				return weights[0][z] * weights[1][y] * weights[2][x] * gain * (value - stats[i].Mean)
			})
		})
	}
	both.Wait()
	return spectra
}
