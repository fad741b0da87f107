package fft

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// Spectra holds the Fourier transforms of a stack of real images, and correlates the images with each other.
// It stores kx from 0 to below the Nyquist frequency; the other half of each spectrum is the conjugate of that.
type Spectra struct {
	Width, Height, Count int // of the images
	// Lanes is Count, rounded up for the vector kernels.
	Lanes int
	// Data is [kx][ky][part][lane]: each coefficient has the real parts of all images, and then their imaginary parts.
	Data []float32

	pool *parallel.Pool
	axes
}

// NewSpectra returns the spectra of count blank images, whose sides must come from [GoodSize].
func NewSpectra(pool *parallel.Pool, width, height, count int) *Spectra {
	s := &Spectra{Width: width, Height: height, Count: count, Lanes: (count + 3) &^ 3, pool: pool, axes: newAxes(width, height)}
	s.Data = make([]float32, s.Columns()*height*2*s.Lanes)
	s.reserve(pool)
	return s
}

// Columns returns how many kx are stored.
func (s *Spectra) Columns() int { return s.Width / 2 }

// At returns the real and the imaginary parts of one coefficient, for all images.
func (s *Spectra) At(kx, ky int) (re, im []float32) {
	both := s.Data[(kx*s.Height+ky)*2*s.Lanes:]
	return both[:s.Count], both[s.Lanes:][:s.Count]
}

// Frequencies returns the frequencies of a coefficient, in cycles a pixel.
func (s *Spectra) Frequencies(kx, ky int) (fx, fy float64) {
	return float64(kx) / float64(s.Width), Frequency(ky, s.Height)
}

// Each visits every coefficient. Calls for different kx may run at the same time.
func (s *Spectra) Each(visit func(kx, ky int, re, im []float32)) {
	s.pool.For(s.Columns(), func(_, kx int) {
		for ky := range s.Height {
			re, im := s.At(kx, ky)
			visit(kx, ky, re, im)
		}
	})
}

// Forward sets the spectra to the transforms of the images, with no factor.
func (s *Spectra) Forward(images *mrcio.Volume) {
	area := s.Width * s.Height
	s.eachGroup(s.Height, 0, func(line *line, y, first, count int) {
		clear(line.rows)
		simd.TransposeRows(imageops.FlatBand(line.rows), simd.RowLanes, images.Data[first*area+y*s.Width:], area, count, s.Width)
		line.transform(s.passes[0])
		for kx := range s.Columns() {
			s.store(kx, y, first, count, &line.rows[kx])
		}
	})
	s.transformColumns(func(ky int) int { return ky })
}

// Inverse sets the images to the inverse transforms, times half of their area. It overwrites the spectra.
func (s *Spectra) Inverse(images *mrcio.Volume) {
	area := s.Width * s.Height
	s.transformColumns(func(y int) int { return (s.Height - y) % s.Height })
	s.eachGroup(s.Height, 0, func(line *line, y, first, count int) {
		clear(line.rows)
		for kx := range s.Columns() {
			s.load(&line.rows[(s.Width-kx)%s.Width], kx, y, first, count)
		}
		for lane := range count { // Every other column stands for its opposite too, so this one counts half.
			line.rows[0][lane] /= 2
		}
		line.transform(s.passes[0])
		simd.TransposeRows(images.Data[first*area+y*s.Width:], area, imageops.FlatBand(line.rows), simd.RowLanes, s.Width, count)
	})
}

// Correlate sets one map for each pair to the circular correlation of image pair[0] of from with image pair[1] of to, times
// half of their area. A map peaks at the shift of the second image's content from the first one's.
//
// The receiver is scratch memory for at least as many images as there are pairs, and maps has as many sections.
// It may be from or to, if each image is paired with the one of the same index.
func (s *Spectra) Correlate(maps *mrcio.Volume, from, to *Spectra, pairs [][2]int) {
	s.Each(func(kx, ky int, re, im []float32) {
		fromRe, fromIm := from.At(kx, ky)
		toRe, toIm := to.At(kx, ky)
		for i, pair := range pairs {
			a, b := pair[0], pair[1]
			re[i], im[i] = toRe[b]*fromRe[a]+toIm[b]*fromIm[a], toIm[b]*fromRe[a]-toRe[b]*fromIm[a]
		}
		clear(re[len(pairs):])
		clear(im[len(pairs):])
	})
	s.Inverse(maps)
}

// transformColumns transforms along y, and stores at each ky the coefficient that pick names for it.
func (s *Spectra) transformColumns(pick func(ky int) int) {
	s.eachGroup(s.Columns(), 1, func(line *line, kx, first, count int) {
		clear(line.rows)
		for y := range s.Height {
			s.load(&line.rows[y], kx, y, first, count)
		}
		line.transform(s.passes[1])
		for ky := range s.Height {
			s.store(kx, ky, first, count, &line.rows[pick(ky)])
		}
	})
}

// eachGroup visits each of some lines along an axis, with as many images at a time as one transform takes.
func (s *Spectra) eachGroup(lines, axis int, visit func(line *line, index, first, count int)) {
	s.pool.For(lines, func(worker, index int) {
		for first := 0; first < s.Count; first += PlaneLanes {
			visit(s.lineOf(worker, axis), index, first, min(PlaneLanes, s.Count-first))
		}
	})
}

func (s *Spectra) load(row *simd.Row, kx, ky, first, count int) {
	re, im := s.At(kx, ky)
	copy(row[:count], re[first:])
	copy(row[PlaneLanes:][:count], im[first:])
}

func (s *Spectra) store(kx, ky, first, count int, row *simd.Row) {
	re, im := s.At(kx, ky)
	copy(re[first:], row[:count])
	copy(im[first:], row[PlaneLanes:][:count])
}
