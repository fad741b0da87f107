package picks

import (
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
)

// Finder returns the points that were picked in a source, in the voxels of a space, and the count of those that a score's limits
// left out. It may run on a worker.
type Finder func(source Source, space Space) (sets []mrcio.PointSet, leftOut int, err error)

// Finder returns a finder of the present points, and of those that are kept for other data.
func (p *Points) Finder() Finder {
	folder := p.folder
	present := p.Saved()
	isOpen := p.source != nil && !p.isRestoring
	var open string
	if isOpen {
		open = p.source.Path
	}
	return func(source Source, space Space) (sets []mrcio.PointSet, leftOut int, err error) {
		saved := &present
		if !isOpen || source.Path != open {
			saved = nil
			if folder != "" {
				saved, err = newPointsFile(folder, source.Path, false).read()
			}
		}
		switch {
		case saved == nil:
			return nil, 0, err
		case saved.Samples != "" && saved.Samples != source.Samples:
			return nil, 0, fmt.Errorf("%s: it has changed since points were picked in it; open it, and look at them", source.Path)
		}
		locators := []locator{space.toWorld} // for points of an unknown frame
		if len(saved.Frames) > 0 {
			locators = nil
		}
		for _, frame := range saved.Frames {
			locators = append(locators, space.locator(frame))
		}
		sets, err = space.inVoxels(saved.Sets, locators)
		for i, kept := range sets {
			leftOut += len(saved.Sets[i].Points) - len(kept.Points)
		}
		return sets, leftOut, err
	}
}
