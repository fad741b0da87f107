package mrcio

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The limits allow 60 x 60 patches of 121 views. A parsed number or line takes far more memory than its text, so each has its own limit.
const (
	maxLocalBytes     = 64 << 20
	maxLocalNumbers   = 5_000_000
	maxLocalLines     = 1_500_000
	maxLocalLineBytes = 1 << 20
)

// LocalAlignment is the LOCALFILE of IMOD's tilt.com: a grid of patches, each with
// its own corrections to each view. Lengths are in pixels of PixelSize.
type LocalAlignment struct {
	Count       [2]int        // of patches along x and y
	Start, Step [2]float64    // of their centres in the whole aligned views, whose first pixel is 1
	PixelSize   float64       // Å; 0 if not given
	Patches     [][]LocalView // [patch][view], x fastest
}

// LocalView corrects one view for one patch.
type LocalView struct {
	Tilt, XTilt float64    // degrees to add
	ZFactors    [2]float64 // in place of the view's own
	Transform   Transform  // of the projected point
}

// ReadLocalAlignment reads IMOD's local alignments.
func ReadLocalAlignment(path string) (*LocalAlignment, error) {
	return readFile(path, maxLocalBytes, parseLocalAlignment)
}

func parseLocalAlignment(raw []byte) (*LocalAlignment, error) {
	if err := checkLocalSize(raw); err != nil {
		return nil, err
	}
	rows, err := parseLists(raw)
	if err != nil {
		return nil, err
	}
	if len(rows) < 2 {
		return nil, errors.New("the file is empty or holds no local alignments; copy it again from eTomo's folder")
	}
	head := append(slices.Clone(rows[0].values), 0, 0, 0)
	if len(rows[0].values) < 6 || min(asSection(head[0]), asSection(head[1])) < 1 || min(head[4], head[5]) < 1 || head[7] < 0 {
		return nil, rows[0].errorf("%.80q is not the grid of IMOD's local alignments, NX NY X0 Y0 STEPX STEPY; "+
			"check that it is the right file", rows[0].text)
	}
	local := &LocalAlignment{
		Count: [2]int{int(head[0]), int(head[1])}, Start: [2]float64(head[2:]), Step: [2]float64(head[4:]),
		PixelSize: head[7],
	}
	hasXTilts, hasZFactors := head[6] > 0, head[8] > 0
	lists := 1 // the count of values for each view, before the transforms
	if hasXTilts {
		lists++
	}
	if hasZFactors {
		lists += 2
	}
	rows = rows[1:]
	count := 0
	for _, row := range rows {
		count += len(row.values)
	}
	patches := local.Count[0] * local.Count[1]
	if count%(patches*(lists+6)) != 0 {
		return nil, fmt.Errorf("its %d numbers don't make %d x %d patches of equally many views: "+
			"it is cut off or has lost a value; copy it again", count, local.Count[0], local.Count[1])
	}
	views := count / (patches * (lists + 6))
	for range patches {
		var values []float64
		for len(values) < lists*views {
			values = append(values, rows[0].values...)
			rows = rows[1:]
		}
		if len(values) > lists*views || len(rows) < views {
			return nil, fmt.Errorf("its lists of angles don't fit %d views: it is cut off or has lost a line; copy it again", views)
		}
		patch, err := newLocalPatch(values, rows[:views], hasXTilts, hasZFactors)
		if err != nil {
			return nil, err
		}
		local.Patches = append(local.Patches, patch)
		rows = rows[views:]
	}
	return local, nil
}

// checkLocalSize refuses a file with too many numbers or lines. It counts in the raw bytes, so it allocates nothing.
func checkLocalSize(raw []byte) error {
	var numbers, lines, lineBytes, longestLine int
	var before byte
	isNumeral := func(b byte) bool { return b >= '0' && b <= '9' || b == '.' }
	for _, b := range raw {
		switch {
		case b == 0: // UTF-16 has one beside each character.
			continue
		case b == '\r' || b == '\n' && before != '\r':
			lines++
			lineBytes = 0
		case isNumeral(b) && !isNumeral(before):
			numbers++
		}
		lineBytes++
		longestLine = max(longestLine, lineBytes)
		before = b
	}
	if numbers > maxLocalNumbers || lines > maxLocalLines || longestLine > maxLocalLineBytes {
		return fmt.Errorf("it has %d numbers, and more of those or more or longer lines than any local alignment; "+
			"check that it is the right file", numbers)
	}
	return nil
}

// newLocalPatch builds a patch from its lists of angles and z factors, joined, and from a transform's row for each view.
func newLocalPatch(lists []float64, transforms []numberRow, hasXTilts, hasZFactors bool) ([]LocalView, error) {
	const maxDegrees = 45
	views := len(transforms)
	patch := make([]LocalView, views)
	for view, row := range transforms {
		v := row.values
		local := &patch[view]
		if len(v) != 6 {
			return nil, row.errorf("a transform of 6 numbers belongs here, and it has %d: "+
				"the file is cut off or has lost a line; copy it again", len(v))
		}
		local.Tilt = lists[view]
		if hasXTilts {
			local.XTilt = lists[views+view]
		}
		if hasZFactors {
			local.ZFactors = [2]float64(lists[len(lists)-2*(views-view):])
		}
		if max(math.Abs(local.Tilt), math.Abs(local.XTilt)) > maxDegrees || !areZFactors(local.ZFactors) {
			return nil, row.errorf("this view's local angles or z factors, in the lists above, are far too large; copy the file again")
		}
		var err error
		if local.Transform, err = transformOf(v, row.textLine); err != nil {
			return nil, err
		}
	}
	return patch, nil
}

// ReadZFactors reads the ZFACTORFILE of IMOD's tilt.com: for each view, how far a
// point moves along u and v for each step in z.
func ReadZFactors(path string) ([][2]float64, error) {
	return readSidecar(path, parseZFactors)
}

func parseZFactors(raw []byte) ([][2]float64, error) {
	return parseRows(raw, 2, "z factors; it needs two for each view", func(v []float64, line textLine) ([2]float64, error) {
		if !areZFactors([2]float64(v)) {
			return [2]float64{}, line.errorf("%.40q are no z factors, which lie near 0; check that it is the right file", line.text)
		}
		return [2]float64(v), nil
	})
}

func areZFactors(factors [2]float64) bool { return math.Hypot(factors[0], factors[1]) < 0.7 }

// numberRow is one line of a list of numbers that may go on over several lines.
type numberRow struct {
	textLine
	values []float64
}

// parseLists reads lines that may each have any count of numbers.
func parseLists(raw []byte) ([]numberRow, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	decimalCommas := !slices.ContainsFunc(lines, func(line textLine) bool { return slices.Contains([]byte(line.text), '.') })
	var rows []numberRow
	for _, line := range lines {
		fields := splitFields(line.text, decimalCommas)
		if len(splitFields(line.text, false)) == 0 || rows == nil && !isRow(line) {
			continue
		}
		values, err := tableRow{line, fields}.numbers(len(fields))
		if err != nil {
			return nil, err
		}
		if max(slices.Max(values), -slices.Min(values)) > maxSide {
			return nil, line.errorf("%.80q is out of range; correct it", line.text)
		}
		rows = append(rows, numberRow{line, values})
	}
	return rows, nil
}
