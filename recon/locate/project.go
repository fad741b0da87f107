package locate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// ExportMark is the name of a hidden file in the folder of an export. The stacks in such a folder's folders are copies.
const ExportMark = ".unwedge-export"

// IsExport reports whether a folder is that of an export.
func IsExport(folder string) bool { return exists(filepath.Join(folder, ExportMark)) }

// ProjectSeries returns the series that a file stands for: each one in RELION's tomograms.star, or else the file itself.
func ProjectSeries(path string) ([]string, error) {
	if mrcio.IsRelionList(path) {
		return mrcio.RelionSeriesFiles(path)
	}
	return []string{path}, nil
}

// findInProject returns the files of a series of RELION or Warp. Its own file stands for the stack, and it has no sidecars.
func findInProject(path string) (Files, error) {
	series, err := ProjectSeries(path)
	switch {
	case err != nil:
		return Files{}, err
	case len(series) > 1:
		return Files{}, fmt.Errorf("%s: it lists %d tilt series; make a batch of it, or name one series' file, such as %s",
			path, len(series), series[0])
	}
	return Files{Stack: series[0]}, nil
}

// withProjectSeries adds the series of a folder's tomograms.star, and those of Warp's .xml files in it.
func (l listing) withProjectSeries(entries []Entry) []Entry {
	for _, path := range l.projectFiles {
		isWarps, isDeselected := mrcio.IsWarpSeries(path)
		switch {
		case isDeselected && isWarps:
			entries = append(entries, Entry{Path: path, Role: NoAngles, Reason: "it is deselected in Warp"})
		case isWarps:
			// A stack of the same name is another form of this series.
			entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Role <= NoAngles && SameStem(e.Path, path) })
			entries = append(entries, Entry{Path: path, Role: Series})
		case strings.EqualFold(filepath.Base(path), mrcio.RelionListName):
			series, err := mrcio.RelionSeriesFiles(path)
			if err != nil {
				series = []string{path} // Opening it will say what is wrong.
			}
			for _, file := range series {
				entries = append(entries, Entry{Path: file, Role: Series})
			}
		}
	}
	return entries
}

// WithoutWarpsCopies drops each stack in Warp's tiltstack folder whose series is listed by its .xml file too.
func WithoutWarpsCopies(entries []Entry) []Entry {
	listed := map[string]bool{}
	for _, entry := range entries {
		if mrcio.NamedProjectSeries(entry.Path) {
			listed[safefile.Resolve(entry.Path)] = true
		}
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		angles, isWarps := WarpAngles(entry.Path)
		return isWarps && listed[safefile.Resolve(filepath.Join(angles, "../../..", Stem(angles)+".xml"))]
	})
}
