package locate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// leastNamedViews is the fewest files that are taken for a series by their names alone.
const leastNamedViews = 5

var (
	// A decimal angle may stand anywhere, as in TS_01_003_-6.0_Oct08_07.39.05 and Position_1_003[-6.00]_fractions.
	// A whole one must end the name.
	decimalAngle = regexp.MustCompile(`^(.*?)[_\[ ]([+-]?\d{1,3}\.\d+)(?:deg)?((?:[_\] ].*)?)$`)
	wholeAngle   = regexp.MustCompile(`^(.*)[_ ]([+-]?\d{1,3})(?:deg)?()$`)
	viewCounter  = regexp.MustCompile(`[_-]?\d+$`)
	// timeStamp is what differs between the endings of one series' names.
	timeStamp = regexp.MustCompile(`(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)?\d+`)
)

// namedView is a file with a tilt angle in its name.
type namedView struct {
	path           string
	series, ending string // the name before the angle, and the rest without its time stamp
	angle          float64
}

// namedSeries is a series of such files, in order of their angles.
type namedSeries struct {
	*ViewFiles
	name string
}

func parseViewName(path string) (view namedView, ok bool) {
	name := filepath.Base(path)
	stem := imageEnding.ReplaceAllString(name, "")
	match := decimalAngle.FindStringSubmatch(stem)
	if match == nil {
		match = wholeAngle.FindStringSubmatch(stem)
	}
	if match == nil || namedHalf(path) {
		return view, false
	}
	angle, _ := strconv.ParseFloat(match[2], 64) // The pattern makes it a number.
	return namedView{path, match[1], timeStamp.ReplaceAllString(match[3], "") + name[len(stem):], angle}, math.Abs(angle) <= 90
}

// namedSeries groups a folder's images by their names. A series has tilts to both sides, which tells it from numbered files.
func (l listing) namedSeries() (all []namedSeries) {
	var views []namedView
	counts := map[[2]string]int{}
	for _, paths := range l.images {
		for _, path := range paths {
			if view, ok := parseViewName(path); ok {
				views = append(views, view)
				counts[[2]string{view.series, view.ending}]++
			}
		}
	}
	groups := map[[2]string][]namedView{}
	for _, view := range views {
		// A number before the angle counts the views, unless many files share it: then it counts the series.
		if counts[[2]string{view.series, view.ending}] < leastNamedViews {
			view.series = viewCounter.ReplaceAllString(view.series, "")
		}
		groups[[2]string{view.series, view.ending}] = append(groups[[2]string{view.series, view.ending}], view)
	}
	// Of a series' several forms, such as sums and their dose-weighted copies, that with the shortest ending is taken.
	keys := slices.SortedFunc(maps.Keys(groups), func(a, b [2]string) int {
		return cmp.Or(cmp.Compare(a[0], b[0]), len(a[1])-len(b[1]), cmp.Compare(b[1], a[1]))
	})
	for _, key := range keys {
		group := groups[key]
		slices.SortFunc(group, func(a, b namedView) int { return cmp.Or(cmp.Compare(a.angle, b.angle), cmp.Compare(a.path, b.path)) })
		isTaken := len(all) > 0 && all[len(all)-1].name == key[0]
		hasBothSides := group[0].angle < 0 && group[len(group)-1].angle > 0
		if isTaken || len(group) < leastNamedViews || !hasBothSides || l.hasOwnAngles(group[0].path) {
			continue
		}
		files := &ViewFiles{}
		for _, view := range group {
			files.Paths = append(files.Paths, view.path)
			files.Angles = append(files.Angles, view.angle)
		}
		files.present = files.Paths
		all = append(all, namedSeries{files, key[0]})
	}
	return all
}

// byAngles gives each angle of an .mdoc that names no files the file with that angle in its name. The files must have
// the .mdoc's series in their names too, unless they and it are the only ones in its folder.
func (f finder) byAngles(folders []string, series string, angles []float64) *ViewFiles {
	const tolerance = 0.51 // degrees; a name may be rounded to whole ones
	for _, folder := range folders {
		all := f.list(folder).namedSeries()
		for _, named := range all {
			if !strings.EqualFold(named.name, series) && (len(all) > 1 || len(f.list(folders[0]).mdocs) > 1) {
				continue
			}
			files := &ViewFiles{}
			for _, angle := range angles {
				path, gap := filepath.Join(folder, fmt.Sprintf("%s at %.1f°", named.name, angle)), tolerance
				for view, own := range named.Angles {
					if math.Abs(own-angle) < gap && !slices.Contains(files.present, named.Paths[view]) {
						path, gap = named.Paths[view], math.Abs(own-angle)
					}
				}
				files.Paths = append(files.Paths, path)
				if gap < tolerance {
					files.present = append(files.present, path)
				}
			}
			if 2*len(files.present) > len(angles) {
				return files
			}
		}
	}
	return nil
}

// NameOf returns the name of the series that a file stands for: its stem, less the count and the angle in a view's name.
func NameOf(path string) string {
	if _, ok := parseViewName(path); ok && imageEnding.MatchString(path) {
		for _, named := range list(filepath.Dir(path)).namedSeries() {
			if named.name != "" && slices.Contains(named.Paths, filepath.Clean(path)) {
				return named.name
			}
		}
	}
	return Stem(path)
}
