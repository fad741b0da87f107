package locate

import (
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// mostViews is the count of views in a half turn at steps of a degree. No tilt series has more.
const mostViews = 181

var (
	// tomogramLabel is what IMOD's tilt and Unwedge write into a reconstruction's header, or Unwedge into a mask's.
	tomogramLabel = regexp.MustCompile(`(?i)tomographic reconstruction|^unwedge\b.*\b(wbp|sirt|deepdewedge|a mask)\b`)
	// warpName ends in the voxel size, in Å.
	warpName = regexp.MustCompile(`(?i)_(\d+\.\d+)Apx\.`)
)

func isLabelledTomogram(header mrcio.Header) bool {
	return slices.ContainsFunc(header.Labels, tomogramLabel.MatchString)
}

// IsTomogram reports whether a file is a tomogram, and not a tilt series. It tries the surest signs first.
func IsTomogram(path string) bool {
	header, err := mrcio.ReadHeader(path)
	switch {
	case err != nil || header.NZ < 2:
		return false
	case isLabelledTomogram(header):
		return true
	case hasTiltAngles(header), viewsEnding.MatchString(unpackedName(path)):
		return false
	}
	files := list(filepath.Dir(path)).beside(path)
	if tomogramName.MatchString(lowerBase(path)) {
		return !isSeriesDespiteName(files, header)
	}
	// A stack with nearly the right count of angles is taken for a series, so that opening it reports the wrong count.
	const slack = 3
	if count := files.countViews(); count > 0 && max(count-header.NZ, header.NZ-count) <= slack {
		return false
	}
	return header.NZ > mostViews || !header.IsStack && !NamedAligned(path)
}

// WhySeries returns a sure sign that a file is a tilt series, or "".
func WhySeries(path string) string {
	header, err := mrcio.ReadHeader(path)
	switch {
	case err != nil || IsTomogram(path):
		return ""
	case hasTiltAngles(header):
		return "its header has a tilt angle for each section"
	case list(filepath.Dir(path)).beside(path).countViews() == header.NZ:
		return "the files beside it have a tilt angle for each section"
	case viewsEnding.MatchString(unpackedName(path)):
		return "its name says so"
	}
	return ""
}

// isSeriesDespiteName reports whether a stack with a tomogram's name, such as TS_02_ctf, has angles of that very name.
func isSeriesDespiteName(files Files, header mrcio.Header) bool {
	files.Angles = slices.DeleteFunc(slices.Clone(files.Angles), IsSharedList)
	// TS.rec shares its name with its series' sidecars, and TS_rec.mrc doesn't.
	return tomogramName.MatchString(strings.ToLower(seriesName(files.Stack))) && (hasTiltAngles(header) || files.countViews() > 0)
}

func hasTiltAngles(header mrcio.Header) bool {
	return header.NZ > 1 && header.TiltAngles != nil && slices.Max(header.TiltAngles)-slices.Min(header.TiltAngles) > 1
}

// countViews returns how many views the sidecars list, or 0.
func (f Files) countViews() int {
	if len(f.Angles) > 0 {
		return countAngles(f.Angles[0])
	}
	if aln, err := mrcio.ReadAreTomo(f.AreTomo); err == nil {
		return len(aln.Angles)
	}
	if mdoc, err := mrcio.ReadMdoc(f.Mdoc); err == nil {
		return len(mdoc.Angles)
	}
	return 0
}

// HalvesOf returns two half-set tomograms, given either of them or the whole tomogram beside them.
func HalvesOf(path string) (even, odd string, ok bool) {
	even, odd, ok = Pair(path)
	if ok {
		return even, odd, true
	}
	folder, name := filepath.Split(path)
	stem, ending := name, ""
	if at := strings.LastIndex(name, "_Vol"); at >= 0 { // AreTomo's NAME_Vol.mrc
		stem, ending = name[:at], name[at:]
	}
	for _, even := range []string{filepath.Join(folder, "even", name), folder + stem + "_EVN" + ending} {
		if _, odd, ok := Pair(even); ok && IsTomogram(even) {
			return even, odd, true
		}
	}
	return "", "", false
}

// withHalfTomograms marks the pairs of half-set tomograms among a folder's entries, and adds those in Warp's folders even and odd.
func (l listing) withHalfTomograms(entries []Entry) []Entry {
	isWarps := slices.ContainsFunc(l.folders, func(folder string) bool {
		return lowerBase(folder) == "even" && slices.ContainsFunc(list(folder).stacks, IsTomogram)
	})
	for _, folder := range l.folders {
		if isWarps && slices.Contains([]string{"even", "odd", "deconv", "ctf"}, lowerBase(folder)) {
			for _, path := range list(folder).stacks {
				entries = append(entries, Entry{Path: path, Role: Other, Reason: "it is one of Warp's volumes"})
			}
		}
	}
	var pairs []Entry
	for _, entry := range entries {
		even, odd, ok := Pair(entry.Path)
		if ok && even == entry.Path && (entry.Role == Other || entry.Role == NoAngles) && IsTomogram(even) {
			pairs = append(pairs, Entry{even, Halves, odd, "it is one of two half-set tomograms"})
		}
	}
	if len(pairs) == 0 {
		return entries
	}
	const otherSize = "it is a tomogram with another voxel size than the folder's halves that are used"
	size := bestWarpSize(pairs)
	for i, entry := range entries {
		even, _, _ := HalvesOf(entry.Path)
		switch pair := slices.IndexFunc(pairs, func(pair Entry) bool { return pair.Path == even }); {
		case pair < 0:
		case warpSize(even) != size && warpSize(even) != 0:
			entries[i] = Entry{Path: entry.Path, Role: Other, Reason: otherSize}
		case entry.Path == even:
			entries[i] = pairs[pair]
		default:
			entries[i] = partOf(entry.Path, even)
		}
	}
	return entries
}

// warpSize returns the voxel size in the name of one of Warp's volumes, in Å, or 0.
func warpSize(path string) float64 {
	match := warpName.FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return 0
	}
	size, _ := strconv.ParseFloat(match[1], 64) // The pattern makes it a number.
	return size
}

// bestWarpSize returns the voxel size that most pairs have, and among equals the nearest to 12 Å. A model suits only one size.
func bestWarpSize(pairs []Entry) float64 {
	const aim = 12
	counts := map[float64]int{}
	sizes := []float64{0}
	for _, pair := range pairs {
		if size := warpSize(pair.Path); size > 0 {
			counts[size]++
			sizes = append(sizes, size)
		}
	}
	return slices.MinFunc(sizes, func(a, b float64) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(math.Abs(math.Log(a/aim)), math.Abs(math.Log(b/aim))))
	})
}
