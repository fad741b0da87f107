package render

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Excerpt is the parts of a volume's file that some pictures need. It gives the same pixels as the whole volume.
type Excerpt struct {
	path   string
	header mrcio.Header
	parts  []*part
	sample []pick // for the histogram, by index
	values []float32
}

// part is a box of the volume, or only some of the box's lines.
type part struct {
	Block
	lines []int // the y of each, counted from the corner
}

type pick struct{ index, place int }

// NewExcerpt reads only a header. Ask for the parts, and then call [Excerpt.Read].
func NewExcerpt(path string) (*Excerpt, error) {
	header, err := mrcio.ReadHeader(path)
	return &Excerpt{path: path, header: header}, err
}

// Shape is the volume's size along x, y and z.
func (e *Excerpt) Shape() [3]int { return [3]int{e.header.NX, e.header.NY, e.header.NZ} }

// Grid is the volume's, as its header gives it.
func (e *Excerpt) Grid() Grid { return GridOf(e.outline()) }

// outline is the volume without its voxels.
func (e *Excerpt) outline() *mrcio.Volume {
	return &mrcio.Volume{NX: e.header.NX, NY: e.header.NY, NZ: e.header.NZ, VoxelSize: e.header.VoxelSize[0], Origin: e.header.Origin}
}

func (e *Excerpt) add(corner, size [3]int, lines []int) Block {
	volume := &mrcio.Volume{NX: size[0], NY: size[1], NZ: size[2], VoxelSize: e.header.VoxelSize[0]}
	e.parts = append(e.parts, &part{Block{corner, volume}, lines})
	return Block{corner, volume}
}

// Slices asks for those from first to last, with the slabs about them.
func (e *Excerpt) Slices(plane Plane, first, last, slab int) Block {
	_, _, through := plane.Axes()
	corner, size := [3]int{}, e.Shape()
	corner[through] = max(first-(slab-1)/2, 0)
	size[through] = min(last+slab/2+1, size[through]) - corner[through]
	return e.add(corner, size, nil)
}

// Section is one of the slices that a block from [Excerpt.Slices] holds.
func (b Block) Section(plane Plane, index, slab int) Section {
	return b.within(Section{Plane: plane, Index: index, Slab: slab})
}

// Row asks for what a figure shows about a point, with the volume on a grid. Call the function after [Excerpt.Read].
func (e *Excerpt) Row(grid Grid, position r3.Vec, thickness float64) func() FigureRow {
	shape, point, slab := e.Shape(), grid.Voxel(position), Source{Grid: grid}.slab(Slice{Thickness: thickness})
	if slab >= slices.Min(shape[:]) { // Blocks wouldn't tell which plane they are for.
		whole := e.add([3]int{}, shape, nil)
		return func() FigureRow {
			return FigureRow{Picture: Picture{Source: Source{Volume: whole.Volume, Grid: grid}}, Spectrum: Spectrum(whole.Volume)}
		}
	}
	var blocks Blocks
	for _, plane := range []Plane{XY, XZ, YZ} {
		if _, _, through := plane.Axes(); point[through] >= 0 && point[through] < shape[through] {
			blocks = append(blocks, e.Slices(plane, point[through], point[through], slab))
		}
	}
	// The lines that Spectrum would take.
	depth, side := min(shape[2], maxSpectrumSide), 64
	for side < max(min(shape[0], maxSpectrumSide), depth) {
		side *= 2
	}
	lines := make([]int, min(shape[1], spectrumSamples/(side*side)))
	for i := range lines {
		lines[i] = (2*i + 1) * shape[1] / (2 * len(lines))
	}
	tiles := e.add([3]int{0, 0, (shape[2] - depth) / 2}, [3]int{shape[0], len(lines), depth}, lines)
	return func() FigureRow {
		return FigureRow{Picture: Picture{Source: Source{Volume: e.outline(), Blocks: &blocks, Grid: grid}}, Spectrum: Spectrum(tiles.Volume)}
	}
}

// Histogram asks for the values that [NewHistogram] would take. Call the function after [Excerpt.Read].
func (e *Excerpt) Histogram() func() *Histogram {
	count, random := e.header.NX*e.header.NY*e.header.NZ, rand.New(rand.NewPCG(1, 1))
	values := make([]float32, min(count, histogramSamples))
	e.sample, e.values = make([]pick, len(values)), values
	for place := range values {
		e.sample[place] = pick{place, place}
		if count > histogramSamples {
			e.sample[place].index = random.IntN(count)
		}
	}
	slices.SortFunc(e.sample, func(a, b pick) int { return cmp.Compare(a.index, b.index) })
	return func() *Histogram { return NewHistogram(values) }
}

// Bytes is the memory that reading and drawing will take.
func (e *Excerpt) Bytes() int64 {
	area := int64(e.header.NX) * int64(e.header.NY)
	samples := area
	if e.header.AxisOrder != [3]int{1, 2, 3} { // Such a file is put in order as a whole.
		samples += 2 * area * int64(e.header.NZ)
	}
	for _, p := range e.parts {
		samples += 2 * int64(p.Volume.NX) * int64(p.Volume.NY) * int64(p.Volume.NZ)
	}
	return 4 * samples
}

// Read fills all that was asked for since it was last called, in one pass over the file.
func (e *Excerpt) Read(ctx context.Context) error {
	reader, err := mrcio.Open(e.path)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	parts, sample := e.parts, e.sample
	e.parts, e.sample = nil, nil
	end := 0
	for _, p := range parts {
		p.Volume.Data = make([]float32, p.Volume.NX*p.Volume.NY*p.Volume.NZ)
		end = max(end, p.Corner[2]+p.Volume.NZ)
	}
	if len(sample) > 0 {
		end = e.header.NZ
	}
	section := make([]float32, e.header.NX*e.header.NY)
	for z := range end {
		if err := cmp.Or(ctx.Err(), reader.ReadSection(section)); err != nil {
			return err
		}
		for ; len(sample) > 0 && sample[0].index < (z+1)*len(section); sample = sample[1:] {
			e.values[sample[0].place] = section[sample[0].index%len(section)]
		}
		for _, p := range parts {
			p.take(section, e.header.NX, z-p.Corner[2])
		}
	}
	return nil
}

// take copies the part's share of a section, which is at z within the part.
func (p *part) take(section []float32, width, z int) {
	if z < 0 || z >= p.Volume.NZ {
		return
	}
	for row := range p.Volume.NY {
		y := row
		if p.lines != nil {
			y = p.lines[row]
		}
		copy(p.Volume.Section(z)[row*p.Volume.NX:][:p.Volume.NX], section[(p.Corner[1]+y)*width+p.Corner[0]:])
	}
}
