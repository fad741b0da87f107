package mrcio

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// TiltCom is IMOD's tilt.com. Lengths are in unbinned pixels and angles in degrees.
type TiltCom struct {
	Input       string // the aligned stack's name
	Output      string // the tomogram's name
	TiltFile    string
	XTiltFile   string
	ZFactorFile string
	LocalFile   string
	LocalScale  float64 // the factor from LocalFile's pixels to the aligned stack's; 0 if not given

	Binning     int    // of the aligned stack; 1 if not given
	FullImage   [2]int // the size of the whole aligned views; 0 if not given
	SubsetStart [2]int // where the aligned stack starts in them

	Thickness float64 // 0 if unknown
	Width     float64 // 0 for the width of the aligned stack
	Slices    *[2]int // the first and last line in y, from 0; nil for all
	XShift    float64
	ZShift    float64
	XAxisTilt float64
	Offset    float64 // to add to each tilt angle
	AxisShift float64 // of the tilt axis, along x

	Log      *float64 // to add to counts before their logarithm; nil if none is taken
	Excluded []int    // views, from 0
	Included []int    // the only views to use; nil for all

	// Unread lists, as written, the entries that change only how IMOD filters and weighs the views.
	Unread []string
	// Unsupported lists, as written, the other entries that move IMOD's voxels, and those that are unknown.
	Unsupported []string
}

// ReadTiltCom reads IMOD's command file for its program tilt.
func ReadTiltCom(path string) (*TiltCom, error) {
	return readSidecar(path, parseTiltCom)
}

// The entries of IMOD's tilt, grouped by how they are read. Idle entries have no effect on the reconstruction.
var (
	textEntries   = strings.Fields("INPUTPROJECTIONS TILTFILE XTILTFILE ZFACTORFILE LOCALFILE EXCLUDELIST2 INCLUDE")
	singleEntries = strings.Fields("THICKNESS IMAGEBINNED XAXISTILT LOG WIDTH LOCALSCALE OFFSET EXPANDEDBYFACTOR")
	pairEntries   = strings.Fields("FULLIMAGE SUBSETSTART SHIFT SLICE RADIAL")
	filterEntries = strings.Fields(`HAMMINGLIKEFILTER MULTIPLYBYGAUSSIAN FAKESIRTITERATIONS EXACTFILTERSIZE FLATFILTERFRACTION
		SIRTITERATIONS CONSTRAINSIGN DENSWEIGHT WEIGHTFILE WEIGHTANGLEFILE`)
	movingEntries = strings.Fields(`ANGLES COMPRESS PARALLEL TOTALSLICES REPLICATE REPROJECT RECFILETOREPROJECT PROJECTMODEL
		BASERECFILE USEUNALIGNEDIMAGES PARAMETERFILE`)
	idleEntries = strings.Fields(`OUTPUTFILE TITLE MODE SCALE REFERENCESDOFSCALING MASK PERPENDICULAR ROTATEBY90 ADJUSTORIGIN
		FALLOFFISTRUESIGMA COSINTERP XTILTINTERP FBPINTERP SUPERSAMPLEFACTOR EXPANDINPUTLINES COMPFRACTION MINMAXMEAN
		USEGPU ACTIONIFGPUFAILS TEXTURETYPE DEBUGOUTPUT BOUNDARYINFOFILE STARTINGITERATION ALIGNTRANSFORMFILE DONE`)
	tiltEntries = slices.Concat(textEntries, singleEntries, pairEntries, filterEntries, movingEntries, idleEntries)
)

// tiltEntry is a line of tilt's input.
type tiltEntry struct {
	textLine
	key, value string // the key is the entry's full name in capitals, or empty if unknown
}

func parseTiltCom(raw []byte) (*TiltCom, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	entries := entriesOfTilt(lines)
	if !slices.ContainsFunc(entries, func(e tiltEntry) bool { return e.key != "" && !slices.Contains(idleEntries, e.key) }) {
		return nil, errors.New("the file is empty or has none of the entries of IMOD's tilt.com, such as THICKNESS")
	}
	hasPoints := slices.ContainsFunc(entries, func(e tiltEntry) bool { return e.isNumeric() && strings.Contains(e.value, ".") })
	com := &TiltCom{Binning: 1}
	for _, entry := range entries {
		if entry.isNumeric() {
			err = com.setNumbers(entry, hasPoints)
		} else {
			err = com.set(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	if com.SubsetStart != [2]int{} && com.FullImage[0] == 0 {
		return nil, errors.New("it has a SUBSETSTART but no FULLIMAGE, so the tilt axis has no place; " +
			"add the size of the whole aligned views")
	}
	slices.Sort(com.Excluded)
	com.Excluded = slices.Compact(com.Excluded)
	return com, nil
}

// entriesOfTilt leaves out the commands, and the input of programs other than tilt.
func entriesOfTilt(lines []textLine) (entries []tiltEntry) {
	first := slices.IndexFunc(lines, func(line textLine) bool { return tiltCommand.MatchString(line.text) })
	for _, line := range lines[first+1:] {
		isCommand := strings.HasPrefix(line.text, "$")
		if isCommand && first >= 0 {
			break
		}
		if isCommand || strings.TrimFunc(line.text, isEntrySeparator) == "" {
			continue
		}
		name, value := splitEntry(line.text)
		entries = append(entries, tiltEntry{line, fullEntryName(strings.ToUpper(strings.TrimPrefix(name, "-"))), value})
	}
	return entries
}

// splitEntry splits a line of a command file into an entry's name and its value.
func splitEntry(text string) (name, value string) {
	if end := strings.IndexFunc(text, isEntrySeparator); end >= 0 {
		return text[:end], strings.TrimFunc(text[end:], isEntrySeparator)
	}
	return text, ""
}

// isEntrySeparator reports whether a character may stand between a name and its value, also in a file that a spreadsheet saved.
func isEntrySeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("=,;", r) }

// fullEntryName completes a name as IMOD does, if only one entry starts with it.
func fullEntryName(name string) string {
	if slices.Contains(tiltEntries, name) {
		return name
	}
	matches := slices.DeleteFunc(slices.Clone(tiltEntries), func(entry string) bool { return !strings.HasPrefix(entry, name) })
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

func (e tiltEntry) isNumeric() bool {
	return slices.Contains(singleEntries, e.key) || slices.Contains(pairEntries, e.key)
}

func (e tiltEntry) asWritten() string { return printable([]byte(e.text)) }

func (c *TiltCom) set(e tiltEntry) (err error) {
	switch e.key {
	case "INPUTPROJECTIONS":
		c.Input = e.value
	case "OUTPUTFILE":
		c.Output = e.value
	case "TILTFILE":
		c.TiltFile = e.value
	case "XTILTFILE":
		c.XTiltFile = e.value
	case "ZFACTORFILE":
		c.ZFactorFile = e.value
	case "LOCALFILE":
		c.LocalFile = e.value
	case "EXCLUDELIST2":
		c.Excluded, err = appendViews(c.Excluded, e.textLine, e.value)
	case "INCLUDE":
		c.Included, err = appendViews(c.Included, e.textLine, e.value)
	default:
		if slices.Contains(filterEntries, e.key) {
			c.Unread = append(c.Unread, e.asWritten())
		} else if !slices.Contains(idleEntries, e.key) {
			c.Unsupported = append(c.Unsupported, e.asWritten())
		}
	}
	return err
}

// numbers returns an entry's first three values, with 0 for those that are missing.
func (e tiltEntry) numbers(hasPoints bool) ([]float64, error) {
	// IMOD separates values by commas too, so a comma is a decimal one only in a file
	// with no decimal points, and where that reading leaves the entry enough values.
	isPair := slices.Contains(pairEntries, e.key)
	decimalCommas := !hasPoints && (!isPair || len(strings.FieldsFunc(strings.ReplaceAll(e.value, ", ", ","), isSeparator)) > 1)
	row := tableRow{e.textLine, splitFields(e.value, decimalCommas)}
	least := 1
	if isPair && e.key != "SHIFT" {
		least = 2
	}
	v, err := row.numbers(min(max(len(row.fields), least), 3))
	if err != nil {
		return nil, err
	}
	v = append(v, 0, 0)
	low := map[string]float64{"IMAGEBINNED": 1, "FULLIMAGE": 1, "WIDTH": 1, "THICKNESS": -1, "SLICE": 0, "LOCALSCALE": 0}
	lowest, isBounded := low[e.key]
	if max(slices.Max(v), -slices.Min(v)) > maxSide || isBounded && slices.Min(v[:least]) < lowest {
		return nil, e.errorf("%.40q is out of range; correct it", e.text)
	}
	return v, nil
}

func (c *TiltCom) setNumbers(e tiltEntry, hasPoints bool) error {
	v, err := e.numbers(hasPoints)
	if err != nil {
		return err
	}
	switch e.key {
	case "THICKNESS":
		c.Thickness = max(0, v[0]) // AreTomo writes -1 or 0 if it has none
	case "WIDTH":
		c.Width = v[0]
	case "IMAGEBINNED":
		c.Binning = int(v[0])
	case "XAXISTILT":
		c.XAxisTilt = v[0]
	case "LOG":
		c.Log = &v[0]
	case "LOCALSCALE":
		c.LocalScale = v[0]
	case "FULLIMAGE":
		c.FullImage = [2]int{int(v[0]), int(v[1])}
	case "SUBSETSTART":
		c.SubsetStart = [2]int{int(v[0]), int(v[1])}
	case "OFFSET":
		c.Offset, c.AxisShift = v[0], v[1]
	case "SHIFT":
		c.XShift, c.ZShift = v[0], v[1]
	case "SLICE":
		c.Slices = &[2]int{int(v[0]), int(v[1])}
		if v[1] < v[0] {
			return e.errorf("%.40q ends before it starts; correct it", e.text)
		}
		if v[2] != 0 && v[2] != 1 { // only every nth line
			c.Unsupported = append(c.Unsupported, e.asWritten())
		}
	case "EXPANDEDBYFACTOR":
		if v[0] != 1 {
			c.Unsupported = append(c.Unsupported, e.asWritten())
		}
	case "RADIAL":
		if v[0] != 0.35 || v[1] != 0.035 {
			c.Unread = append(c.Unread, e.asWritten())
		}
	}
	return nil
}

var (
	tiltCommand = regexp.MustCompile(`(?i)^\$\s*(\S*[/\\])?tilt(\s|$)`)
	viewRange   = regexp.MustCompile(`^(\d{1,5})(?:-(\d{1,5}))?$`)
	spacedDash  = regexp.MustCompile(`\s*-\s*`)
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
