package tomo

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// Slant is a box inside a volume that has the volume's width and is turned about x by α. The point (y, z) of the
// box is (y cos α - z sin α, y sin α + z cos α) in the volume.
type Slant struct {
	Degrees float64
	CentreY float64 // the volume's y at the box's centre; their centres in z are the same
	NY, NZ  int     // the box's size
}

const tapsPerPoint = 8 // 4 x 4 samples

// Cut returns the box by cubic interpolation, and reuses the volume's memory if it can. Points outside the
// volume get the mean of its middle section.
func (s Slant) Cut(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume) (*mrcio.Volume, error) {
	nx := volume.NX
	lines := volume.NY * volume.NZ
	box := &mrcio.Volume{NX: nx, NY: s.NY, NZ: s.NZ, Data: volume.Data}
	if s.NY*s.NZ > lines {
		box = mrcio.NewVolume(nx, s.NY, s.NZ)
	}
	box.Data = box.Data[:nx*s.NY*s.NZ]
	middle := mrcio.Volume{Data: volume.Section(volume.NZ / 2)}

	// Here the lanes run along x. Each strip is read whole before any of it is written.
	strip := imageops.NewBand(lines + 1)
	strip[lines] = *imageops.UniformBand(float32(middle.Stats().Mean))
	taps, rows := make([]simd.Tap, pool.Workers()*s.NY*tapsPerPoint), imageops.NewBand(pool.Workers()*s.NY)
	return box, imageops.EachBand(ctx, nx, nil, func(x int) {
		width := min(simd.RowLanes, nx-x)
		pool.Ranges(lines, volume.NY, func(_, start, end int) {
			for line := start; line < end; line++ {
				copy(strip[line][:width], volume.Data[line*nx+x:])
			}
		})
		pool.For(s.NZ, func(worker, z int) {
			taps, rows := taps[worker*s.NY*tapsPerPoint:][:s.NY*tapsPerPoint], rows[worker*s.NY:][:s.NY]
			s.fillTaps(taps, z, volume.NY, volume.NZ)
			simd.GatherRows(rows, 1, imageops.NewBandWithSpare(strip), taps, tapsPerPoint)
			for y := range rows {
				copy(box.Section(z)[y*nx+x:], rows[y][:width])
			}
		})
	})
}

// fillTaps writes the taps that read one section of the box from a volume's [nz][ny] lines.
func (s Slant) fillTaps(taps []simd.Tap, z, ny, nz int) {
	sin, cos := math.Sincos(s.Degrees * math.Pi / 180)
	for y := range s.NY {
		point := taps[y*tapsPerPoint:][:tapsPerPoint]
		dy, dz := float64(y)-float64(s.NY-1)/2, float64(z)-float64(s.NZ-1)/2
		atY, atZ := s.CentreY+dy*cos-dz*sin, float64(nz-1)/2+dy*sin+dz*cos
		if atY < -1 || atY > float64(ny) {
			clear(point)
			point[0] = simd.Tap{Index: int32(ny * nz), First: 1}
			continue
		}
		firstY, alongY := cubic(atY)
		firstZ, alongZ := cubic(atZ)
		for i := range point {
			section, line := min(max(firstZ+i/2, 0), nz-1), firstY+i%2*2
			first, second := alongZ[i/2]*alongY[i%2*2], alongZ[i/2]*alongY[i%2*2+1]
			if line < 0 || line >= ny-1 { // Both samples fall on the line at the edge.
				line, first, second = min(max(line, 0), ny-1), first+second, 0
			}
			point[i] = simd.Tap{Index: int32(section*ny + line), First: first, Second: second}
		}
	}
}

// cubic returns the first of the four samples round a position, and their Catmull-Rom weights.
func cubic(position float64) (first int, weights [4]float32) {
	whole := math.Floor(position)
	return int(whole) - 1, imageops.CubicWeights(float32(position - whole))
}
