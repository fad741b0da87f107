package align

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// tilesAcross is how many tiles the field is surveyed in, along x and along y.
const tilesAcross = 4

// slopes holds the tilt offset and the X-axis tilt that make a plane level.
type slopes struct{ offset, xAxisTilt float64 }

// riseOver returns by how many pixels one plane rises above another, from corner to corner of a field.
func (s slopes) riseOver(field [2]float64, other slopes) float64 {
	return (field[0]*math.Abs(s.offset-other.offset) + field[1]*math.Abs(s.xAxisTilt-other.xAxisTilt)) * math.Pi / 180
}

// depthColumn holds the amount of matter at each height, over a part of the field.
type depthColumn struct {
	x, y   float64 // of its middle, in pixels
	values []float64
	noise  float64 // the deviation of a value where there is no specimen
}

// survey holds a volume's matter by its height above a plane through the origin, for the whole field and for each tile.
type survey struct {
	bottom, step  float64 // the first value's height, and the distance to the next
	whole         depthColumn
	tiles         []depthColumn
	signAgreement float64 // how consistently the strong layers have one sign, from 0 to 1
}

// newSurvey sums matter by its height above the plane with the given slopes.
// Offset is the tilt offset with which the matter was back-projected, and width is that of the field.
func newSurvey(matter matterMap, offset, width float64, level slopes) *survey {
	s := &survey{step: matter.voxel, tiles: make([]depthColumn, tilesAcross*tilesAcross)}
	sin, cos := sincos(level.offset - offset)
	rise := math.Tan(radians(level.xAxisTilt))
	half := float64(matter.nz-1) / 2 * s.step
	s.bottom = (matter.bottom+half)*cos - half
	s.whole.values = make([]float64, matter.nz)
	for i := range s.tiles {
		s.tiles[i].values = make([]float64, matter.nz)
		s.tiles[i].x = ((float64(i%tilesAcross)+0.5)/tilesAcross - 0.5) * width
	}
	const stripsEach = stripCount / tilesAcross
	for strip, y := range matter.ys {
		row := s.tiles[strip/stripsEach*tilesAcross:][:tilesAcross]
		for i := range row {
			row[i].y += y / stripsEach
		}
		for voxel, cubes := range matter.cubes[strip*matter.nz*matter.nx:][:matter.nz*matter.nx] {
			x := (float64(voxel%matter.nx) - float64(matter.nx-1)/2) * s.step
			z := matter.bottom + float64(voxel/matter.nx)*s.step
			tile := int(math.Floor(((x*cos-z*sin)/width + 0.5) * tilesAcross))
			height := (x*sin + z*cos - rise*y - s.bottom) / s.step
			if below := int(height); height >= 0 && below < matter.nz-1 && tile >= 0 && tile < tilesAcross {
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

// makeMatterPositive flips the sign of all values if the strongest layers are negative, and sets the sign agreement.
func (s *survey) makeMatterPositive() {
	var signed, unsigned float64
	for _, tile := range s.tiles {
		for _, value := range tile.values {
			signed += value * math.Abs(value)
			unsigned += value * value
		}
	}
	for _, c := range append([]depthColumn{s.whole}, s.tiles...) {
		floats.Scale(math.Copysign(1, signed), c.values)
	}
	s.signAgreement = math.Abs(signed) / max(unsigned, math.SmallestNonzeroFloat64)
}

// hasPeaks reports whether the volume has clearly more peaks than dips, which noise has not.
func (s *survey) hasPeaks() bool { return s.signAgreement > 0.6 }

// mayBeOfMembranes reports whether the survey may have missed bare membranes, whose fine detail has as many dips as peaks.
func (s *survey) mayBeOfMembranes() bool { return s.signAgreement < 0.9 }

// measureNoise sets the column's noise, assuming that most heights are empty.
// It first subtracts the background that streaks leave even far from the specimen.
func (c *depthColumn) measureNoise() {
	floats.AddConst(-max(0, median(c.values)), c.values)
	steps := make([]float64, len(c.values)-2)
	for i := range steps {
		steps[i] = math.Abs(c.values[i+2] - c.values[i])
	}
	c.noise = 1.05 * median(steps)
}

// heightOf returns the height of the lower edge of the value at an index.
func (s *survey) heightOf(index int) float64 { return s.bottom + (float64(index)-0.5)*s.step }

// indexOf returns the index of the first value above a height, limited to the survey's range.
func (s *survey) indexOf(height float64) int {
	return min(max(int(math.Ceil((height-s.bottom)/s.step)), 0), len(s.whole.values))
}

// faces returns the heights between which lies all matter that stands clearly above the noise, in the whole field or in any tile.
// A soft face is moved out by up to hiddenShare of half the thickness, for the caps of round objects.
func (s *survey) faces(hiddenShare float64) (bottom, top float64, isFound bool) {
	// Streaks that cross far from the specimen look like a little matter.
	const crossings = 0.005 // as a share of all matter
	from, to := len(s.whole.values), 0
	for _, c := range append([]depthColumn{s.whole}, s.tiles...) {
		for first, end := range c.layers(crossings * floats.Sum(s.whole.values)) {
			from, to = min(from, first), max(to, end)
		}
	}
	if from >= to || !s.hasPeaks() {
		return 0, 0, false
	}
	// A face that fades out may hide caps, but a sharp one doesn't.
	const sharp = 2 // values
	atBottom, atTop := softness(s.whole.values[from:to])
	hidden := func(softness int) float64 {
		return s.step * min(hiddenShare*float64(to-from)/2, float64(max(0, softness-sharp)))
	}
	return s.heightOf(from) - hidden(atBottom), s.heightOf(to) + hidden(atTop), true
}

// layers yields the half-open ranges of values that stand clearly above the noise and hold more matter than least, strongest first.
// Each range omits the tails that the layer's own streaks give it.
func (c depthColumn) layers(least float64) iter.Seq2[int, int] {
	const (
		deviations = 2    // of the noise; they set the level that a layer must exceed
		leak       = 0.01 // the floor of that level, as a share of the column's peak
		clearly    = 6    // the least sum above that level, as a multiple of the level
		tail       = 0.2  // the height of a tail, as a share of the layer's median
	)
	values := slices.Clone(c.values)
	level := max(deviations*c.noise, leak*floats.Max(values))
	return func(yield func(from, to int) bool) {
		for {
			first, end, excess := bestRun(values, level)
			if !(excess > max(clearly*level, least)) {
				return
			}
			from, to, _ := bestRun(values[first:end], max(level, tail*median(values[first:end])))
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

// softness returns how many values at each end of a list lie below half of its median.
func softness(values []float64) (atStart, atEnd int) {
	half := median(values) / 2
	isFull := func(value float64) bool { return value >= half }
	reversed := slices.Clone(values)
	slices.Reverse(reversed)
	return slices.IndexFunc(values, isFull), slices.IndexFunc(reversed, isFull)
}

// matterMap says where a volume holds sharp peaks of density. It is the sum of the voxels' cubes along y within each strip.
// Streaks and noise have as many dips as peaks, so their cubes cancel.
type matterMap struct {
	nx, nz int
	voxel  float64
	bottom float64             // the first layer's z
	ys     [stripCount]float64 // of the strips' middles
	cubes  []float64           // [strip][z][x], positive for bright matter
}

// findMatter back-projects a volume that is thicker than the field is wide, centred on the model's depth.
// It uses only fine detail, of which frost has little.
func (p *pyramid) findMatter(model *tiltModel) matterMap {
	const side = 170
	at := p.softLevel(side)
	p.pool.For(len(at.views), func(_, index int) {
		if view := at.views[index]; view.Pixels != nil {
			view.Subtract(blurred(view, 1))
		}
	})
	f := p.newFocusAt(at, model, 1.3*max(model.field[0], model.field[1]))
	g := f.projector.Geometry()
	m := matterMap{nx: g.NX, nz: g.NZ, voxel: f.pixel(), cubes: make([]float64, stripCount*g.NZ*g.NX)}
	m.bottom = model.depth - float64(g.NZ-1)/2*m.voxel
	for strip := range m.ys {
		_, y := f.inCell(strip*cellsAcross, 0.5, 0.5)
		m.ys[strip] = y * m.voxel
	}
	for y := range f.backProject(model) {
		p.pool.For(stripCount, func(_, strip int) {
			from, to := max(0, f.cellEdge(1, strip)-y), min(imageops.BandHeight, f.cellEdge(1, strip+1)-y)
			cubes := m.cubes[strip*len(f.volume):]
			for voxel := 0; voxel < len(f.volume) && from < to; voxel++ {
				var sum float32
				for _, value := range f.volume[voxel][from:to] {
					sum += value * value * value
				}
				cubes[voxel] += float64(sum)
			}
		})
	}
	return m
}
