package locate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// Files are the paths of one tilt series. Those that weren't found are empty.
type Files struct {
	Stack                              string
	Angles                             []string // the best first
	Transforms, AreTomo, Mdoc, TiltCom string
	Defocus                            string
	// CTFCom is eTomo's command file with the microscope's optics. It is sought only for a series with no .mdoc.
	CTFCom string
	// Even and Odd are the stacks from half of the frames each. Where there is no
	// stack from all frames, Even is Stack.
	Even, Odd string
	// ForeignTiltCom lies beside the stack, and names another series, which isn't there.
	ForeignTiltCom string
	// Views is set for a series with a file for each view. Stack is then its .mdoc, or one of those files.
	Views *ViewFiles
}

// Alignment returns the path of the .xf, or else of the .aln, or "".
func (f Files) Alignment() string { return cmp.Or(f.Transforms, f.AreTomo) }

// Find returns a series' files, given its stack, one of its sidecars or its folder. A half that is named itself isn't paired.
func Find(path string) (Files, error) {
	if mrcio.NamedProjectSeries(path) {
		return findInProject(path)
	}
	info, err := os.Stat(path)
	if err == nil {
		if files, err := findViewFiles(path, info.IsDir()); files.Views != nil || err != nil {
			return files, err
		}
	}
	if err != nil || !info.IsDir() && KindOf(path) == Stack {
		// Reading the stack will say why it can't be opened.
		return filesOf(path, false), nil
	}
	folder := path
	kind := Stack
	if !info.IsDir() {
		folder = filepath.Dir(path)
		kind = KindOf(path)
	}
	l := list(folder)
	candidates := l.stacks
	// With -OutImod 1, AreTomo's folder for IMOD describes the stack beside it.
	if series, ok := cutEnding(nameOfFolder(folder), imodFolderEnding); ok && len(candidates) == 0 {
		l = list(filepath.Join(folder, ".."))
		candidates = l.series[series]
	}
	if kind != Stack {
		name := path
		if kind == TiltCom {
			name = l.ownerOf(path)
		}
		candidates = keepIfAny(candidates, func(stack string) bool { return l.isOf(name, seriesName(stack)) })
		candidates = keepIfAny(candidates, func(stack string) bool { return seriesName(stack) == seriesName(name) })
	}
	stack, err := l.chooseStack(path, candidates, kind)
	if mrcio.NamedProjectSeries(stack) {
		return findInProject(stack)
	}
	files := filesOf(stack, true)
	switch kind {
	case Angles:
		files.Angles = slices.Insert(files.Angles, 0, path)
	case Transforms:
		files.Transforms, files.AreTomo = path, ""
	case AreTomo:
		files.Transforms, files.AreTomo = "", path
	case Mdoc:
		files.Mdoc = path
	case Defocus:
		files.Defocus = path
	case TiltCom:
		files.TiltCom = path
		files.ForeignTiltCom = ""
	}
	return files, err
}

// findViewFiles returns the series with a file for each view that a path stands for, if it does.
func findViewFiles(path string, isFolder bool) (Files, error) {
	f := finder{}
	if isFolder {
		all := pathsOf(f.surveyWithViews(path), Series)
		withViews := slices.IndexFunc(all, func(main string) bool { return f.findViews(main) != nil })
		if withViews < 0 {
			return Files{}, nil
		}
		if len(all) > 1 {
			return Files{}, errSeveral(path, all)
		}
		path = all[0]
	}
	views := f.findViews(path)
	if views == nil {
		return Files{}, nil
	}
	return f.filesOf(views), nil
}

// filesOf finds a stack's sidecars and halves.
func filesOf(stack string, pairsHalves bool) Files {
	l := list(filepath.Dir(stack))
	files := l.beside(stack)
	files.Even, files.Odd = l.frameHalves(stack)
	if even, odd, ok := Pair(stack); ok && pairsHalves && even == stack {
		files.Even, files.Odd = even, odd
	}
	return files
}

// chooseStack returns the one tilt series among the candidates. The kind is that of the sidecar that was asked for, or Stack for a folder.
func (l listing) chooseStack(asked string, candidates []string, kind Kind) (string, error) {
	wantRaw := kind == Transforms || kind == AreTomo
	entries := l.surveyStacks(candidates, wantRaw)
	if kind == Stack {
		entries = l.withProjectSeries(l.withImodFolders(entries))
	}
	stacks := pathsOf(entries, Series)
	if len(stacks) == 0 {
		lacksOnlyAngles := func(stack string) bool { return slices.Contains(pathsOf(entries, NoAngles), stack) }
		stacks = oneForEachSeries(keepIfAny(candidates, lacksOnlyAngles), wantRaw)
	}
	switch len(stacks) {
	case 0:
		return "", l.whyNoStack(asked)
	case 1:
		return stacks[0], nil
	}
	return "", errSeveral(asked, stacks)
}

func errSeveral(asked string, stacks []string) error {
	var names []string
	for _, path := range stacks[:min(len(stacks), 6)] {
		names = append(names, filepath.Base(path))
	}
	return fmt.Errorf("%s: %d stacks lie there, among them %s; name the one to open", asked, len(stacks), strings.Join(names, ", "))
}

// whyNoStack names a movie that is missing, if an .mdoc tells of any.
func (l listing) whyNoStack(asked string) error {
	for _, path := range keepIfAny(l.mdocs, func(path string) bool { return path == filepath.Clean(asked) }) {
		if mdoc, err := mrcio.ReadMdoc(path); err == nil && mdoc.Exposures != nil {
			return fmt.Errorf("%s: no stack was found there, nor any of the movies that %s names, such as %s; "+
				"put them in its folder, or in a folder within that", asked, filepath.Base(path), filepath.Base(mdoc.Exposures[0].Movie))
		} else if err != nil && len(l.mdocs) == 1 {
			return fmt.Errorf("%s: no stack was found there, and no movies can be sought: %w", asked, err)
		}
	}
	return fmt.Errorf("%s: no stack (.mrc, .mrcs, .st, .ali or .tif) was found there; name the stack, or the folder that holds it", asked)
}

// oneForEachSeries picks the stack to open among those that share a series' name.
func oneForEachSeries(stacks []string, wantRaw bool) []string {
	groups := make(map[string][]string)
	for _, stack := range stacks {
		groups[seriesName(stack)] = append(groups[seriesName(stack)], stack)
	}
	var chosen []string
	for _, group := range groups {
		group = keepIfAny(group, func(path string) bool { return !NamedPrealigned(path) })
		group = keepIfAny(group, func(path string) bool { return !namedHalf(path) })
		// The aligned stack is preferred, because it may have had its CTF corrected and its gold erased.
		group = keepIfAny(group, func(path string) bool { return NamedAligned(path) != wantRaw })
		group = keepIfAny(group, func(path string) bool {
			_, isEven := otherHalf(path)
			return isEven
		})
		chosen = append(chosen, slices.MinFunc(group, func(a, b string) int { return len(a) - len(b) }))
	}
	slices.Sort(chosen)
	return chosen
}
