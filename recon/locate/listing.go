package locate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unwedge/unwedge/mrcio"
)

// imodFolderEnding follows a series' name on the folder that AreTomo writes for IMOD.
const imodFolderEnding = "_Imod"

// SumsIndex is the file that marks a folder in which the sums of a series' movies are kept.
const SumsIndex = "unwedge-sums.json"

// sharedAngles are the lists that serve any stack in their folder.
var sharedAngles = []string{"tilt_angles.txt", "tilt_angles.tlt", "angles.tlt", "angles.rawtlt", "angles.txt"}

// IsSharedList reports whether a list of angles has a name that belongs to no single stack.
func IsSharedList(path string) bool { return slices.Contains(sharedAngles, lowerBase(path)) }

// listing is a folder's visible entries.
type listing struct {
	stacks       []string
	folders      []string
	byName       map[string][]string // the files, by their names in lower case
	series       map[string][]string // the stacks, by their series as spelled
	images       map[string][]string // the files that could each be a view, by their [imageKey]
	mdocs        []string
	projectFiles []string // .star and .xml
}

// recent holds the last listings, so that a batch doesn't list the same large folders again for each of its series.
var recent struct {
	sync.Mutex
	byFolder map[string]datedListing
}

type datedListing struct {
	listing
	info os.FileInfo
	read time.Time
}

// list returns a folder's listing, which may be shared and must not be changed.
func list(folder string) listing {
	// File systems round their times, so a folder that has just changed may change again unseen.
	const settled = 2 * time.Second
	// A share's clock may be off, which hides that. So a listing is kept only for a while, and a watch finds every file in the end.
	const kept = 10 * time.Second
	const mostFolders = 256
	info, err := os.Stat(folder)
	if err != nil || time.Since(info.ModTime()) < settled {
		return readListing(folder)
	}
	recent.Lock()
	defer recent.Unlock()
	known, ok := recent.byFolder[folder]
	if ok && time.Since(known.read) < kept && os.SameFile(info, known.info) && info.ModTime().Equal(known.info.ModTime()) {
		return known.listing
	}
	if recent.byFolder == nil || len(recent.byFolder) == mostFolders {
		recent.byFolder = map[string]datedListing{}
	}
	recent.byFolder[folder] = datedListing{readListing(folder), info, time.Now()}
	return recent.byFolder[folder].listing
}

func (l listing) has(series string) bool { return len(l.series[series]) > 0 }

func readListing(folder string) listing {
	entries, _ := os.ReadDir(folder) // A folder that can't be listed has no sidecars to offer.
	l := listing{byName: map[string][]string{}, series: map[string][]string{}, images: map[string][]string{}}
	var tiffs []string
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir(), entry.Type() == os.ModeSymlink && isLinkToFolder(path):
			l.folders = append(l.folders, path)
		default:
			l.byName[lowerBase(path)] = append(l.byName[lowerBase(path)], path)
			if mrcio.NamedProjectSeries(path) {
				l.projectFiles = append(l.projectFiles, path)
			}
			if imageEnding.MatchString(path) {
				l.images[imageKey(entry.Name())] = append(l.images[imageKey(entry.Name())], path)
			}
			switch {
			case mrcio.IsTIFF(path):
				tiffs = append(tiffs, path)
			case stackEnding.MatchString(unpackedName(path)):
				l.addStack(path)
			case KindOf(path) == Mdoc:
				l.mdocs = append(l.mdocs, path)
			}
		}
	}
	if l.byName[SumsIndex] != nil {
		return listing{} // The sums of movies are reached through their series.
	}
	for _, path := range keep(tiffs, l.isTIFFStack) {
		l.addStack(path)
	}
	return l
}

// isLinkToFolder spares the links to images a look, since a folder may hold thousands.
func isLinkToFolder(path string) bool {
	if imageEnding.MatchString(path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (l *listing) addStack(path string) {
	l.stacks = append(l.stacks, path)
	l.series[seriesName(path)] = append(l.series[seriesName(path)], path)
}

// isTIFFStack reports whether a TIFF has angles and no MRC file of its series' name. Most TIFFs are movies or pictures.
func (l listing) isTIFFStack(path string) bool {
	if l.has(seriesName(path)) {
		return false
	}
	if l.hasOwnAngles(path) {
		return true
	}
	for _, name := range sharedAngles {
		for _, angles := range l.byName[name] {
			if header, err := mrcio.ReadHeader(path); err == nil && header.NZ == countAngles(angles) {
				return true
			}
		}
	}
	return false
}

// hasOwnAngles reports whether a sidecar with a file's name has a tilt series' angles.
func (l listing) hasOwnAngles(path string) bool {
	names := stems(path)
	for _, ending := range []string{".tlt", "_tlt.txt", ".rawtlt", "_angles.txt", ".aln"} {
		if l.sidecar(path, names, ending) != "" {
			return true
		}
	}
	mdoc := l.sidecar(path, names, ".mdoc")
	return mdoc != "" && isTiltMdoc(mdoc)
}

// isOf reports whether a file's name belongs to a series. Letter case counts only if a stack has the other spelling.
func (l listing) isOf(name, series string) bool {
	spelled := seriesName(name)
	return spelled == series || strings.EqualFold(spelled, series) && !l.has(spelled)
}

// named returns the series' file with a name in any letter case, or "". The series' own spelling comes first.
func (l listing) named(name, series string) string {
	paths := keepIfAny(l.byName[strings.ToLower(name)], func(path string) bool { return seriesName(path) == series })
	if i := slices.IndexFunc(paths, func(path string) bool { return l.isOf(path, series) }); i >= 0 {
		return paths[i]
	}
	return ""
}

// sidecar finds the file that has one of the stems and an ending, or returns "".
func (l listing) sidecar(stack string, stems []string, ending string) string {
	series := seriesName(stack)
	for _, stem := range stems {
		// TS.mrc.mdoc comes before TS.mdoc, and both before the TS.st.mdoc of a sister stack.
		for _, middle := range []string{filepath.Ext(stack), "", ".mrc", ".st", ".mrcs"} {
			if path := l.named(stem+middle+ending, series); path != "" {
				return path
			}
		}
	}
	return ""
}

// beside finds a stack's sidecars.
func (l listing) beside(stack string) Files {
	files := Files{Stack: stack, Defocus: l.defocusFile(stack)}
	first := func(ending string) string { return l.sidecar(stack, stems(stack), ending) }
	files.Transforms, files.AreTomo, files.Mdoc = first(".xf"), first(".aln"), first(".mdoc")
	files.Angles = []string{first(".tlt"), first("_tlt.txt"), first(".rawtlt"), first("_angles.txt")}
	for _, name := range sharedAngles {
		files.Angles = append(files.Angles, l.byName[name]...)
	}
	if files.Mdoc == "" {
		files.CTFCom = l.ctfComFor(files.Defocus)
	}
	l.addTiltCom(&files)
	if files.Alignment() == "" && !l.addAreTomoExport(&files) {
		l.imodFolder(seriesName(stack)).addAreTomoExport(&files)
	}
	files.Angles = slices.DeleteFunc(files.Angles, func(path string) bool { return path == "" })
	if len(files.Angles) == 0 {
		files.Angles = nil
	}
	return files
}

// imodFolder returns the listing of AreTomo's NAME_Imod, which is empty if there is no such folder.
func (l listing) imodFolder(series string) listing {
	for _, folder := range l.folders {
		if name, ok := cutEnding(filepath.Base(folder), imodFolderEnding); ok && strings.EqualFold(name, series) && l.isOf(name, series) {
			return readListing(folder)
		}
	}
	return listing{}
}

// addAreTomoExport adds AreTomo's NAME_st.xf, NAME_st.tlt and tilt.com to the files of NAME.mrc, and reports whether it did.
// If there is a stack NAME_st, they describe that one instead.
func (l listing) addAreTomoExport(files *Files) bool {
	series := seriesName(files.Stack)
	exported := []string{series + "_st"}
	transforms := l.sidecar(files.Stack, exported, ".xf")
	isExported := func(stack string) bool { return strings.EqualFold(Stem(stack), exported[0]) }
	if transforms == "" || slices.ContainsFunc(l.series[series], isExported) {
		return false
	}
	files.Transforms = transforms
	files.Angles = slices.Insert(files.Angles, 0, l.sidecar(files.Stack, exported, ".tlt"))
	l.addTiltCom(files)
	return true
}

// addTiltCom adds the tilt.com that doesn't name another series. A set with two tilt axes has one for each.
func (l listing) addTiltCom(files *Files) {
	series := seriesName(files.Stack)
	for _, name := range []string{"tilt.com", "tilta.com", "tiltb.com"} {
		for _, path := range l.byName[name] {
			switch owner := l.ownerOf(path); {
			case owner == "" && name == "tilt.com", owner != "" && l.isOf(owner, series):
				files.TiltCom = path
				files.ForeignTiltCom = ""
				return
			case owner != "" && !l.has(owner):
				files.ForeignTiltCom = path
			}
		}
	}
}

// ownerOf returns the series that a tilt.com names by its stack, its angles or its tomogram, or "".
// It prefers a series that lies in the folder.
func (l listing) ownerOf(tiltCom string) string {
	com, err := mrcio.ReadTiltCom(tiltCom)
	if err != nil {
		return "" // Opening the series will say what is wrong with it.
	}
	var names []string
	for _, path := range []string{com.Input, com.TiltFile} {
		if path != "" && !IsSharedList(path) {
			names = append(names, seriesName(strings.ReplaceAll(path, `\`, "/")))
		}
	}
	if match := etomoOutput.FindStringSubmatch(com.Output); match != nil && len(names) == 0 {
		return match[1]
	}
	names = keepIfAny(names, l.has)
	// Angles that lie here and have no stack of their name may be any stack's.
	if len(names) == 0 || com.Input == "" && !l.has(names[0]) && len(l.byName[lowerBase(com.TiltFile)]) > 0 &&
		!slices.ContainsFunc(l.stacks, func(stack string) bool { return l.sidecar(stack, stems(stack), ".tlt") != "" }) {
		return ""
	}
	return names[0]
}

// frameHalves finds the stacks from the even and the odd frames that are named after a stack.
func (l listing) frameHalves(stack string) (even, odd string) {
	for _, half := range l.series[seriesName(stack)] {
		if names := stems(half); len(names) > 1 && names[1] == stems(stack)[0] && namedHalf(half) {
			if even, odd, ok := Pair(half); ok {
				return even, odd
			}
		}
	}
	return "", ""
}

// Pair returns both halves of a pair, given either of them.
func Pair(path string) (even, odd string, ok bool) {
	partners, isEven := otherHalf(path)
	for _, partner := range partners {
		if info, err := os.Stat(partner); err == nil && (!info.IsDir() || mrcio.IsZarr(partner)) {
			if isEven {
				return path, partner, true
			}
			return partner, path, true
		}
	}
	return "", "", false
}

// keepIfAny returns the paths that pass a test, or all of them if none does.
func keepIfAny(paths []string, test func(path string) bool) []string {
	if kept := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !test(path) }); len(kept) > 0 {
		return kept
	}
	return paths
}
