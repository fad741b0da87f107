package mrcio

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Mdoc is what the .mdoc file of SerialEM or Tomography 5 says of a tilt series.
type Mdoc struct {
	Tilts
	ImageSize [2]int   // 0 if not given
	PixelSize float64  // Å; 0 if not given
	Voltage   float64  // kV; 0 if not given
	TiltAxis  *float64 // degrees from y; nil if not given
}

// ReadMdoc reads the .mdoc file of a tilt series. It refuses those of montages and frames.
func ReadMdoc(path string) (*Mdoc, error) {
	return readSidecar(path, parseMdoc)
}

var tiltAxisPattern = regexp.MustCompile(`(?i)tilt\s*axis\s*(?:rotation\s*)?angle\s*=\s*([+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)`)

func parseTiltAxis(title string) (float64, bool) {
	match := tiltAxisPattern.FindStringSubmatch(title)
	if match == nil {
		return 0, false
	}
	return parseNumber(strings.ReplaceAll(match[1], ",", "."))
}

// mdocBlock holds values by their keys in lower case.
type mdocBlock map[string]textLine

func parseMdoc(raw []byte) (*Mdoc, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	mdoc := &Mdoc{}
	for _, line := range lines {
		if axis, ok := parseTiltAxis(line.text); ok {
			mdoc.TiltAxis = &axis
			break
		}
	}
	global, views, err := splitMdoc(lines)
	if err != nil {
		return nil, err
	}
	for i, view := range views {
		line, ok := view["tiltangle"]
		if !ok {
			return nil, fmt.Errorf("[ZValue = %d] has no TiltAngle: the file is cut off, or not that of a tilt series", i)
		}
		angle, err := parseValues(line, line.text, 1)
		if err != nil {
			return nil, err
		}
		mdoc.Angles = append(mdoc.Angles, angle[0])
	}
	if line, ok := global["imagesize"]; ok {
		if size, err := parseValues(line, line.text, 2); err == nil && min(size[0], size[1]) >= 1 && max(size[0], size[1]) <= maxSide {
			mdoc.ImageSize = [2]int{int(size[0]), int(size[1])}
		}
	}
	for _, block := range []mdocBlock{views[0], global} {
		if size := block.number("pixelspacing"); size > 0 {
			mdoc.PixelSize = size
		}
		if voltage := block.number("voltage"); voltage > 0 {
			mdoc.Voltage = voltage
		}
	}
	mdoc.Doses = column(views, func(view mdocBlock) (float64, bool) {
		dose := view.number("exposuredose")
		return dose, dose > 0
	})
	mdoc.Order = acquisitionOrder(views)
	return mdoc, nil
}

// splitMdoc returns the global values and each section's, in stack order.
func splitMdoc(lines []textLine) (global mdocBlock, views []mdocBlock, err error) {
	global = mdocBlock{}
	current, bySection := global, map[int]mdocBlock{}
	for _, line := range lines {
		key, value, _ := strings.Cut(strings.Trim(line.text, "[]"), "=")
		key, line.text = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch key {
		case "frameset":
			return nil, nil, errors.New("it describes a set of movie frames, not a tilt series; give the stack's own .mdoc")
		case "montsection", "piececoordinates":
			return nil, nil, errors.New("it describes a montage, not a tilt series; give the .mdoc of a tilt series")
		case "zvalue":
			number, ok := parseNumber(line.text)
			section := asSection(number)
			if !ok || section < 0 || bySection[section] != nil {
				return nil, nil, line.errorf("ZValue %.20q is not a new section's number; each view needs its own, from 0", line.text)
			}
			current = mdocBlock{}
			bySection[section] = current
		default:
			current[key] = line
		}
	}
	if len(bySection) == 0 {
		return nil, nil, errors.New("the file is empty or has no [ZValue] block, so it is not the .mdoc of a tilt series")
	}
	for section := range len(bySection) {
		if bySection[section] == nil {
			return nil, nil, fmt.Errorf("[ZValue = %d] is missing; number the blocks from 0 in the stack's order", section)
		}
		views = append(views, bySection[section])
	}
	return global, views, nil
}

// number is 0 if the block has none for the key.
func (b mdocBlock) number(key string) float64 {
	values, err := parseValues(b[key], b[key].text, 1)
	if err != nil {
		return 0
	}
	return values[0]
}

// seconds reads DateTime.
func (b mdocBlock) seconds() (float64, bool) {
	text := strings.Join(strings.Fields(b["datetime"].text), " ")
	for _, layout := range []string{"2-Jan-06 15:04:05", "2-Jan-2006 15:04:05", time.DateTime} {
		if moment, err := time.Parse(layout, text); err == nil {
			return float64(moment.Unix()), true
		}
	}
	return 0, false
}

// column returns a value for each view, or nil if a view lacks it.
func column(views []mdocBlock, get func(mdocBlock) (float64, bool)) []float64 {
	values := make([]float64, len(views))
	for i, view := range views {
		var ok bool
		if values[i], ok = get(view); !ok {
			return nil
		}
	}
	return values
}

func acquisitionOrder(views []mdocBlock) []int {
	priorDose := func(view mdocBlock) (float64, bool) {
		return view.number("priorrecorddose"), true // The first view may have none.
	}
	for _, get := range []func(mdocBlock) (float64, bool){priorDose, mdocBlock.seconds} {
		keys := column(views, get)
		distinct := make(map[float64]bool)
		for _, key := range keys {
			distinct[key] = true
		}
		if len(distinct) == len(views) {
			return ranks(keys)
		}
	}
	return nil
}
