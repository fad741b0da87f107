package batch

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// finder searches a request's inputs. The paths that it returns are relative to the output folder, as the plan stores them.
type finder struct {
	folder   outputFolder
	planned  map[string]bool // the stacks of the folder's earlier plan
	skipped  []Skipped
	warnings []string

	mayFindNone bool // inputs with no series are no error
}

func newFinder(earlier *plan) *finder {
	f := &finder{folder: earlier.folder, planned: map[string]bool{}}
	for _, e := range earlier.Series {
		f.planned[f.folder.relative(f.folder.absolute(string(e.Stack)))] = true
	}
	return f
}

// find lists the request's tilt series, or its half-set tomograms.
func (f *finder) find(request Request) ([]string, error) {
	f.mayFindNone = request.Follow
	if request.Options.Wedge > 0 {
		return f.findHalves(request.Inputs)
	}
	return f.findSeries(request.Inputs)
}

func stemPath(path string) string { return filepath.Join(filepath.Dir(path), locate.Stem(path)) }

func (f *finder) skip(path, reason string) { f.skipped = append(f.skipped, Skipped{path, reason}) }

// findSeries lists each stack of the inputs once.
func (f *finder) findSeries(inputs []string) ([]string, error) {
	found, err := f.survey(inputs)
	if err != nil {
		return nil, err
	}
	var stacks, unusable, halves []string
	taken := map[string]string{} // by stem
	for _, file := range found {
		if file.Role == locate.Series && !locate.NamedAligned(file.Path) {
			taken[stemPath(file.Path)] = file.Path
		}
	}
	for _, file := range found {
		switch file.Role {
		case locate.Series:
			stacks = append(stacks, f.asPlanned(file.Path))
		case locate.NoAngles:
			unusable = append(unusable, file.Path)
			f.skip(file.Path, file.Reason)
		case locate.Part: // An aligned copy or a half needs no mention, but a stack whose name differs only in its ending does.
			if rival := taken[stemPath(file.Path)]; rival != "" && locate.KindOf(rival) != locate.Mdoc {
				f.skip(file.Path, "it is taken for a copy of "+filepath.Base(rival)+"; if it isn't, give it a name of its own")
			}
		case locate.Halves:
			halves = append(halves, file.Path)
			f.skip(file.Path, file.Reason+", which a batch takes if it is given their wedge")
		}
	}
	if len(stacks) > 0 || f.mayFindNone {
		return stacks, nil
	}
	if len(halves) > 0 {
		return nil, fmt.Errorf("%s: it is a half-set tomogram, and no tilt series was found; "+
			"for a batch of such halves %w, so give its width", halves[0], recon.ErrNoWedge)
	}
	return nil, fmt.Errorf("%s: no tilt series was found; "+
		"each stack needs its angles beside it, in a .tlt, .rawtlt, .mdoc or .aln of its own name",
		strings.Join(slices.Concat(inputs, unusable[:min(len(unusable), 3)]), ", "))
}

// asPlanned returns a series' path as the plan stores it. A series that the batch began from its stack goes on from that,
// even if its movies have come since.
func (f *finder) asPlanned(path string) string {
	relative := f.folder.relative(path)
	if locate.KindOf(path) != locate.Mdoc || f.planned[relative] {
		return relative
	}
	for _, stack := range slices.Sorted(maps.Keys(f.planned)) {
		if filepath.Dir(stack) == filepath.Dir(relative) && locate.Stem(stack) == locate.Stem(relative) &&
			exists(filepath.Join(filepath.Dir(path), filepath.Base(stack))) {
			return stack
		}
	}
	return relative
}

// findHalves lists the even half of each pair of half-set tomograms in the inputs.
func (f *finder) findHalves(inputs []string) ([]string, error) {
	found, err := f.survey(inputs)
	if err != nil {
		return nil, err
	}
	var evens []string
	for _, file := range found {
		even, _, paired := locate.HalvesOf(file.Path)
		switch named := slices.Contains(inputs, file.Path); {
		case file.Role == locate.Halves, named && paired:
			if !slices.Contains(evens, f.folder.relative(even)) {
				evens = append(evens, f.folder.relative(even))
			}
		case named:
			f.skip(file.Path, "it has no halves beside it, or in folders named even and odd")
		case file.Role == locate.Series:
			f.skip(file.Path, "it is a tilt series, and a batch with a wedge takes half-set tomograms")
		case file.Role == locate.Other:
			f.skip(file.Path, file.Reason)
		}
	}
	if len(evens) == 0 && !f.mayFindNone {
		return nil, fmt.Errorf("%s: no half-set tomograms were found; "+
			"they need even and odd in their names, or folders so named, and tilt series need no wedge",
			strings.Join(inputs, ", "))
	}
	return evens, nil
}

// survey lists the inputs' files once each, without the batch's own results.
func (f *finder) survey(inputs []string) ([]locate.Entry, error) {
	var all []locate.Entry
	places := map[string]int{}
	for _, input := range inputs {
		found, err := f.search(input)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			target, _ := filepath.Abs(file.Path)
			if resolved, err := filepath.EvalSymlinks(target); err == nil {
				target = resolved
			}
			// Of several links to one stack the most usable is kept, since only one of them may have the sidecars beside it.
			switch place, seen := places[target]; {
			case f.folder.wrote(file.Path):
			case !seen:
				places[target] = len(all)
				all = append(all, file)
			case file.Role < all[place].Role:
				all[place] = file
			}
		}
	}
	return all, nil
}

// search lists the files in and below one input. It follows a link to a folder, but no further links below that, which may loop.
func (f *finder) search(input string) (found []locate.Entry, err error) {
	info, err := os.Stat(input)
	if err != nil {
		return nil, fmt.Errorf("cannot search for tilt series: %w; check the name", err)
	}
	if !info.IsDir() {
		series, err := locate.ProjectSeries(input)
		for _, path := range series {
			found = append(found, locate.Entry{Path: path, Role: locate.Series})
		}
		return found, err
	}
	root := input + string(filepath.Separator)
	covered := map[string]bool{} // The survey of a folder already covers some of its subfolders, such as even and odd.
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			f.warnings = append(f.warnings, fmt.Sprintf("a folder was not searched: %v", err))
		case path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path != root && entry.IsDir() && (mrcio.IsZarr(path) || locate.IsExport(path) || locate.IsExport(filepath.Dir(path))):
			return fs.SkipDir
		case covered[filepath.Clean(path)]:
		case entry.IsDir(), entry.Type() == fs.ModeSymlink:
			for _, file := range locate.Survey(path) {
				found = append(found, file)
				if locate.KindOf(file.Path) != locate.Mdoc { // The .mdoc of a folder's movies may lie among other series.
					covered[filepath.Dir(file.Path)] = true
				}
			}
		}
		return nil
	})
	return locate.WithoutWarpsCopies(found), err
}

// nameAll gives each stack a name of its own, and keeps those given earlier. Stacks
// that share a file name are told apart by their folders, and then by numbers.
func (f outputFolder) nameAll(stacks []string, earlier map[string]string) map[string]string {
	names := maps.Collect(maps.All(earlier))
	taken := map[string]bool{} // in lower case, since some file systems ignore case
	wanted := map[string]int{}
	for _, name := range names {
		taken[strings.ToLower(name)] = true
	}
	stacks = slices.DeleteFunc(slices.Clone(stacks), func(stack string) bool { return names[stack] != "" })
	for _, stack := range stacks {
		wanted[strings.ToLower(locate.NameOf(f.absolute(stack)))]++
	}
	for _, stack := range stacks {
		stem := locate.NameOf(f.absolute(stack))
		parent := filepath.Base(filepath.Dir(stack))
		if key := strings.ToLower(stem); (wanted[key] > 1 || taken[key]) && !strings.HasPrefix(parent, ".") {
			stem = parent + "_" + stem
		}
		name := stem
		for number := 2; taken[strings.ToLower(name)]; number++ {
			name = fmt.Sprintf("%s_%d", stem, number)
		}
		names[stack] = name
		taken[strings.ToLower(name)] = true
	}
	return names
}
