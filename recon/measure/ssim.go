package measure

import (
	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

const (
	ssimWindow = 7  // voxels along each axis
	bandRows   = 32 // rows of windows in one task, which bounds its memory
)

// SSIM returns the mean structural similarity over every window of 7 x 7 x 7 voxels
// that fits (fewer along a shorter axis), with sample variances, the truth's
// range and the usual constants 0.01 and 0.03.
func SSIM(v, truth *mrcio.Volume) (float64, error) {
	_, stats, err := describe(v, truth)
	if err != nil {
		return 0, err
	}
	if stats.Max == stats.Min {
		return 0, errFlatTruth
	}
	s := similarity{
		a: v, b: truth, pivot: stats.Mean, span: stats.Max - stats.Min,
		wx: min(ssimWindow, v.NX), wy: min(ssimWindow, v.NY), wz: min(ssimWindow, v.NZ),
	}
	rows := v.NY - s.wy + 1
	sums := make([]float64, (rows+bandRows-1)/bandRows)
	pool := parallel.New(0)
	defer pool.Close()
	pool.Ranges(rows, bandRows, func(_, start, end int) { sums[start/bandRows] = s.band(start, end) })
	return floats.Sum(sums) / float64((v.NX-s.wx+1)*rows*(v.NZ-s.wz+1)), nil
}

type similarity struct {
	a, b       *mrcio.Volume
	wx, wy, wz int
	pivot      float64 // subtracted from every value, so that a large offset costs no precision
	span       float64
}

// moments are sums over a window.
type moments struct{ a, b, squares, products float64 }

func (m moments) plus(o moments) moments {
	return moments{m.a + o.a, m.b + o.b, m.squares + o.squares, m.products + o.products}
}

func (m moments) minus(o moments) moments {
	return moments{m.a - o.a, m.b - o.b, m.squares - o.squares, m.products - o.products}
}

func (s similarity) voxel(index int) moments {
	a, b := float64(s.a.Data[index])-s.pivot, float64(s.b.Data[index])-s.pivot
	return moments{a, b, a*a + b*b, a * b}
}

// band sums the scores of the windows whose first row is in [start, end), by
// running sums along z, then y, then x.
func (s similarity) band(start, end int) (total float64) {
	nx, section := s.a.NX, s.a.NX*s.a.NY
	overZ := make([]moments, (end-start+s.wy-1)*nx)
	overZY := make([]moments, nx)
	for z := range s.a.NZ {
		first := z*section + start*nx
		for i := range overZ {
			overZ[i] = overZ[i].plus(s.voxel(first + i))
			if z >= s.wz {
				overZ[i] = overZ[i].minus(s.voxel(first + i - s.wz*section))
			}
		}
		if z < s.wz-1 {
			continue
		}
		clear(overZY)
		for y := range len(overZ) / nx {
			for x := range overZY {
				overZY[x] = overZY[x].plus(overZ[y*nx+x])
				if y >= s.wy {
					overZY[x] = overZY[x].minus(overZ[(y-s.wy)*nx+x])
				}
			}
			if y >= s.wy-1 {
				total += s.row(overZY)
			}
		}
	}
	return total
}

// row sums the scores of one row of windows, given its columns' sums over z and y.
func (s similarity) row(columns []moments) (total float64) {
	count := float64(s.wx * s.wy * s.wz)
	perVoxel, perDegree := 1/count, 1/(count-1)
	c1, c2 := 0.01*0.01*s.span*s.span, 0.03*0.03*s.span*s.span
	var m moments
	for x, column := range columns {
		m = m.plus(column)
		if x < s.wx-1 {
			continue
		}
		meanA, meanB := m.a*perVoxel+s.pivot, m.b*perVoxel+s.pivot
		variances := (m.squares - (m.a*m.a+m.b*m.b)*perVoxel) * perDegree
		covariance := (m.products - m.a*m.b*perVoxel) * perDegree
		total += (2*meanA*meanB + c1) * (2*covariance + c2) / ((meanA*meanA + meanB*meanB + c1) * (variances + c2))
		m = m.minus(columns[x-s.wx+1])
	}
	return total
}
