package batch

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// find lists the inputs' stacks once each, relative to the output folder, and notes what it passes over.
func (b *Batch) find(inputs []string) ([]string, error) {
	found, err := b.survey(inputs)
	if err != nil {
		return nil, err
	}
	var stacks, unusable, halves []string
	stemOf := func(path string) string { return filepath.Join(filepath.Dir(path), locate.Stem(path)) }
	taken := map[string]string{} // by stem
	for _, file := range found {
		if file.Role == locate.Series && !locate.NamedAligned(file.Path) {
			taken[stemOf(file.Path)] = file.Path
		}
	}
	for _, file := range found {
		switch file.Role {
		case locate.Series:
			stacks = append(stacks, b.relative(file.Path))
		case locate.NoAngles:
			unusable, b.Skipped = append(unusable, file.Path), append(b.Skipped, Skipped{file.Path, file.Reason})
		case locate.Part: // Its name says what it is to its series, unless only the ending differs.
			if rival := taken[stemOf(file.Path)]; rival != "" {
				b.Skipped = append(b.Skipped, Skipped{file.Path, "it is taken for a copy of " + filepath.Base(rival) + "; if it isn't, give it a name of its own"})
			}
		case locate.Halves:
			halves, b.Skipped = append(halves, file.Path), append(b.Skipped, Skipped{file.Path, file.Reason + ", which a batch takes if it is given their wedge"})
		}
	}
	if len(stacks) > 0 {
		return stacks, nil
	}
	if len(halves) > 0 {
		return nil, fmt.Errorf("%s: it is a half-set tomogram, and no tilt series was found; for a batch of such halves %w, so give its width", halves[0], recon.ErrNoWedge)
	}
	return nil, fmt.Errorf("%s: no tilt series was found; each stack needs its angles beside it, in a .tlt, .rawtlt, .mdoc or .aln of its own name",
		strings.Join(slices.Concat(inputs, unusable[:min(len(unusable), 3)]), ", "))
}

// findHalves is find for half-set tomograms. It lists the even one of each pair.
func (b *Batch) findHalves(inputs []string) ([]string, error) {
	found, err := b.survey(inputs)
	if err != nil {
		return nil, err
	}
	var evens []string
	for _, file := range found {
		even, _, paired := locate.HalvesOf(file.Path)
		switch named := slices.Contains(inputs, file.Path); {
		case file.Role == locate.Halves, named && paired:
			if !slices.Contains(evens, b.relative(even)) {
				evens = append(evens, b.relative(even))
			}
		case named:
			b.Skipped = append(b.Skipped, Skipped{file.Path, "it has no halves beside it, or in folders named even and odd"})
		case file.Role == locate.Series:
			b.Skipped = append(b.Skipped, Skipped{file.Path, "it is a tilt series, and a batch with a wedge takes half-set tomograms"})
		case file.Role == locate.Other:
			b.Skipped = append(b.Skipped, Skipped{file.Path, file.Reason})
		}
	}
	if len(evens) == 0 {
		return nil, fmt.Errorf("%s: no half-set tomograms were found; they need even and odd in their names, or folders so named, and tilt series need no wedge",
			strings.Join(inputs, ", "))
	}
	return evens, nil
}

// survey lists the inputs' files once each, without the batch's own results.
func (b *Batch) survey(inputs []string) ([]locate.Entry, error) {
	var all []locate.Entry
	places := map[string]int{}
	for _, input := range inputs {
		found, err := b.search(input)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			target, _ := filepath.Abs(file.Path)
			if resolved, err := filepath.EvalSymlinks(target); err == nil {
				target = resolved
			}
			// A stack may have its sidecars beside a link to it, and not beside itself.
			switch place, seen := places[target]; {
			case b.wrote(file.Path):
			case !seen:
				places[target], all = len(all), append(all, file)
			case file.Role < all[place].Role:
				all[place] = file
			}
		}
	}
	return all, nil
}

// search follows a link to a folder, but not the links to folders below that one, which may loop.
func (b *Batch) search(input string) (found []locate.Entry, err error) {
	info, err := os.Stat(input)
	if err != nil {
		return nil, fmt.Errorf("cannot search for tilt series: %w; check the name", err)
	}
	if !info.IsDir() {
		return []locate.Entry{{Path: input, Role: locate.Series}}, nil
	}
	root := input + string(filepath.Separator)
	covered := map[string]bool{} // A folder's survey includes those that belong to it.
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			b.Warnings = append(b.Warnings, fmt.Sprintf("a folder was not searched: %v", err))
		case path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case covered[filepath.Clean(path)]:
		case entry.IsDir(), entry.Type() == fs.ModeSymlink:
			files := locate.Survey(path)
			for _, file := range files {
				found, covered[filepath.Dir(file.Path)] = append(found, file), true
			}
		}
		return nil
	})
	return found, err
}

// wrote tells whether a file is one of the folder's own results.
func (b *Batch) wrote(path string) bool {
	return b.relative(path) == filepath.Base(path) && exists(b.outcomePath(path))
}

// nameAll gives each stack a name of its own, and keeps those given earlier. Stacks
// that share a file name are told apart by their folders, and then by numbers.
func nameAll(stacks []string, earlier map[string]string) map[string]string {
	names := maps.Collect(maps.All(earlier))
	// Some file systems ignore case.
	taken, wanted := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[strings.ToLower(name)] = true
	}
	stacks = slices.DeleteFunc(slices.Clone(stacks), func(stack string) bool { return names[stack] != "" })
	for _, stack := range stacks {
		wanted[strings.ToLower(locate.Stem(stack))]++
	}
	for _, stack := range stacks {
		stem, parent := locate.Stem(stack), filepath.Base(filepath.Dir(stack))
		if key := strings.ToLower(stem); (wanted[key] > 1 || taken[key]) && !strings.HasPrefix(parent, ".") {
			stem = parent + "_" + stem
		}
		name := stem
		for number := 2; taken[strings.ToLower(name)]; number++ {
			name = fmt.Sprintf("%s_%d", stem, number)
		}
		names[stack], taken[strings.ToLower(name)] = name, true
	}
	return names
}
