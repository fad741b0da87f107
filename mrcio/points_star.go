package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

var (
	centredLabels = []string{"rlnCenteredCoordinateXAngst", "rlnCenteredCoordinateYAngst", "rlnCenteredCoordinateZAngst"}
	cornerLabels  = []string{"rlnCoordinateX", "rlnCoordinateY", "rlnCoordinateZ"}
)

const (
	tomogramLabel   = "rlnTomoName"
	micrographLabel = "rlnMicrographName"
	classLabel      = "rlnClassNumber"
)

func (t starTable) hasPositions() bool {
	return hasLabels(t.labels, centredLabels...) || hasLabels(t.labels, cornerLabels...)
}

// parseStar reads the points of one tomogram, with a set for each class.
func parseStar(raw []byte, space PointSpace) (sets []PointSet, err error) {
	tables, err := parseStarTables(raw)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(tables, starTable.hasPositions)
	if at < 0 {
		return nil, fmt.Errorf("it has no table with _%s or _%s, and y and z; give a file of particles", centredLabels[0], cornerLabels[0])
	}
	particles, err := tables[at].ofTomogram(cmp.Or(space.Alias, space.Name))
	if err != nil || particles.rows == nil {
		return nil, err
	}
	if len(particles.rows) > MaxPoints {
		return nil, tooManyPoints(len(particles.rows))
	}
	others := slices.Delete(tables, at, at+1)
	grid, points, err := readPositions(particles, others, space)
	if err != nil {
		return nil, err
	}
	table := &PointTable{
		Tomogram: safefile.Printable(particles.row(0).cell(tomogramLabel)), Cornered: hasLabels(particles.labels, cornerLabels...),
		Fractions: grid.fractions, PixelLabel: grid.pixelLabel,
	}
	for _, other := range others {
		table.Others += string(other.appendTo(nil)) + "\n"
	}
	rewritten := slices.Concat(centredLabels, cornerLabels, []string{tomogramLabel})
	labels, cellsOf := otherColumns(particles.labels, func(column int) bool { return indexOf(rewritten, particles.labels[column]) >= 0 })
	table.Labels = labels
	for i, point := range points {
		name := ""
		if class := particles.row(i).cell(classLabel); class != "" {
			name = "class " + class
		}
		sets = withPoint(sets, name, point, table, cellsOf(particles.rows[i].fields))
	}
	return sets, nil
}

// readPositions finds the grid that a table of particles is measured on, and returns their positions in voxels.
func readPositions(particles starTable, others []starTable, space PointSpace) (grid starGrid, points [][3]float64, err error) {
	grid = newStarGrid(particles.row(0), others, space)
	if hasLabels(particles.labels, centredLabels...) && space.VoxelSize > 0 {
		points, err = particles.triples(centredLabels)
		for i := range points {
			points[i] = grid.of(particles.row(i)).fromCentred(points[i])
		}
		return grid, points, err
	}
	if !hasLabels(particles.labels, cornerLabels...) {
		return grid, nil, errors.New("its positions are in Å, and the tomogram's voxel size is unknown; give the pixel size")
	}
	points, err = particles.triples(cornerLabels)
	if err == nil {
		err = grid.chooseUnit(particles, points)
	}
	for i := range points {
		points[i] = grid.of(particles.row(i)).fromCorner(points[i])
	}
	return grid, points, err
}

func (t starTable) triples(labels []string) ([][3]float64, error) {
	return triplesOf(t.rows, [3]int{indexOf(t.labels, labels[0]), indexOf(t.labels, labels[1]), indexOf(t.labels, labels[2])})
}

// formatStar writes RELION 5's centred coordinates if the voxel size is known. It writes RELION 4's coordinates from the corner if the
// binning is known or the voxel size isn't. Points that came from a .star file keep its other columns and tables, and its unit.
func formatStar(sets []PointSet, space PointSpace) ([]byte, error) {
	table, err := mergeTables(sets)
	if err != nil {
		return nil, err
	}
	others, err := parseStarTables([]byte(table.Others))
	if err != nil {
		return nil, err
	}
	name := StarName(sets, space)
	if len(sets) > 1 && !hasLabels(table.Labels, classLabel) {
		table.add(classLabel, "")
	}
	grid := table.settleGrid(name, others, space)
	isCentred := space.VoxelSize > 0
	isCornered := table.Cornered || space.Bin > 0 || !isCentred

	particles := starTable{block: "particles", labels: []string{tomogramLabel}}
	if isCentred {
		particles.labels = append(particles.labels, centredLabels...)
	}
	if isCornered {
		particles.labels = append(particles.labels, cornerLabels...)
	}
	particles.labels = append(particles.labels, table.Labels...)
	for i, class := range classesOf(sets) {
		if at := indexOf(table.Labels, classLabel); at >= 0 {
			table.fillers[at] = class
		}
		for index, point := range sets[i].Points {
			row := table.rowOf(sets[i], index)
			fields := []string{name}
			if isCentred {
				fields = appendTriple(fields, grid.of(row).toCentred(point), 3)
			}
			if isCornered {
				fields = appendTriple(fields, grid.of(row).toCorner(point), map[bool]int{false: 3, true: 7}[grid.fractions])
			}
			particles.rows = append(particles.rows, tableRow{fields: append(fields, row.cells...)})
		}
	}
	return particles.appendTo([]byte(table.Others)), nil
}

// settleGrid returns the grid that the table is written on. It adds a column for the pixel's size if the table doesn't give that.
func (m *mergedTable) settleGrid(name string, others []starTable, space PointSpace) starGrid {
	named := labelled{append([]string{tomogramLabel}, m.Labels...), append(Row{name}, m.fillers...)}
	grid := newStarGrid(named, others, space)
	grid.fractions = m.Fractions
	if slices.Contains(grid.statedLabels(named), m.PixelLabel) {
		grid.pixelLabel = m.PixelLabel
	}
	if grid.pixelLabel != "" || grid.fractions || space.VoxelSize == 0 {
		return grid
	}
	grid.pixelLabel = seriesPixelLabel
	if space.Bin == 0 {
		grid.pixelLabel = detectorPixelLabel
	}
	if !hasLabels(m.Labels, grid.pixelLabel) {
		m.add(grid.pixelLabel, strconv.FormatFloat(space.VoxelSize/float64(max(space.Bin, 1)), 'f', -1, 32))
	}
	return grid
}

// classesOf returns each set's class: the one that it was read with, or else a new number above all of those.
func classesOf(sets []PointSet) (classes []string) {
	highest := 0
	for _, set := range sets {
		class := set.firstCell(classLabel)
		number, _ := strconv.Atoi(class) // A class that isn't a number can't clash with a new one.
		classes = append(classes, class)
		highest = max(highest, number)
	}
	for i, class := range classes {
		if class == "" {
			highest++
			classes[i] = strconv.Itoa(highest)
		}
	}
	return classes
}

func appendTriple(fields []string, values [3]float64, decimals int) []string {
	for _, value := range values {
		fields = append(fields, strconv.FormatFloat(value, 'f', decimals, 64))
	}
	return fields
}
