package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Mdoc holds the description of a tilt series in an .mdoc file of SerialEM or Tomography 5.
type Mdoc struct {
	Tilts
	ImageSize [2]int  // 0 if not given
	PixelSize float64 // Å; 0 if not given
	Voltage   float64 // kV; 0 if not given
	// TargetDefocus is the median defocus that the microscope aimed for, in Å with underfocus positive; 0 if not given.
	TargetDefocus float64
	TiltAxis      *float64 // degrees from y; nil if not given

	// Times says when each view was recorded, by the microscope's clock but marked as UTC. It is nil if they aren't given.
	Times []time.Time

	// Exposures has an entry for each view, or is nil if the file names no movie.
	Exposures []Exposure

	// HasGaps says that some ZValue is missing, as when a program has removed views and their blocks.
	HasGaps bool
	// WhyNoOrder says why the file's times don't give the order of acquisition. It is empty if they do, or if there are none.
	WhyNoOrder string
}

// ReadMdoc reads the .mdoc file of a tilt series. It refuses those of montages and frames.
func ReadMdoc(path string) (*Mdoc, error) {
	return readSidecar(path, parseMdoc)
}

// ReadMdocHead reads only the values of an .mdoc that hold for the whole series. It is for a file whose views' blocks are damaged.
func ReadMdocHead(path string) (*Mdoc, error) {
	return readSidecar(path, func(raw []byte) (*Mdoc, error) {
		lines, err := splitLines(raw)
		if err != nil {
			return nil, err
		}
		blocks := 0
		second := slices.IndexFunc(lines, func(line textLine) bool {
			if key, _ := splitMdocLine(line); key == "zvalue" {
				blocks++
			}
			return blocks == 2
		})
		if second < 0 {
			return nil, errors.New("the file is cut off before its second block; copy it again")
		}
		global, views, err := splitMdoc(lines[:second])
		if err != nil {
			return nil, err
		}
		return parseMdocHead(lines, global, views), nil
	})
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

// mdocView is the block of a section of the stack.
type mdocView struct {
	mdocBlock
	section int // its ZValue
}

func parseMdoc(raw []byte) (*Mdoc, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	global, views, err := splitMdoc(lines)
	if err != nil {
		return nil, err
	}
	if err := checkLastBlock(lines[len(lines)-1], views); err != nil {
		return nil, err
	}
	mdoc := parseMdocHead(lines, global, views)
	for _, view := range views {
		line, ok := view.mdocBlock["tiltangle"]
		if !ok {
			return nil, fmt.Errorf("[ZValue = %d] has no TiltAngle: the file is cut off, or not that of a tilt series", view.section)
		}
		angle, err := parseValues(line, line.text, 1)
		if err != nil {
			return nil, err
		}
		mdoc.Angles = append(mdoc.Angles, angle[0])
	}
	mdoc.HasGaps = views[len(views)-1].section >= len(views)
	mdoc.Doses = column(views, func(view mdocView) (float64, bool) {
		dose := cmp.Or(view.number("exposuredose"), view.frameDoses())
		return dose, dose > 0
	})
	mdoc.readOrder(views)
	mdoc.Exposures = readExposures(global, views)
	return mdoc, nil
}

// parseMdocHead reads the values that hold for all views.
func parseMdocHead(lines []textLine, global mdocBlock, views []mdocView) *Mdoc {
	mdoc := &Mdoc{TiltAxis: mdocTiltAxis(lines, views[0].mdocBlock)}
	if line, ok := global["imagesize"]; ok {
		if size, err := parseValues(line, line.text, 2); err == nil && min(size[0], size[1]) >= 1 && max(size[0], size[1]) <= maxSide {
			mdoc.ImageSize = [2]int{int(size[0]), int(size[1])}
		}
	}
	for _, block := range []mdocBlock{views[0].mdocBlock, global} {
		if size := block.number("pixelspacing"); size > 0 {
			mdoc.PixelSize = size
		}
		if voltage := block.number("voltage"); voltage > 0 {
			mdoc.Voltage = voltage
		}
	}
	targets := column(views, func(view mdocView) (float64, bool) { return -1e4 * view.number("targetdefocus"), true })
	slices.Sort(targets)
	mdoc.TargetDefocus = max(0, targets[len(targets)/2])
	return mdoc
}

// checkLastBlock refuses a file that ends on a TiltAngle although its other blocks have keys after theirs: the angle may be cut short.
func checkLastBlock(last textLine, views []mdocView) error {
	goesOn := 0
	for _, view := range views {
		for _, line := range view.mdocBlock {
			if line.number > view.mdocBlock["tiltangle"].number {
				goesOn++
				break
			}
		}
	}
	if goesOn > 1 && goesOn == len(views)-1 && strings.HasPrefix(strings.ToLower(last.text), "tiltangle") {
		return last.errorf("the file is cut off in its last block; copy it again")
	}
	return nil
}

// mdocTiltAxis reads the tilt axis from the title. SerialEM's "Tilt axis angle" is the axis itself. Tomography 5's "TiltAxisAngle" has
// had three meanings, which the first view's RotationAngle tells apart.
func mdocTiltAxis(lines []textLine, first mdocBlock) *float64 {
	at := slices.IndexFunc(lines, func(line textLine) bool { return tiltAxisPattern.MatchString(line.text) })
	if at < 0 {
		return nil
	}
	title, ok := parseTiltAxis(lines[at].text)
	_, hasRotation := first["rotationangle"]
	rotation := first.number("rotationangle")
	is := func(angle float64) bool { return math.Abs(math.Remainder(title-angle, 360)) <= 0.11 }
	switch {
	case !ok:
		return nil
	case !hasRotation || !strings.Contains(strings.ToLower(lines[at].text), "tiltaxisangle"):
		return &title
	case is(-rotation - 90):
		return &rotation
	case is(rotation - 90):
		return &title
	case is(90 - rotation):
		return new(-title)
	}
	return nil
}

// splitMdoc returns the global values and each section's, in the order of their numbers.
func splitMdoc(lines []textLine) (global mdocBlock, views []mdocView, err error) {
	global = mdocBlock{}
	current := global
	bySection := map[int]mdocBlock{}
	for _, line := range lines {
		key, value := splitMdocLine(line)
		line.text = value
		switch key {
		case "frameset":
			return nil, nil, errors.New("it describes a set of movie frames, not a tilt series; give the stack's own .mdoc")
		case "montsection", "piececoordinates":
			return nil, nil, errors.New("it describes a montage, not a tilt series; give the .mdoc of a tilt series")
		case "zvalue":
			number, ok := parseNumber(line.text)
			section := asSection(number)
			if !ok && line.number == lines[len(lines)-1].number {
				return nil, nil, line.errorf("the file is cut off in its last block; copy it again")
			}
			if !ok || section < 0 || bySection[section] != nil {
				return nil, nil, line.errorf("ZValue %.20q is not a new section's number; each view needs its own", line.text)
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
	for _, section := range slices.Sorted(maps.Keys(bySection)) {
		views = append(views, mdocView{bySection[section], section})
	}
	return global, views, nil
}

// splitMdocLine returns a line's key in lower case, and its value.
func splitMdocLine(line textLine) (key, value string) {
	key, value, _ = strings.Cut(strings.Trim(line.text, "[]"), "=")
	return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
}

// number returns the number under a key, or 0 if there is none.
func (b mdocBlock) number(key string) float64 {
	values, err := parseValues(b[key], b[key].text, 1)
	if err != nil {
		return 0
	}
	return values[0]
}

// column returns a value for each view, or nil if a view lacks it.
func column(views []mdocView, get func(mdocView) (float64, bool)) []float64 {
	values := make([]float64, len(views))
	for i, view := range views {
		var ok bool
		values[i], ok = get(view)
		if !ok {
			return nil
		}
	}
	return values
}
