package batch

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/recon"
)

// find lists the inputs' stacks once each, relative to the output folder.
func (b *Batch) find(inputs []string) ([]string, error) {
	var stacks []string
	seen := map[string]bool{}
	for _, input := range inputs {
		found, err := b.search(input)
		if err != nil {
			return nil, err
		}
		for _, stack := range found {
			target, _ := filepath.Abs(stack)
			if resolved, err := filepath.EvalSymlinks(target); err == nil {
				target = resolved
			}
			if !seen[target] && !b.wrote(stack) {
				seen[target], stacks = true, append(stacks, b.relative(stack))
			}
		}
	}
	if len(stacks) == 0 {
		return nil, fmt.Errorf("%s: no tilt series was found; each stack needs its angles beside it, in a .tlt, .rawtlt, .mdoc or .aln of its own name",
			strings.Join(inputs, ", "))
	}
	return stacks, nil
}

// search follows a link to a folder, but not the links to folders below that one, which may loop.
func (b *Batch) search(input string) (stacks []string, err error) {
	info, err := os.Stat(input)
	if err != nil {
		return nil, fmt.Errorf("cannot search for tilt series: %w; check the name", err)
	}
	if !info.IsDir() {
		return []string{input}, nil
	}
	root := input + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			b.Warnings = append(b.Warnings, fmt.Sprintf("a folder was not searched: %v", err))
		case path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir(), entry.Type() == fs.ModeSymlink:
			found, _ := recon.FindStacks(path) // The walk reports a folder that can't be read.
			stacks = append(stacks, found...)
		}
		return nil
	})
	return stacks, err
}

// wrote tells whether a file is one of the folder's own results.
func (b *Batch) wrote(path string) bool {
	return b.relative(path) == filepath.Base(path) && exists(b.outcomePath(path))
}

var stackEndings = regexp.MustCompile(`(?i)(\.(mrcs?|st|ali))?(\.(gz|bz2))?$`)

// nameAll gives each stack a name of its own, and keeps those given earlier. Stacks
// that share a file name are told apart by their folders, and then by numbers.
func nameAll(stacks []string, earlier map[string]string) map[string]string {
	names := maps.Collect(maps.All(earlier))
	// Some file systems ignore case.
	taken, wanted := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[strings.ToLower(name)] = true
	}
	stemOf := func(stack string) string { return stackEndings.ReplaceAllString(filepath.Base(stack), "") }
	stacks = slices.DeleteFunc(slices.Clone(stacks), func(stack string) bool { return names[stack] != "" })
	for _, stack := range stacks {
		wanted[strings.ToLower(stemOf(stack))]++
	}
	for _, stack := range stacks {
		stem, parent := stemOf(stack), filepath.Base(filepath.Dir(stack))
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
