package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/viewer/render"
)

// Import adds the sets of some files, as soon as there is a volume for them.
func (p *Points) Import(paths ...string) {
	s := p.session
	if s.Input == nil && len(s.Layers.All) == 0 {
		s.fail(fmt.Errorf("%s: points need a tomogram to lie in; open that first", paths[0]))
		return
	}
	p.waiting = append(p.waiting, paths...)
	s.changed()
}

func (p *Points) read(path string) {
	s, frame, space := p.session, p.frame, p.frame.space(p.session.Stem())
	p.lane.start("Opening "+filepath.Base(path), func(ctx context.Context, _ func(float64)) func() {
		sets, err := frame.read(path, space)
		return func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				s.fail(err)
			default:
				p.AddSets(sets...)
				s.changed()
			}
		}
	})
}

// read runs on a worker.
func (f pointFrame) read(path string, space mrcio.PointSpace) (sets []picks.Set, err error) {
	stored, picked, err := mrcio.ReadPoints(path, space)
	if err != nil {
		return nil, err
	}
	grid := f.grid
	if picked != space {
		grid = render.GridOf(&mrcio.Volume{NX: picked.Size[0], NY: picked.Size[1], NZ: picked.Size[2], VoxelSize: picked.VoxelSize, Origin: picked.Origin}).Beside(f.grid)
	}
	stem, inside := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), 0
	for _, from := range stored {
		radius := cmp.Or(from.Radius*grid.VoxelSize/f.grid.VoxelSize, usualRadius)
		set := picks.Set{Name: safefile.Printable(cmp.Or(from.Name, stem)), Radius: min(radius, MaxRadius) * f.voxel()}
		for _, point := range from.Points {
			position := grid.Position(render.Vec(point))
			set.Points = append(set.Points, f.toSpecimen(position))
			if f.grid.Holds(f.grid.Voxel(position)) {
				inside++
			}
		}
		sets = append(sets, set)
	}
	// A region rightly leaves most points outside.
	isWhole, count := space.Size[0] >= space.WholeSize[0] && space.Size[1] >= space.WholeSize[1], picks.State{Sets: sets}.Count()
	if inside == 0 || isWhole && 2*inside < count {
		return nil, fmt.Errorf("%s: %d of its %d points lie outside this tomogram; open the one that they were picked in, at that binning", path, count-inside, count)
	}
	return sets, nil
}

// Export writes some sets in the voxels of the present tomogram, which RELION is to know by a name.
func (p *Points) Export(path, tomogram string, sets []picks.Set) Export {
	s, frame := p.session, p.frame
	export := Export{pictures: true, saved: func() {
		if s.Document.Path == "" && reflect.DeepEqual(sets, p.Sets) {
			s.Document.kept.project.Points = sets // The file now answers for them.
		}
	}}
	export.Add(path, func(path string) error {
		var stored []mrcio.PointSet
		for _, set := range sets {
			to := mrcio.PointSet{Name: set.Name, Radius: set.Radius / frame.voxel()}
			for _, point := range set.Points {
				to.Points = append(to.Points, render.Array(frame.grid.Index(frame.toWorld(point))))
			}
			stored = append(stored, to)
		}
		return mrcio.WritePoints(path, stored, frame.space(tomogram))
	})
	return export
}
