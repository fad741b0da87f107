package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// sharedAngles are the lists that serve any stack in their folder.
var sharedAngles = []string{"tilt_angles.txt", "tilt_angles.tlt", "angles.tlt", "angles.rawtlt", "angles.txt"}

// Files are the paths of one tilt series. Those that weren't found are empty.
type Files struct {
	Stack                              string
	Angles                             []string // the best first
	Transforms, AreTomo, Mdoc, TiltCom string
}

// Find starts from a stack, one of its sidecars or its folder.
func Find(path string) (Files, error) {
	info, err := os.Stat(path)
	isFolder := err == nil && info.IsDir()
	if !isFolder && (err != nil || KindOf(path) == Stack) {
		// Reading the stack will say why it can't be opened.
		return list(filepath.Dir(path)).beside(path), nil
	}
	if isFolder {
		folder := list(path)
		stack, err := folder.chooseStack(path, folder.stacks(), false)
		return folder.beside(stack), err
	}
	folder := list(filepath.Dir(path))
	name, kind := seriesName(path), KindOf(path)
	if kind == TiltCom {
		name = inputOf(path)
	}
	candidates := keepIfAny(folder.stacks(), func(stack string) bool { return seriesName(stack) == name })
	stack, err := folder.chooseStack(path, candidates, kind == Transforms || kind == AreTomo)
	files := folder.beside(stack)
	switch kind {
	case Angles:
		files.Angles = slices.Insert(files.Angles, 0, path)
	case Transforms:
		files.Transforms, files.AreTomo = path, ""
	case AreTomo:
		files.Transforms, files.AreTomo = "", path
	case Mdoc:
		files.Mdoc = path
	case TiltCom:
		files.TiltCom = path
	}
	return files, err
}

// listing is a folder's visible files.
type listing struct {
	paths  []string
	byName map[string]string // in lower case
	// tiltComSeries is the series that the folder's tilt.com names, if that lies here too.
	tiltComSeries string
}

func list(folder string) listing {
	entries, _ := os.ReadDir(folder) // A folder that can't be listed has no sidecars to offer.
	l := listing{byName: make(map[string]string)}
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			path := filepath.Join(folder, entry.Name())
			l.paths, l.byName[lowerBase(path)] = append(l.paths, path), path
		}
	}
	if input := inputOf(l.byName["tilt.com"]); input != "" && slices.ContainsFunc(l.paths, func(path string) bool { return seriesName(path) == input }) {
		l.tiltComSeries = input
	}
	return l
}

// beside finds a stack's sidecars.
func (l listing) beside(stack string) Files {
	files, names := Files{Stack: stack}, stems(stack)
	first := func(ending string) string {
		for _, stem := range names {
			// TS.mrc.mdoc comes before TS.mdoc, and both before the TS.st.mdoc of a sister stack.
			for _, middle := range []string{filepath.Ext(lowerBase(stack)), "", ".mrc", ".st", ".mrcs"} {
				if path := l.byName[stem+middle+ending]; path != "" {
					return path
				}
			}
		}
		return ""
	}
	files.Transforms, files.AreTomo, files.Mdoc = first(".xf"), first(".aln"), first(".mdoc")
	files.Angles = []string{first(".tlt"), first("_tlt.txt"), first(".rawtlt"), first("_angles.txt")}
	for _, name := range sharedAngles {
		files.Angles = append(files.Angles, l.byName[name])
	}
	files.Angles = slices.DeleteFunc(files.Angles, func(path string) bool { return path == "" })
	if l.tiltComSeries == "" || l.tiltComSeries == seriesName(stack) {
		files.TiltCom = l.byName["tilt.com"]
	}
	return files
}

// inputOf gives the name of the series that a tilt.com reconstructs, if it says.
func inputOf(path string) string {
	com, err := mrcio.ReadTiltCom(path)
	if err != nil || com.Input == "" {
		return ""
	}
	return seriesName(com.Input)
}

func (l listing) stacks() []string {
	return slices.DeleteFunc(slices.Clone(l.paths), func(path string) bool {
		return !stackEnding.MatchString(unpackedName(path))
	})
}

// Series gives one stack for each tilt series in a folder.
func Series(folder string) []string {
	l := list(folder)
	return oneForEachSeries(l.tiltSeries(l.stacks()), false)
}

// chooseStack narrows the candidates down to the one tilt series among them.
func (l listing) chooseStack(asked string, candidates []string, wantRaw bool) (string, error) {
	if series := l.tiltSeries(candidates); len(series) > 0 {
		candidates = series
	}
	switch stacks := oneForEachSeries(candidates, wantRaw); len(stacks) {
	case 0:
		return "", fmt.Errorf("%s: no stack (.mrc, .mrcs, .st or .ali) was found there; name the stack, or the folder that holds it", asked)
	case 1:
		return stacks[0], nil
	default:
		var names []string
		for _, path := range stacks[:min(len(stacks), 6)] {
			names = append(names, filepath.Base(path))
		}
		return "", fmt.Errorf("%s: %d stacks lie there, among them %s; name the one to open", asked, len(stacks), strings.Join(names, ", "))
	}
}

// tiltSeries keeps the stacks that have angles. A list that all in the folder
// share counts only for those that it fits, if there are any.
func (l listing) tiltSeries(candidates []string) []string {
	var sure, doubtful []string
	for _, stack := range candidates {
		if tomogramName.MatchString(lowerBase(stack)) {
			continue
		}
		files := l.beside(stack)
		header, err := mrcio.ReadHeader(stack)
		switch {
		case isLabelledTomogram(header):
		case hasTiltAngles(header), files.AreTomo != "", isTiltMdoc(files.Mdoc):
			sure = append(sure, stack)
		case len(files.Angles) == 0:
		case err != nil || !slices.Contains(sharedAngles, lowerBase(files.Angles[0])) || countAngles(files.Angles[0]) == header.NZ:
			sure = append(sure, stack)
		default:
			doubtful = append(doubtful, stack)
		}
	}
	if len(sure) == 0 {
		return doubtful
	}
	return sure
}

// isTiltMdoc tells an .mdoc of a tilt series from those of the maps that SerialEM saves beside it.
func isTiltMdoc(path string) bool {
	mdoc, err := mrcio.ReadMdoc(path)
	return err == nil && slices.Max(mdoc.Angles)-slices.Min(mdoc.Angles) > 1
}

func countAngles(path string) int {
	angles, _ := mrcio.ReadAngles(path) // Opening the series will say what is wrong with it.
	return len(angles)
}

// oneForEachSeries picks the stack to open among those that share a series' name.
func oneForEachSeries(stacks []string, wantRaw bool) []string {
	groups := make(map[string][]string)
	for _, stack := range stacks {
		groups[seriesName(stack)] = append(groups[seriesName(stack)], stack)
	}
	var chosen []string
	for _, group := range groups {
		group = keepIfAny(group, func(path string) bool { return !halfTag.MatchString(filepath.Base(path)) && !NamedPrealigned(path) })
		// The aligned stack may have had its CTF corrected and its gold erased.
		group = keepIfAny(group, func(path string) bool { return NamedAligned(path) != wantRaw })
		group = keepIfAny(group, func(path string) bool {
			_, isEven := OtherHalf(path)
			return isEven
		})
		chosen = append(chosen, slices.MinFunc(group, func(a, b string) int { return len(a) - len(b) }))
	}
	slices.Sort(chosen)
	return chosen
}

// keepIfAny returns the paths that pass a test, or all of them if none does.
func keepIfAny(paths []string, test func(path string) bool) []string {
	if kept := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !test(path) }); len(kept) > 0 {
		return kept
	}
	return paths
}
