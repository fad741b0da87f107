package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

var (
	starWord = regexp.MustCompile(`"[^"]*"|'[^']*'|#.*|\S+`)
	// plainStarValue needs no quotes.
	plainStarValue = regexp.MustCompile(`^[[:alnum:]][\w.+-]*$`)

	centredLabels = []string{"_rlnCenteredCoordinateXAngst", "_rlnCenteredCoordinateYAngst", "_rlnCenteredCoordinateZAngst"}
	cornerLabels  = []string{"_rlnCoordinateX", "_rlnCoordinateY", "_rlnCoordinateZ"}
)

const tomogramLabel, classLabel = "_rlnTomoName", "_rlnClassNumber"

// cornerOffset is what RELION 4's coordinate along an axis is, in binned voxels, at this tomogram's first voxel.
func (s PointSpace) cornerOffset(axis int, bin float64) float64 {
	return float64(s.WholeSize[axis]-1)/2 - s.WholeCentre[axis] + (bin-1)/2/bin
}

// formatStar gives RELION 5's columns if the voxel size is known, and RELION 4's if the binning is, or neither.
func formatStar(sets []PointSet, space PointSpace) []byte {
	centred, cornered, bin := space.VoxelSize > 0, space.Bin > 0 || space.VoxelSize == 0, float64(max(space.Bin, 1))
	labels := []string{tomogramLabel}
	if centred {
		labels = append(labels, centredLabels...)
	}
	if cornered {
		labels = append(labels, cornerLabels...)
	}
	if len(sets) > 1 {
		labels = append(labels, classLabel)
	}
	text := []byte("data_particles\n\nloop_\n")
	for i, label := range labels {
		text = fmt.Appendf(text, "%s #%d\n", label, i+1)
	}
	name := safefile.Printable(space.Name)
	if !plainStarValue.MatchString(name) || strings.HasPrefix(name, "data_") || name == "loop_" {
		name = `"` + strings.ReplaceAll(name, `"`, "_") + `"`
	}
	for class, set := range sets {
		for _, point := range set.Points {
			text = append(text, name...)
			for axis := 0; centred && axis < 3; axis++ {
				text = fmt.Appendf(text, " %.3f", (point[axis]-space.WholeCentre[axis])*space.VoxelSize)
			}
			for axis := 0; cornered && axis < 3; axis++ {
				text = fmt.Appendf(text, " %.3f", (point[axis]+space.cornerOffset(axis, bin))*bin)
			}
			if len(sets) > 1 {
				text = fmt.Appendf(text, " %d", class+1)
			}
			text = append(text, '\n')
		}
	}
	return text
}

// starLoop is one table of a .star file.
type starLoop struct {
	labels []string
	rows   []tableRow
}

// columns finds some labels, and is nil unless all are there.
func (l starLoop) columns(labels ...string) (columns []int) {
	for _, label := range labels {
		at := slices.IndexFunc(l.labels, func(own string) bool { return strings.EqualFold(own, label) })
		if at < 0 {
			return nil
		}
		columns = append(columns, at)
	}
	return columns
}

func parseStarLoops(raw []byte) ([]starLoop, error) {
	text, err := DecodeText(raw)
	if err != nil {
		return nil, err
	}
	var loops []starLoop
	inLoop := false
	for i, line := range strings.Split(typography.Replace(text), "\n") {
		row := tableRow{textLine{number: i + 1}, slices.DeleteFunc(starWord.FindAllString(line, -1), func(word string) bool { return word[0] == '#' })}
		if len(row.fields) == 0 {
			continue
		}
		switch first, last := strings.ToLower(row.fields[0]), len(loops)-1; {
		case first == "loop_":
			loops, inLoop = append(loops, starLoop{}), true
		case !inLoop:
		case first[0] == '_' && loops[last].rows == nil:
			loops[last].labels = append(loops[last].labels, row.fields[0])
		case first[0] == '_', strings.HasPrefix(first, "data_") && len(row.fields) == 1:
			inLoop = false
		case len(row.fields) != len(loops[last].labels):
			return nil, row.errorf("it has %d values for %d columns; the file is cut off, or a name with spaces lacks its quotes", len(row.fields), len(loops[last].labels))
		default:
			loops[last].rows = append(loops[last].rows, row)
		}
	}
	return loops, nil
}

// parseStar takes a tomogram's points, with a set for each class.
func parseStar(raw []byte, space PointSpace) (sets []PointSet, err error) {
	loops, err := parseStarLoops(raw)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(loops, func(l starLoop) bool { return l.columns(centredLabels...) != nil || l.columns(cornerLabels...) != nil })
	if at < 0 {
		return nil, fmt.Errorf("it has no table with %s or %s, and y and z; give a file of particles", centredLabels[0], cornerLabels[0])
	}
	loop := loops[at]
	columns, unit, offsets := loop.columns(centredLabels...), space.VoxelSize, space.WholeCentre
	if columns == nil || unit == 0 {
		columns, unit = loop.columns(cornerLabels...), cmp.Or(float64(space.Bin), starBinning(loops, space.VoxelSize), 1)
		for axis := range offsets {
			offsets[axis] = -space.cornerOffset(axis, unit)
		}
	}
	if columns == nil {
		return nil, errors.New("its positions are in Å, and the tomogram's voxel size is unknown; give the pixel size")
	}
	rows, err := loop.rowsOf(space.Name)
	if err != nil {
		return nil, err
	}
	class := loop.columns(classLabel)
	for _, row := range rows {
		var point [3]float64
		for axis, column := range columns {
			value, err := row.value(column)
			if err != nil {
				return nil, err
			}
			point[axis] = value/unit + offsets[axis]
		}
		name := ""
		if class != nil {
			name = "class " + row.fields[class[0]]
		}
		sets = withPoint(sets, name, point)
	}
	return sets, nil
}

// starBinning is a voxel's size in the pixels of the file's tilt series, or 0 if either is unknown.
func starBinning(loops []starLoop, voxelSize float64) float64 {
	for _, loop := range loops {
		if column := loop.columns("_rlnTomoTiltSeriesPixelSize"); column != nil && loop.rows != nil {
			if size, err := loop.rows[0].value(column[0]); err == nil && size > 0 {
				return voxelSize / size
			}
		}
	}
	return 0
}

// rowsOf gives all rows if they are of one tomogram. Otherwise it takes the one with the longest name that ours starts with.
func (l starLoop) rowsOf(tomogram string) ([]tableRow, error) {
	column := l.columns(tomogramLabel)
	if column == nil {
		column = l.columns("_rlnMicrographName")
	}
	if column == nil {
		return l.rows, nil
	}
	byName := map[string][]tableRow{}
	for _, row := range l.rows {
		name := filepath.Base(strings.Trim(row.fields[column[0]], `"'`))
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".tomostar"), ".mrc")
		byName[name] = append(byName[name], row)
	}
	if len(byName) <= 1 {
		return l.rows, nil
	}
	names := slices.Sorted(maps.Keys(byName))
	for _, name := range slices.Backward(names) {
		if strings.HasPrefix(tomogram+"_", name+"_") {
			return byName[name], nil
		}
	}
	return nil, fmt.Errorf("it has the points of %d tomograms, such as %.60q, and none is named %q; keep only this one's rows", len(names), names[0], tomogram)
}
