package ctf

import (
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

const (
	// tileWidth is in Å. A tile must be wide enough to resolve the rings, and narrow enough to have one defocus at 60°.
	tileWidth           = 640.0
	leastTile, mostTile = 96, 512 // pixels
	finestRings         = 1 / 5.0 // 1/Å; a view of a tilt series has too little dose for finer rings
	shellsPerPixel      = 2       // of a tile's transform
	sectors             = 12      // in half a turn
	mostStrips          = 24
)

// Spectra are the power spectra of a series, by view and by distance from the tilt axis. Each spectrum is
// divided into bins, [shell][sector], which are sectors of thin shells.
type Spectra struct {
	width, height int     // of a view, after shrinking
	shrink        int     // the binning, which exceeds 1 for pixels of 1 Å or less
	pixel         float64 // after shrinking
	side          int     // of a tile
	corners       [][2]int
	binOf         []int32   // the bin of each coefficient of a tile, or -1
	counts        []float64 // independent samples that one tile gives each bin
	squared       []float64 // each shell's mean k²
	views         []viewSpectra
	mostDefocus   float64 // the end of the search

	image  []float32
	planes []*fft.Planes // for each worker
}

// viewSpectra are the spectra of one view. A blank view has no strips.
type viewSpectra struct {
	tilt   float64
	strips []strip
}

// strip sums the tiles that lie at about the same distance from the tilt axis.
type strip struct {
	across float64 // their mean distance from the axis
	tiles  float64
	power  []float32 // in each bin, summed over the tiles and their coefficients
	excess []float32 // the power over its background, less 1, times the counts; a fit sets it
}

// NewSpectra returns empty spectra for views of the given size, with the given pixel size in Å.
func NewSpectra(width, height int, pixel float64) (*Spectra, error) {
	shrink := max(1, int(min(2/pixel, 8)))
	s := &Spectra{width: width / shrink, height: height / shrink, shrink: shrink, pixel: pixel * float64(shrink)}
	s.mostDefocus = usualMostDefocus
	if min(s.width, s.height) < leastTile {
		return nil, fmt.Errorf("%w: views of %d x %d pixels are too small to show any", ErrNoRings, width, height)
	}
	s.side = min(int(min(max(tileWidth/s.pixel, leastTile), mostTile)), s.width, s.height)
	for fft.GoodSize(s.side) != s.side {
		s.side--
	}
	step := s.side / 2
	if s.width*s.height > 64*s.side*s.side { // Overlap gains little there, for much work.
		step = 3 * s.side / 4
	}
	for _, y := range spread(s.height-s.side, step) {
		for _, x := range spread(s.width-s.side, step) {
			s.corners = append(s.corners, [2]int{x, y})
		}
	}
	s.layOutBins()
	return s, nil
}

// spread returns evenly spaced positions from 0 to last, no more than a step apart.
func spread(last, step int) []int {
	places := make([]int, (last+step-1)/step+1)
	for i := 1; i < len(places); i++ {
		places[i] = i * last / (len(places) - 1)
	}
	return places
}

func (s *Spectra) layOutBins() {
	unit := 1 / (float64(s.side) * s.pixel)
	shells := int(shellsPerPixel * min(finestRings, 0.5/s.pixel) / unit)
	s.binOf = make([]int32, s.side*s.side)
	s.counts = make([]float64, shells*sectors)
	s.squared = make([]float64, shells)
	// There are fewer independent samples than coefficients: the tiles are tapered and overlap, and opposite coefficients are equal.
	independent := min(0.7, 0.85*float64(s.width*s.height)/float64(len(s.corners)*s.side*s.side)) / 2
	members := make([]float64, shells)
	for i := range s.binOf {
		kx, ky := fft.Frequency(i%s.side, s.side)/s.pixel, fft.Frequency(i/s.side, s.side)/s.pixel
		shell := int(shellsPerPixel * math.Hypot(kx, ky) / unit)
		if s.binOf[i] = -1; shell >= shells || i == 0 {
			continue
		}
		bin := shell*sectors + int(math.Round(math.Atan2(ky, kx)/math.Pi*sectors+sectors))%sectors
		s.binOf[i] = int32(bin)
		s.counts[bin] += independent
		members[shell]++
		s.squared[shell] += kx*kx + ky*ky
	}
	for shell, count := range members {
		s.squared[shell] /= max(count, 1)
		if count == 0 {
			s.squared[shell] = math.Pow((float64(shell)+0.5)/shellsPerPixel*unit, 2)
		}
	}
}

// Add measures the next raw view. A pixel lies x across[0] + y across[1] from the tilt axis, so across is the
// first row of the view's alignment. Pass zeros if the axis is unknown.
func (s *Spectra) Add(pool *parallel.Pool, pixels []float32, width int, tilt float64, across [2]float64) {
	view := viewSpectra{tilt: tilt}
	if s.standardise(pool, pixels, width) {
		var pairs []tilePair
		view.strips, pairs = s.layOutStrips(across)
		if len(s.planes) < pool.Workers() {
			s.planes = make([]*fft.Planes, pool.Workers())
		}
		sums := make([][]simd.Row, (len(pairs)+fft.PlaneLanes-1)/fft.PlaneLanes)
		pool.Ranges(len(pairs), fft.PlaneLanes, func(worker, start, end int) {
			sums[start/fft.PlaneLanes] = s.transform(worker, pairs[start:end])
		})
		for i, pair := range pairs {
			power := view.strips[pair.strip].power
			lane := i % fft.PlaneLanes
			sum := sums[i/fft.PlaneLanes]
			for bin := range power {
				power[bin] += sum[bin][lane] + sum[bin][lane+fft.PlaneLanes]
			}
		}
	}
	s.views = append(s.views, view)
}

// standardise fills s.image with the view, at unit deviation and without its hot pixels and NaNs. It returns false for a blank view.
func (s *Spectra) standardise(pool *parallel.Pool, pixels []float32, width int) bool {
	const limit = 8
	stats := (&mrcio.Volume{NX: width, NY: len(pixels) / width, NZ: 1, Data: pixels}).Stats()
	if !(stats.Max > stats.Min) {
		return false
	}
	if s.image == nil {
		s.image = make([]float32, s.width*s.height)
	}
	mean, scale := float32(stats.Mean), float32(1/stats.Deviation)
	pool.For(s.height, func(_, row int) {
		to := s.image[row*s.width:][:s.width]
		clear(to)
		for offset := range s.shrink * s.shrink {
			from := pixels[(row*s.shrink+offset/s.shrink)*width+offset%s.shrink:]
			for x := range to {
				if value := (from[x*s.shrink] - mean) * scale; value*value < limit*limit {
					to[x] += value
				}
			}
		}
	})
	return true
}

// tilePair is one or two tiles of a strip. They are transformed as the real and the imaginary part of one plane, which adds their powers.
type tilePair struct {
	strip   int
	corners [][2]int
}

func (s *Spectra) layOutStrips(across [2]float64) (strips []strip, pairs []tilePair) {
	stripWidth := max(float64(s.side)/3, float64(max(s.width, s.height))/mostStrips)
	stripAt := map[int]int{}
	unpaired := map[int]int{}
	for _, corner := range s.corners {
		u := across[0]*float64(2*corner[0]+s.side-s.width)/2 + across[1]*float64(2*corner[1]+s.side-s.height)/2
		place := int(math.Round(u / stripWidth))
		if _, ok := stripAt[place]; !ok {
			stripAt[place] = len(strips)
			strips = append(strips, strip{power: make([]float32, len(s.counts))})
		}
		index := stripAt[place]
		strips[index].tiles++
		strips[index].across += (u*s.pixel - strips[index].across) / strips[index].tiles
		if pair, ok := unpaired[index]; ok {
			pairs[pair].corners = append(pairs[pair].corners, corner)
			delete(unpaired, index)
		} else {
			unpaired[index] = len(pairs)
			pairs = append(pairs, tilePair{index, [][2]int{corner}})
		}
	}
	return strips, pairs
}

// transform returns each bin's sum of squares, lane by lane.
func (s *Spectra) transform(worker int, pairs []tilePair) []simd.Row {
	if s.planes[worker] == nil {
		s.planes[worker] = fft.NewPlanes(s.side, s.side)
	}
	planes := s.planes[worker]
	taper := make([]float32, s.side)
	for i := range taper {
		fromEdge := (float64(min(i, s.side-1-i)) + 0.5) / float64(s.side)
		taper[i] = float32(1-math.Cos(math.Pi*min(1, 5*fromEdge))) / 2
	}
	var starts, lanes []int
	var means []float32
	for lane, pair := range pairs {
		for part, corner := range pair.corners {
			start := corner[1]*s.width + corner[0]
			sum := 0.0
			for y := range s.side {
				for _, value := range s.image[start+y*s.width:][:s.side] {
					sum += float64(value)
				}
			}
			starts = append(starts, start)
			lanes = append(lanes, lane+part*fft.PlaneLanes)
			means = append(means, float32(sum/float64(s.side*s.side)))
		}
	}
	// Each line of y is tapered tile by tile, and then transposed so that each tile lies in its lane.
	lines := make([]float32, simd.RowLanes*s.side)
	for y := range s.side {
		for tile, start := range starts {
			line := lines[lanes[tile]*s.side:][:s.side]
			mean, weight := means[tile], taper[y]
			for x, value := range s.image[start+y*s.width:][:s.side] {
				line[x] = (value - mean) * taper[x] * weight
			}
		}
		simd.TransposeRows(imageops.FlatBand(planes.Rows[y*s.side:]), simd.RowLanes, lines, s.side, simd.RowLanes, s.side)
	}
	planes.Transform()
	sums := make([]simd.Row, len(s.counts))
	for i, bin := range s.binOf {
		if bin >= 0 {
			row := planes.Rows[i][:]
			simd.Multiply.Apply(row, row, row, 0)
			simd.Add.Apply(sums[bin][:], sums[bin][:], row, 0)
		}
	}
	return sums
}

// radial is a spectrum by shell, with its logarithm and the number of independent samples behind each value.
type radial struct{ power, logs, counts []float64 }

// pooled returns the mean spectrum of some views. Each strip is scaled to unit power in the outer half of the
// shells, which is mostly noise.
func (s *Spectra) pooled(views ...int) radial {
	shells := len(s.squared)
	all := radial{make([]float64, shells), make([]float64, shells), make([]float64, shells)}
	for _, view := range views {
		for _, strip := range s.views[view].strips {
			var power, count float64
			for bin := shells / 2 * sectors; bin < len(s.counts); bin++ {
				power += float64(strip.power[bin])
				count += strip.tiles * s.counts[bin]
			}
			for bin := 0; power > 0 && bin < len(s.counts); bin++ {
				all.power[bin/sectors] += float64(strip.power[bin]) * count / power
				all.counts[bin/sectors] += strip.tiles * s.counts[bin]
			}
		}
	}
	for shell, count := range all.counts {
		if count > 0 {
			all.power[shell] /= count
		}
		all.logs[shell] = math.Log(max(all.power[shell], 1e-30))
	}
	return all
}

// background returns the spectrum without the rings of the given phases, in the shells from first to before end. At each shell it fits a
// line to the logarithm, under a triangular window that spans two rings. Such a fit ignores the rings even as they fade.
func (r radial) background(phase []float64, first, end int) []float64 {
	logs := r.logs
	smooth := make([]float64, len(phase))
	low := 0
	for shell := first; shell < end; shell++ {
		for phase[low] < phase[shell]-math.Pi {
			low++
		}
		var sum, sumX, sumXX, sumY, sumXY float64
		for i := low; i < len(phase) && phase[i] < phase[shell]+math.Pi; i++ {
			x := phase[i] - phase[shell]
			weight := r.counts[i] * max(0, math.Pi-math.Abs(x))
			sum, sumX, sumXX = sum+weight, sumX+weight*x, sumXX+weight*x*x
			sumY, sumXY = sumY+weight*logs[i], sumXY+weight*x*logs[i]
		}
		smooth[shell] = math.Exp(logs[shell])
		if determinant := sum*sumXX - sumX*sumX; determinant > 1e-9*sum*sum {
			smooth[shell] = math.Exp((sumY*sumXX - sumXY*sumX) / determinant)
		}
	}
	return smooth
}
