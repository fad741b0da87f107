package record

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// RelativeTo returns a copy of a record for a file in a folder. Its paths, including those in its warnings, are relative to that folder
// and don't show the name of the user's home.
func RelativeTo(r *recon.Record, folder string) *recon.Record {
	return renamed(r, func(path string) string { return safefile.Shareable(folder, path) })
}

// ResolvedFrom undoes [RelativeTo], for a record that was read from a file in a folder.
func ResolvedFrom(r *recon.Record, folder string) *recon.Record {
	return renamed(r, func(path string) string { return safefile.Absolute(folder, path) })
}

func renamed(r *recon.Record, rename func(path string) string) *recon.Record {
	if r == nil {
		return nil
	}
	copied := *r
	var paths []string
	for _, line := range r.Inputs {
		// A line starts with "PATH: ". If the name itself holds ": ", the part before that still has the folders.
		if path, _, found := strings.Cut(line, ": "); found && path != "" {
			paths = append(paths, path)
		}
	}
	if r.Provenance != nil {
		copied.Provenance = new(r.Provenance.Renamed(rename))
		for _, file := range r.Provenance.Inputs.Files {
			paths = append(paths, string(file.Path))
		}
	}
	inText := RenamePaths(paths, rename)
	for _, lines := range []*[]string{&copied.Inputs, &copied.Preparation, &copied.Warnings} {
		*lines = slices.Clone(*lines)
		for i, line := range *lines {
			(*lines)[i] = inText(line)
		}
	}
	return &copied
}

// RenamePaths returns a function that renames paths within a message: those of these files, and of any file beside or below them.
func RenamePaths(paths []string, rename func(path string) string) func(message string) string {
	renamed := map[string]string{}
	for _, path := range paths {
		if cut := strings.LastIndexAny(path, "/"+string(filepath.Separator)) + 1; cut > 1 {
			const anyFile = "file"
			renamed[path[:cut]] = strings.TrimSuffix(rename(path[:cut]+anyFile), anyFile)
		} else {
			renamed[path+": "] = rename(path) + ": "
		}
	}
	longestFirst := slices.SortedFunc(maps.Keys(renamed), func(a, b string) int { return len(b) - len(a) })
	return func(message string) string {
		var out strings.Builder
		done := 0
		for _, word := range wordStart.FindAllStringIndex(message, -1) {
			at := word[1]
			i := slices.IndexFunc(longestFirst, func(old string) bool { return strings.HasPrefix(message[at:], old) })
			if i >= 0 && at >= done {
				out.WriteString(message[done:at] + renamed[longestFirst[i]])
				done = at + len(longestFirst[i])
			}
		}
		return out.String() + message[done:]
	}
}

var wordStart = regexp.MustCompile(`[\s("]|^`)
