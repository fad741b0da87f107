package render

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Excerpt reads from a volume's file only the parts that some pictures need. It gives the same pixels as the whole volume would.
type Excerpt struct {
	path   string
	header mrcio.Header
	parts  []*part
	sample []pick // the voxels for the histogram, sorted by their index in the volume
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

// Shape returns the volume's size along x, y and z.
func (e *Excerpt) Shape() [3]int { return [3]int{e.header.NX, e.header.NY, e.header.NZ} }

// Grid returns the volume's grid, as its header gives it.
func (e *Excerpt) Grid() Grid { return GridOf(e.Hollow()) }

// Hollow returns the volume without its voxels.
func (e *Excerpt) Hollow() *mrcio.Volume {
	return &mrcio.Volume{NX: e.header.NX, NY: e.header.NY, NZ: e.header.NZ, VoxelSize: e.header.VoxelSize[0], Origin: e.header.Origin}
}

func (e *Excerpt) add(corner, size [3]int, lines []int) Block {
	volume := &mrcio.Volume{NX: size[0], NY: size[1], NZ: size[2], VoxelSize: e.header.VoxelSize[0]}
	e.parts = append(e.parts, &part{Block{corner, volume}, lines})
	return Block{corner, volume}
}

// Slices asks for a plane's slices from first to last, with the slab around each. The block is filled by [Excerpt.Read].
func (e *Excerpt) Slices(plane Plane, first, last, slab int) Block {
	_, _, through := plane.Axes()
	corner := [3]int{}
	size := e.Shape()
	corner[through] = max(first-(slab-1)/2, 0)
	size[through] = min(last+slab/2+1, size[through]) - corner[through]
	return e.add(corner, size, nil)
}

// Central asks for the XY and the XZ slab through the volume's middle, where a view starts. Neither needs a pass over a plain file.
func (e *Excerpt) Central(slab int) (xy, xz Block) {
	y, z := e.header.NY/2, e.header.NZ/2
	return e.Slices(XY, z, z, slab), e.Slices(XZ, y, y, slab)
}

// Whole asks for all of the volume. Unlike [mrcio.Read], the reading can be cancelled.
func (e *Excerpt) Whole() *mrcio.Volume {
	whole := e.add([3]int{}, e.Shape(), nil).Volume
	whole.Origin = e.header.Origin
	return whole
}

// Section returns one of the slices that a block from [Excerpt.Slices] holds.
func (b Block) Section(plane Plane, index, slab int) Section {
	return b.within(Section{Plane: plane, Index: index, Slab: slab})
}

// Row asks for the parts that a figure shows around a position, with the volume placed on a grid. Call
// the returned function after [Excerpt.Read].
func (e *Excerpt) Row(grid Grid, position r3.Vec, thickness float64) func() FigureRow {
	shape := e.Shape()
	point := grid.Voxel(position)
	slab := Source{Grid: grid}.slab(Slice{Thickness: thickness})
	if slab >= slices.Min(shape[:]) { // The shape of such a thick block wouldn't tell which plane it is for.
		whole := e.Whole()
		return func() FigureRow {
			return FigureRow{Picture: Picture{Source: Source{Volume: whole, Grid: grid}}, Spectrum: Spectrum(whole)}
		}
	}
	var blocks Blocks
	for _, plane := range []Plane{XY, XZ, YZ} {
		if _, _, through := plane.Axes(); point[through] >= 0 && point[through] < shape[through] {
			blocks = append(blocks, e.Slices(plane, point[through], point[through], slab))
		}
	}
	depth := min(shape[2], maxSpectrumSide)
	_, lines := spectrumTiles(shape)
	tiles := e.add([3]int{0, 0, (shape[2] - depth) / 2}, [3]int{shape[0], len(lines), depth}, lines)
	return func() FigureRow {
		source := Source{Volume: e.Hollow(), Blocks: &blocks, Grid: grid}
		return FigureRow{Picture: Picture{Source: source}, Spectrum: Spectrum(tiles.Volume)}
	}
}

// Histogram asks for the values that [NewHistogram] would sample. Call the returned function after [Excerpt.Read].
func (e *Excerpt) Histogram() func() *Histogram {
	e.sample = nil
	for place, index := range sampleIndices(e.header.NX * e.header.NY * e.header.NZ) {
		e.sample = append(e.sample, pick{index, place})
	}
	slices.SortFunc(e.sample, func(a, b pick) int { return cmp.Compare(a.index, b.index) })
	values := make([]float32, len(e.sample))
	e.values = values
	return func() *Histogram { return NewHistogram(values) }
}

// Bytes returns the memory that reading and drawing will take.
func (e *Excerpt) Bytes() int64 {
	area := int64(e.header.NX) * int64(e.header.NY)
	samples := area
	if e.header.AxisOrder != [3]int{1, 2, 3} { // Such a file is read whole, to put its axes in order.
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
	defer func() { _ = reader.Close() }() // The file was only read.
	parts, sample := e.parts, e.sample
	e.parts, e.sample = nil, nil
	end := 0
	for _, p := range parts {
		p.Volume.Data = make([]float32, p.Volume.NX*p.Volume.NY*p.Volume.NZ)
		end = max(end, p.Corner[2]+p.Volume.NZ)
	}
	isScattered := func(p *part) bool { return p.Volume.NX < e.header.NX || p.lines != nil }
	if len(sample) > 0 {
		end = e.header.NZ
	} else if reader.CanSeek() && !slices.ContainsFunc(parts, isScattered) {
		return readDirectly(ctx, reader, parts)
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

// readDirectly fills parts that consist of whole rows, and reads nothing else of the file.
func readDirectly(ctx context.Context, reader *mrcio.Reader, parts []*part) error {
	for _, p := range parts {
		for z := range p.Volume.NZ {
			if err := cmp.Or(ctx.Err(), reader.ReadRowsAt(p.Volume.Section(z), p.Corner[1], p.Corner[2]+z)); err != nil {
				return err
			}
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
