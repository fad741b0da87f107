package mrcio

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Mdoc is what the .mdoc file of SerialEM or Tomography 5 says of a tilt series.
type Mdoc struct {
	Tilts
	ImageSize [2]int  // 0 if not given
	PixelSize float64 // Å; 0 if not given
	Voltage   float64 // kV; 0 if not given
	// TargetDefocus is the median of what the microscope aimed for, in Å with underfocus positive; 0 if not given.
	TargetDefocus float64
	TiltAxis      *float64 // degrees from y; nil if not given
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
	global, views, err := splitMdoc(lines)
	if err != nil {
		return nil, err
	}
	if err := checkLastBlock(lines[len(lines)-1], views); err != nil {
		return nil, err
	}
	mdoc := &Mdoc{TiltAxis: mdocTiltAxis(lines, views[0])}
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
	targets := column(views, func(view mdocBlock) (float64, bool) { return -1e4 * view.number("targetdefocus"), true })
	slices.Sort(targets)
	mdoc.TargetDefocus = max(0, targets[len(targets)/2])
	mdoc.Doses = column(views, func(view mdocBlock) (float64, bool) {
		dose := view.number("exposuredose")
		return dose, dose > 0
	})
	// Every view but the first has had some dose, where the file keeps count.
	prior := column(views, func(view mdocBlock) (float64, bool) { return view.number("priorrecorddose"), true })
	if len(views) > 1 && slices.Min(prior) >= 0 && areDistinct(prior) {
		mdoc.Order, mdoc.PriorDoses = ranks(prior), prior
	} else if moments := momentsOf(views); moments != nil && areDistinct(moments) {
		mdoc.Order = ranks(moments)
	}
	return mdoc, nil
}

// checkLastBlock refuses a file that ends at a TiltAngle which elsewhere has more keys after it: the number may be cut short.
func checkLastBlock(last textLine, views []mdocBlock) error {
	goesOn := 0
	for _, view := range views {
		for _, line := range view {
			if line.number > view["tiltangle"].number {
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

// mdocTiltAxis reads the title. SerialEM's angle is the axis. That of Tomography 5, written as one
// word, has had three meanings, which the first view's RotationAngle tells apart.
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
			if !ok && line.number == lines[len(lines)-1].number {
				return nil, nil, line.errorf("the file is cut off in its last block; copy it again")
			}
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

// dateLayouts has the day or the year first. SerialEM's come before Tomography 5's.
var dateLayouts = []string{"2-Jan-06", "2-Jan-2006", "06-Jan-2", "2006-Jan-2", "2006-1-2", "2-1-2006", "1-2-2006", "06-1-2", "2-1-06"}

var dateSeparator = regexp.MustCompile(`[/.]`)

// momentsOf reads each DateTime as seconds, or gives nil. Where a date such as 22-Aug-31
// has two readings, the one that makes the series shortest is right.
func momentsOf(views []mdocBlock) (shortest []float64) {
	for _, layout := range dateLayouts {
		moments := column(views, func(view mdocBlock) (float64, bool) {
			words := strings.Fields(strings.Replace(strings.ToUpper(view["datetime"].text), "OCT", "Oct", 1))
			date, clock, _ := strings.Cut(strings.Replace(strings.Join(words, " "), "T", " ", 1), " ")
			moment, err := time.Parse(layout+" 15:04:05", dateSeparator.ReplaceAllString(date, "-")+" "+strings.TrimSuffix(clock, "Z"))
			return float64(moment.Unix()), err == nil
		})
		if moments != nil && (shortest == nil || slices.Max(moments)-slices.Min(moments) < slices.Max(shortest)-slices.Min(shortest)) {
			shortest = moments
		}
	}
	return shortest
}

// column returns a value for each view, or nil if a view lacks it.
func column(views []mdocBlock, get func(mdocBlock) (float64, bool)) []float64 {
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

func areDistinct(keys []float64) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(keys)))) == len(keys)
}
