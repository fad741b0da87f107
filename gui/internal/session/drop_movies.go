package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/locate"
)

// withSeriesOfViews returns the dropped images with the files of each series that has one for each view, and its folder,
// replaced by the one file that stands for it. The microscope's own stack of such a series gives way to it.
func withSeriesOfViews(images []string) (kept []string) {
	var series, covered []string
	for _, path := range images {
		if slices.Contains(covered, path) {
			continue
		}
		files, _ := locate.Find(path) // Opening the path will say what is wrong with it.
		if files.Views == nil {
			kept = append(kept, path)
			continue
		}
		covered = append(covered, files.Views.All()...)
		if !slices.Contains(series, files.Stack) {
			series = append(series, files.Stack)
		}
	}
	return append(series, slices.DeleteFunc(kept, func(path string) bool {
		isNamesake := func(main string) bool { return locate.Stem(main) == locate.Stem(path) }
		return slices.Contains(covered, path) || slices.ContainsFunc(series, isNamesake)
	})...)
}

// isOfViews reports whether a path stands for a series with a file for each view.
func isOfViews(path string) bool {
	files, _ := locate.Find(path) // Opening the path will say what is wrong with it.
	return files.Views != nil
}

// isGain reports whether a file is named as a gain reference, and isn't a stack or a volume.
func isGain(path string) bool {
	if !locate.NamedGain(path) {
		return false
	}
	header, _ := mrcio.ReadHeader(path) // A DM4 file has none, and so passes.
	return header.NZ <= 1
}

func isCameraFile(path string) bool { return isGain(path) || locate.NamedDefects(path) }

// addCameraFiles gives a gain reference or defects to the movies on screen, or else opens the series that they lie beside.
func (got *loaded) addCameraFiles(ctx context.Context, d drop, current Origin) error {
	if !isOfViews(current.Path) {
		current = Origin{Path: filepath.Dir(d.sidecars[0])}
	}
	if !isOfViews(current.Path) {
		return fmt.Errorf("%s: it serves only movies, and none are open or lie beside it; drop it with their folder", d.sidecars[0])
	}
	current.Options = d.naming(current.Options)
	return got.addInput(ctx, current)
}
