package align

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// tilesAcross is how many tiles the field is surveyed in, along x and along y.
const tilesAcross = 4

// slopes are those of a level plane, in degrees.
type slopes struct{ offset, xAxisTilt float64 }

// riseOver is by how many pixels one plane rises above another, from corner to corner of a field.
func (s slopes) riseOver(field [2]float64, other slopes) float64 {
	return (field[0]*math.Abs(s.offset-other.offset) + field[1]*math.Abs(s.xAxisTilt-other.xAxisTilt)) * math.Pi / 180
}

// column is the matter at each height, over a part of the field.
type column struct {
	x, y   float64 // of its middle, in pixels
	values []float64
	noise  float64 // the deviation of a value where there is no specimen
}

// survey is where a volume's matter lies, by its height above a plane through the origin. Lengths are in pixels.
type survey struct {
	bottom, step float64 // the first value's height, and the distance to the next
	whole        column
	tiles        []column
	agreement    float64 // how far the layers that stand out have one sign, from 0 to 1
}

// newSurvey takes matter that was found with some offset.
func newSurvey(matter Matter, offset, width float64, level slopes) *survey {
	s := &survey{step: matter.Voxel, tiles: make([]column, tilesAcross*tilesAcross)}
	sin, cos := sincos(level.offset - offset)
	rise := math.Tan(level.xAxisTilt * math.Pi / 180)
	half := float64(matter.NZ-1) / 2 * s.step
	s.bottom = (matter.Bottom+half)*cos - half
	s.whole.values = make([]float64, matter.NZ)
	for i := range s.tiles {
		s.tiles[i].values = make([]float64, matter.NZ)
		s.tiles[i].x = ((float64(i%tilesAcross)+0.5)/tilesAcross - 0.5) * width
	}
	const stripsEach = Strips / tilesAcross
	for strip, y := range matter.Ys {
		row := s.tiles[strip/stripsEach*tilesAcross:][:tilesAcross]
		for i := range row {
			row[i].y += y / stripsEach
		}
		for voxel, cubes := range matter.Cubes[strip*matter.NZ*matter.NX:][:matter.NZ*matter.NX] {
			x := (float64(voxel%matter.NX) - float64(matter.NX-1)/2) * s.step
			z := matter.Bottom + float64(voxel/matter.NX)*s.step
			tile := int(math.Floor(((x*cos-z*sin)/width + 0.5) * tilesAcross))
			height := (x*sin + z*cos - rise*y - s.bottom) / s.step
			if below := int(height); height >= 0 && below < matter.NZ-1 && tile >= 0 && tile < tilesAcross {
				row[tile].values[below] += cubes * (float64(below+1) - height)
				row[tile].values[below+1] += cubes * (height - float64(below))
			}
		}
	}
	for _, tile := range s.tiles {
		floats.Add(s.whole.values, tile.values)
	}
	s.makeMatterPositive()
	s.whole.measureNoise()
	for i := range s.tiles {
		s.tiles[i].measureNoise()
	}
	return s
}

// makeMatterPositive goes by the layers that stand out most.
func (s *survey) makeMatterPositive() {
	var signed, unsigned float64
	for _, tile := range s.tiles {
		for _, value := range tile.values {
			signed += value * math.Abs(value)
			unsigned += value * value
		}
	}
	for _, c := range append([]column{s.whole}, s.tiles...) {
		floats.Scale(math.Copysign(1, signed), c.values)
	}
	s.agreement = math.Abs(signed) / max(unsigned, math.SmallestNonzeroFloat64)
}

// hasPeaks reports whether the volume has plainly more peaks than dips. Noise hasn't.
func (s *survey) hasPeaks() bool { return s.agreement > 0.6 }

// mayBeOfMembranes reports whether the survey may have missed bare membranes, whose fine detail has as many dips as peaks.
func (s *survey) mayBeOfMembranes() bool { return s.agreement < 0.9 }

// measureNoise relies on most heights being empty. Streaks leave a little even far from the specimen, and that ground is taken off.
func (c *column) measureNoise() {
	floats.AddConst(-max(0, median(c.values)), c.values)
	steps := make([]float64, len(c.values)-2)
	for i := range steps {
		steps[i] = math.Abs(c.values[i+2] - c.values[i])
	}
	c.noise = 1.05 * median(steps)
}

func median(values []float64) float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// heightOf is the height of the edge below a value.
func (s *survey) heightOf(index int) float64 { return s.bottom + (float64(index)-0.5)*s.step }

// indexOf is the first value above a height, or the nearest end.
func (s *survey) indexOf(height float64) int {
	return min(max(int(math.Ceil((height-s.bottom)/s.step)), 0), len(s.whole.values))
}

// faces returns the heights between which lies all that stands clearly above the noise, in the whole field or in any
// tile. It allows for the caps of round things, which are higher by a share than the parts that show.
func (s *survey) faces(hiddenShare float64) (bottom, top float64, isFound bool) {
	// Streaks that cross far from the specimen pass for a little matter.
	const crossings = 0.005 // as a share of all matter
	from, to := len(s.whole.values), 0
	for _, c := range append([]column{s.whole}, s.tiles...) {
		for first, end := range c.layers(crossings * floats.Sum(s.whole.values)) {
			from, to = min(from, first), max(to, end)
		}
	}
	if from >= to || !s.hasPeaks() {
		return 0, 0, false
	}
	// A face that fades out may be of caps, and a sharp one is not.
	const sharp = 2 // values
	atBottom, atTop := softness(s.whole.values[from:to])
	hidden := func(softness int) float64 {
		return s.step * min(hiddenShare*float64(to-from)/2, float64(max(0, softness-sharp)))
	}
	return s.heightOf(from) - hidden(atBottom), s.heightOf(to) + hidden(atTop), true
}

// layers yields the runs of values that stand clearly above the noise and hold some least matter, from the strongest.
// Each is without the tails that its own streaks give it.
func (c column) layers(least float64) iter.Seq2[int, int] {
	const (
		deviations = 2    // of the noise, for the level that a layer stands above
		leak       = 0.01 // the least that level is, as a share of the column's peak
		clearly    = 6    // the least sum above that level, in levels
		tail       = 0.2  // as a share of a layer's median
	)
	values := slices.Clone(c.values)
	level := max(deviations*c.noise, leak*floats.Max(values))
	return func(yield func(from, to int) bool) {
		for {
			first, end, excess := BestRun(values, level)
			if !(excess > max(clearly*level, least)) {
				return
			}
			from, to, _ := BestRun(values[first:end], max(level, tail*median(values[first:end])))
			from, to = first+from, first+to
			if !yield(from, to) {
				return
			}
			for from > first && values[from-1] > level {
				from--
			}
			for to < end && values[to] > level {
				to++
			}
			clear(values[from:to])
		}
	}
}

// softness returns how far from each of their ends some values first reach half of their median.
func softness(values []float64) (atStart, atEnd int) {
	half := median(values) / 2
	isFull := func(value float64) bool { return value >= half }
	reversed := slices.Clone(values)
	slices.Reverse(reversed)
	return slices.IndexFunc(values, isFull), slices.IndexFunc(reversed, isFull)
}
