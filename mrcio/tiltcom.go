package mrcio

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// TiltCom is IMOD's tilt.com. Lengths are in unbinned pixels and angles in degrees.
type TiltCom struct {
	Input     string // the aligned stack's name
	TiltFile  string
	XTiltFile string
	Binning   int    // of the aligned stack; 1 if not given
	FullImage [2]int // the aligned stack's size; 0 if not given
	Thickness float64
	ZShift    float64
	XAxisTilt float64
	Offset    float64  // to add to each tilt angle
	Log       *float64 // to add to counts before their logarithm; nil if none is taken
	Excluded  []int    // views, from 0
	// Unread lists, as written, the other entries that would change IMOD's result.
	Unread []string
}

// ReadTiltCom reads IMOD's command file for its program tilt.
func ReadTiltCom(path string) (*TiltCom, error) {
	return readSidecar(path, parseTiltCom)
}

func parseTiltCom(raw []byte) (*TiltCom, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	com, entries := &TiltCom{Binning: 1}, 0
	for _, line := range lines {
		key, value := line.text, ""
		if end := strings.IndexFunc(key, func(r rune) bool { return unicode.IsSpace(r) || r == '=' }); end >= 0 {
			key, value = key[:end], strings.TrimLeft(key[end:], " \t=")
		}
		known, err := com.set(line, strings.ToUpper(key), value)
		if err != nil {
			return nil, err
		}
		if known {
			entries++
		}
	}
	if entries == 0 {
		return nil, errors.New("the file is empty or has none of the entries of IMOD's tilt.com, such as THICKNESS")
	}
	slices.Sort(com.Excluded)
	com.Excluded = slices.Compact(com.Excluded)
	return com, nil
}

func (c *TiltCom) set(line textLine, key, value string) (known bool, err error) {
	switch key {
	case "INPUTPROJECTIONS":
		c.Input = value
	case "TILTFILE":
		c.TiltFile = value
	case "XTILTFILE":
		c.XTiltFile = value
	case "EXCLUDELIST", "EXCLUDELIST2", "EXCLUDE":
		c.Excluded, err = appendViews(c.Excluded, line, value)
	case "LOCALFILE", "ZFACTORFILE", "INCLUDE", "WIDTH", "SLICE", "COMPRESS", "WEIGHTFILE", "FAKESIRTITERATIONS", "HAMMINGLIKEFILTER":
		c.Unread = append(c.Unread, printable([]byte(line.text)))
	case "THICKNESS", "IMAGEBINNED", "XAXISTILT", "LOG", "FULLIMAGE", "OFFSET", "SHIFT", "RADIAL":
		err = c.setNumbers(line, key, value)
	default:
		return false, nil
	}
	return true, err
}

func (c *TiltCom) setNumbers(line textLine, key, value string) error {
	// IMOD separates values by commas too, so a comma is a decimal one only
	// where that reading leaves the entry enough values.
	pair := key == "FULLIMAGE" || key == "SHIFT" || key == "RADIAL"
	decimalCommas := !strings.Contains(value, ".") && (!pair || len(strings.Fields(strings.ReplaceAll(value, ", ", ","))) > 1)
	row := tableRow{line, splitFields(value, decimalCommas)}
	v, err := row.numbers(min(max(len(row.fields), 1), 2))
	if err != nil {
		return err
	}
	v = append(v, 0)
	isSize := key == "THICKNESS" || key == "IMAGEBINNED" || key == "FULLIMAGE"
	if max(math.Abs(v[0]), math.Abs(v[1])) > maxSide || isSize && (v[0] < 1 || v[1] < 0) {
		return line.errorf("%.40q is out of range; correct it", line.text)
	}
	switch key {
	case "THICKNESS":
		c.Thickness = v[0]
	case "IMAGEBINNED":
		c.Binning = int(v[0])
	case "XAXISTILT":
		c.XAxisTilt = v[0]
	case "LOG":
		c.Log = &v[0]
	case "FULLIMAGE":
		c.FullImage = [2]int{int(v[0]), int(v[1])}
	case "OFFSET":
		c.Offset = v[0]
		if v[1] != 0 {
			c.Unread = append(c.Unread, "OFFSET's shift of the axis")
		}
	case "SHIFT":
		c.ZShift = v[1]
		if v[0] != 0 {
			c.Unread = append(c.Unread, "SHIFT in x")
		}
	case "RADIAL":
		if v[0] != 0.35 || v[1] != 0.035 {
			c.Unread = append(c.Unread, printable([]byte(line.text)))
		}
	}
	return nil
}

var (
	viewRange  = regexp.MustCompile(`^(\d{1,5})(?:-(\d{1,5}))?$`)
	spacedDash = regexp.MustCompile(`\s*-\s*`)
)

// appendViews reads a list such as "1-3,41", which counts from 1.
func appendViews(views []int, line textLine, list string) ([]int, error) {
	for _, item := range splitFields(spacedDash.ReplaceAllString(list, "-"), false) {
		match := viewRange.FindStringSubmatch(item)
		if match == nil {
			return nil, line.errorf("%.20q is not a view or a range of views; write them as in 1-3,41", item)
		}
		first, _ := strconv.Atoi(match[1])
		last, err := strconv.Atoi(match[2])
		if err != nil {
			last = first
		}
		first, last = min(first, last), max(first, last)
		if first < 1 || len(views)+last-first > maxSections {
			return nil, line.errorf("%.20q is out of range; views count from 1", item)
		}
		for view := first; view <= last; view++ {
			views = append(views, view-1)
		}
	}
	return views, nil
}
