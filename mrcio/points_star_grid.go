package mrcio

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	seriesPixelLabel   = "rlnTomoTiltSeriesPixelSize"
	detectorPixelLabel = "rlnDetectorPixelSize" // Å, or µm beside a magnification
	magnificationLabel = "rlnMagnification"
	opticsGroupLabel   = "rlnOpticsGroup"
)

// These labels can give the size of the pixel that coordinates count in, the likeliest first.
// RELION counts in the tilt series' pixels, pytom in its tomogram's, and Warp in those of the particles that it exports.
var (
	pixelLabels     = []string{seriesPixelLabel, detectorPixelLabel}
	warpPixelLabels = slices.Concat([]string{"rlnPixelSize", "rlnImagePixelSize"}, pixelLabels)
)

// starGrid says how the coordinates of a .star file lie in a tomogram. They are measured over the whole tomogram, either in pixels from
// the first pixel's centre, or in Å from the pixel at half of the size.
type starGrid struct {
	space      PointSpace
	optics     starTable // empty if the file has none
	isWarps    bool
	fractions  bool   // the coordinates from the corner are fractions of the tomogram's size
	pixelLabel string // empty if no column gives the pixel's size
}

// newStarGrid returns the likeliest grid for a table of particles, given one of its rows.
func newStarGrid(row labelled, others []starTable, space PointSpace) starGrid {
	g := starGrid{space: space}
	if at := slices.IndexFunc(others, func(t starTable) bool { return strings.EqualFold(t.block, "optics") && t.rows != nil }); at >= 0 {
		g.optics = others[at]
	}
	for _, label := range []string{tomogramLabel, micrographLabel} {
		g.isWarps = g.isWarps || strings.HasSuffix(row.cell(label), ".tomostar")
	}
	if stated := g.statedLabels(row); len(stated) > 0 {
		g.pixelLabel = stated[0]
	}
	return g
}

// statedLabels lists the labels under which a row, or its optics group, gives a usable pixel size.
func (g starGrid) statedLabels(row labelled) []string {
	labels := pixelLabels
	if g.isWarps {
		labels = warpPixelLabels
	}
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return g.space.VoxelSize == 0 || !(g.number(row, label) > 0) })
}

// number returns a particle's value under a label, or else that of its optics group, or else 0.
func (g starGrid) number(row labelled, label string) float64 {
	if hasLabels(row.labels, label) || !hasLabels(g.optics.labels, label) {
		return row.number(label)
	}
	column := indexOf(g.optics.labels, opticsGroupLabel)
	group := row.cell(opticsGroupLabel)
	at := slices.IndexFunc(g.optics.rows, func(optics tableRow) bool { return column >= 0 && optics.fields[column] == group })
	return g.optics.row(max(at, 0)).number(label)
}

// chooseUnit decides the unit of the particles' coordinates from the corner, and refuses them if it is in doubt.
func (g *starGrid) chooseUnit(particles starTable, coordinates [][3]float64) error {
	if areFractions(coordinates) {
		g.fractions = true
		g.pixelLabel = ""
		return nil
	}
	var reach [3]float64
	for _, point := range coordinates {
		for axis, value := range point {
			reach[axis] = max(reach[axis], value)
		}
	}
	if g.pixelLabel == "" {
		mayBeRELIONs := len(coordinates) < fewestInACorner && hasLabels(particles.labels, tomogramLabel)
		if g.space.Bin > 1 && g.holds(reach, 1) && !mayBeRELIONs {
			return fmt.Errorf("it gives no pixel size, and as unbinned pixels its coordinates would all lie in one corner; "+
				"add a column _%s with the size of their pixel in Å, or drop it on the volume that they were picked in", detectorPixelLabel)
		}
		return nil
	}
	// Warp's files state two pixel sizes. One that puts the particles outside the tomogram can't be that of their coordinates.
	first := particles.row(0)
	for _, label := range g.statedLabels(first) {
		trial := *g
		trial.pixelLabel = label
		if g.isWarps && g.holds(reach, trial.of(first).bin) {
			g.pixelLabel = label
			break
		}
	}
	return nil
}

// holds reports whether coordinates up to reach lie roughly inside the tomogram, if a voxel is bin of their pixels wide.
func (g starGrid) holds(reach [3]float64, bin float64) bool {
	const slack = 1.1
	for axis, size := range g.space.WholeSize {
		if reach[axis] > slack*bin*float64(size) {
			return false
		}
	}
	return true
}

// particleGrid is a [starGrid] for one particle, whose optics group and offset are its own.
type particleGrid struct {
	bin    float64    // the width of a voxel, in the particle's pixels
	pixel  float64    // Å; 0 if unknown
	centre [3]float64 // the voxel at which its centred coordinates are 0
	size   [3]float64 // of the whole tomogram, in the unit of its coordinates from the corner
	voxels [3]int     // of the whole tomogram
}

func (g starGrid) of(row labelled) particleGrid {
	const recalibration = 0.05 // Pixel sizes that differ by less than this share are those of one pixel.
	space := g.space
	p := particleGrid{bin: float64(max(space.Bin, 1)), voxels: space.WholeSize}
	p.pixel = space.VoxelSize / p.bin
	if stated := g.number(row, g.pixelLabel); stated > 0 && space.VoxelSize > 0 {
		if magnification := g.number(row, magnificationLabel); g.pixelLabel == detectorPixelLabel && magnification > 0 {
			stated *= 1e4 / magnification
		}
		isUnbinned := space.Bin > 0 && g.pixelLabel == seriesPixelLabel && math.Abs(stated/p.pixel-1) < recalibration
		if !isUnbinned {
			p.bin = space.VoxelSize / stated
		}
		p.pixel = stated
	}
	// RELION and Warp centre their first voxel on the first pixel. Other programs centre it on the pixels that it averages.
	half := 0.5 / p.bin
	if g.isWarps || g.fractions || space.Bin == 0 && startsOnFirstPixel.MatchString(space.Name) {
		half = 0.5
	}
	offset := refinedOffset(row, p.pixel)
	for axis, shift := range [3]float64{offset.X, offset.Y, offset.Z} {
		p.centre[axis] = space.WholeCentre[axis] + half - shift/p.bin
		p.size[axis] = p.bin * float64(space.WholeSize[axis])
	}
	if g.fractions {
		p.size = [3]float64{1, 1, 1}
	}
	return p
}

// refinedOffset returns how far a particle's coordinates lie from its refined centre, in pixels. The pixel size is 0 if unknown.
func refinedOffset(row labelled, pixel float64) r3.Vec {
	offset := row.vector(pixelOffsetLabels)
	if pixel > 0 && hasLabels(row.labels, offsetLabels[:]...) {
		offset = r3.Scale(1/pixel, row.vector(offsetLabels))
	}
	if offset == (r3.Vec{}) {
		return offset
	}
	return row.rotation(subtomogramLabels).MulVec(offset)
}

func (p particleGrid) fromCentred(angstroms [3]float64) (voxel [3]float64) {
	for axis, value := range angstroms {
		voxel[axis] = p.centre[axis] + value/p.pixel/p.bin
	}
	return voxel
}

func (p particleGrid) toCentred(voxel [3]float64) (angstroms [3]float64) {
	for axis, index := range voxel {
		angstroms[axis] = (index - p.centre[axis]) * p.bin * p.pixel
	}
	return angstroms
}

func (p particleGrid) fromCorner(coordinates [3]float64) (voxel [3]float64) {
	for axis, value := range coordinates {
		voxel[axis] = p.centre[axis] + (value/p.size[axis]-0.5)*float64(p.voxels[axis])
	}
	return voxel
}

func (p particleGrid) toCorner(voxel [3]float64) (coordinates [3]float64) {
	for axis, index := range voxel {
		coordinates[axis] = ((index-p.centre[axis])/float64(p.voxels[axis]) + 0.5) * p.size[axis]
	}
	return coordinates
}
