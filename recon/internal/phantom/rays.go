package phantom

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

const (
	border     = 6  // voxels outside a volume over which its spline coefficients die away
	oversample = 16 // samples a pixel on the fine detector
	reach      = 3  // pixels; a coefficient's shadow is at most 2√2 to each side
)

// RaySums returns the integrals along rays of the cubic spline through a volume,
// which is zero outside. The views see the columns from left to left+width, turn
// about the middle of those, and have the given angles in degrees.
//
// Every spline coefficient casts the same shadow in a view. So the coefficients
// are dropped onto a fine detector, which is then convolved with that shadow once.
func RaySums(ctx context.Context, volume *mrcio.Volume, angles []float64, left, width int) (*mrcio.Volume, error) {
	views := mrcio.NewVolume(width, volume.NY, len(angles))
	views.VoxelSize = volume.VoxelSize
	tilts := make([]tilt, len(angles))
	for i, angle := range angles {
		tilts[i] = newTilt(angle)
	}
	pool := parallel.New(0)
	defer pool.Close()
	planes := make([]*splinePlane, pool.Workers())
	pool.For(volume.NY, func(worker, y int) {
		if ctx.Err() != nil {
			return
		}
		if planes[worker] == nil {
			planes[worker] = newSplinePlane(volume, left, width)
		}
		planes[worker].load(volume, y)
		for i, tilt := range tilts {
			planes[worker].project(views.Section(i)[y*width:][:width], tilt)
		}
	})
	return views, ctx.Err()
}

type tilt struct {
	sin, cos float64
	shadow   []float32 // of one coefficient, on the fine detector
}

func newTilt(degrees float64) tilt {
	t := tilt{shadow: make([]float32, 2*reach*oversample+1)}
	t.sin, t.cos = math.Sincos(degrees * math.Pi / 180)
	for i := range t.shadow {
		u := float64(i)/oversample - reach
		sum := 0.0
		for j := range t.shadow {
			depth := float64(j)/oversample - reach
			sum += bSpline(u*t.cos-depth*t.sin) * bSpline(u*t.sin+depth*t.cos)
		}
		t.shadow[i] = float32(sum / oversample)
	}
	return t
}

func bSpline(x float64) float64 {
	outer, inner := max(0, 2-math.Abs(x)), max(0, 1-math.Abs(x))
	return (outer*outer*outer - 4*inner*inner*inner) / 6
}

// splinePlane holds the spline coefficients of one xz plane, with a border.
type splinePlane struct {
	nx, nz       int
	axisX, axisZ float64
	coefficients []float32 // [z][x]
	fine         []float32 // the fine detector, from reach pixels before the first
}

func newSplinePlane(volume *mrcio.Volume, left, width int) *splinePlane {
	nx, nz := volume.NX+2*border, volume.NZ+2*border
	return &splinePlane{
		nx: nx, nz: nz, axisX: float64(border+left) + float64(width-1)/2, axisZ: float64(nz-1) / 2,
		coefficients: make([]float32, nx*nz), fine: make([]float32, (width-1+2*reach)*oversample+1),
	}
}

func (p *splinePlane) load(volume *mrcio.Volume, y int) {
	clear(p.coefficients)
	for z := range volume.NZ {
		row := p.coefficients[(z+border)*p.nx:][:p.nx]
		copy(row[border:], volume.Section(z)[y*volume.NX:][:volume.NX])
		prefilter(row, 1)
	}
	prefilter(p.coefficients, p.nx)
}

// prefilter turns samples into cubic B-spline coefficients, along the axis of the given stride.
func prefilter(data []float32, stride int) {
	const pole = -0.2679491924311228 // √3 - 2
	const gain = -6 * pole
	// The floor keeps values that decay through empty space from becoming denormal, which is slow.
	const floor = 1e-30
	for i := stride; i < len(data); i++ {
		data[i] += pole*data[i-stride] + floor
	}
	for i := len(data) - 1; i >= 0; i-- {
		data[i] *= gain
		if i+stride < len(data) {
			data[i] += pole * data[i+stride]
		}
	}
}

func (p *splinePlane) project(row []float32, t tilt) {
	const one = 1 << 32 // positions on the fine detector are in fixed point
	fine := p.fine
	clear(fine)
	step := int64(t.cos * oversample * one)
	for z := range p.nz {
		u := -p.axisX*t.cos + (float64(z)-p.axisZ)*t.sin
		position := int64((u*oversample + float64(len(fine)-1)/2) * one)
		for _, value := range p.coefficients[z*p.nx:][:p.nx] {
			if i := int(position >> 32); i >= 0 && i < len(fine)-1 {
				share := value * (float32(position&(one-1)) * (1.0 / one))
				fine[i] += value - share
				fine[i+1] += share
			}
			position += step
		}
	}
	for u := range row {
		var sum float32
		for i, value := range fine[u*oversample:][:len(t.shadow)] {
			sum += value * t.shadow[i]
		}
		row[u] = sum
	}
}
