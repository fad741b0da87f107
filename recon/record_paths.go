package recon

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// RelativeTo returns the record as a file in a folder should hold it: its paths, those in its
// warnings too, lead from that folder and don't show the user's home.
func (r *Record) RelativeTo(folder string) *Record {
	return r.renamed(func(path string) string { return safefile.Shareable(folder, path) })
}

// ResolvedFrom undoes [Record.RelativeTo], for a record that was read from a file in a folder.
func (r *Record) ResolvedFrom(folder string) *Record {
	return r.renamed(func(path string) string { return safefile.Absolute(folder, path) })
}

func (r *Record) renamed(rename func(path string) string) *Record {
	if r == nil {
		return nil
	}
	renamed := *r
	var paths []string
	for _, line := range r.Inputs {
		// Where a name holds ": " itself, what comes before it still holds the folders.
		if path, _, found := strings.Cut(line, ": "); found && path != "" {
			paths = append(paths, path)
		}
	}
	if r.Provenance != nil {
		renamed.Provenance = new(r.Provenance.Renamed(rename))
		for _, stamp := range r.Provenance.Inputs.Files {
			paths = append(paths, string(stamp.Path))
		}
	}
	inText := RenamePaths(paths, rename)
	for _, lines := range []*[]string{&renamed.Inputs, &renamed.Preparation, &renamed.Warnings} {
		*lines = slices.Clone(*lines)
		for i, line := range *lines {
			(*lines)[i] = inText(line)
		}
	}
	return &renamed
}

// Renamed returns the provenance with other paths for its files, which changes nothing that is compared.
func (p Provenance) Renamed(rename func(path string) string) Provenance {
	p.Inputs.Files = slices.Clone(p.Inputs.Files)
	for i, stamp := range p.Inputs.Files {
		p.Inputs.Files[i].Path = safefile.Path(rename(string(stamp.Path)))
	}
	return p
}

// RenamePaths returns a function that renames, in a message, these files and any that lie beside or below them.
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
			if i := slices.IndexFunc(longestFirst, func(old string) bool { return strings.HasPrefix(message[at:], old) }); i >= 0 && at >= done {
				out.WriteString(message[done:at] + renamed[longestFirst[i]])
				done = at + len(longestFirst[i])
			}
		}
		return out.String() + message[done:]
	}
}

var wordStart = regexp.MustCompile(`[\s("]|^`)
