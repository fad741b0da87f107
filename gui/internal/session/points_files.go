package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/viewer/render"
)

// Doubt is a refusal that the user may know better than.
type Doubt struct {
	Cause    error
	Verb     string // on the button that overrules it
	Overrule func()
}

func (d *Doubt) Error() string { return d.Cause.Error() }
func (d *Doubt) Unwrap() error { return d.Cause }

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

// space is the tomogram that points count in: the input's, or else the volume that gives the view its world.
func (p *Points) space(alias string) mrcio.PointSpace {
	s := p.session
	name := s.Stem()
	if shown := s.Shown(); s.Input == nil && cmp.Or(shown[0], shown[1]) != nil {
		name = stemOf(cmp.Or(shown[0], shown[1]).Path)
	}
	space := p.frame.space(name)
	space.Alias = alias
	return space
}

// read takes a file's points for those of the open tomogram, which the file may call by an alias.
func (p *Points) read(path, alias string) {
	s, frame, space, index := p.session, p.frame, p.space(alias), p.presentFrame()
	p.lane.start("Opening "+filepath.Base(path), func(ctx context.Context, _ func(float64)) func() {
		sets, err := frame.read(path, space, index)
		return func() {
			switch other, isOthers := errors.AsType[*mrcio.OtherTomogramError](err); {
			case ctx.Err() != nil:
			case isOthers:
				s.fail(&Doubt{Cause: err, Verb: "It is this one", Overrule: func() { p.read(path, other.Theirs) }})
			case err != nil:
				s.fail(err)
			default:
				// A file that is opened with its stack every time would otherwise pile up among the kept points.
				if sets = slices.DeleteFunc(sets, p.has); len(sets) > 0 {
					p.AddSets(sets...)
				}
				s.changed()
			}
		}
	})
}

func (p *Points) has(set picks.Set) bool {
	return slices.ContainsFunc(p.Sets, func(own picks.Set) bool { return reflect.DeepEqual(own, set) })
}

// read runs on a worker. Index is the frame's own, among those of the points.
func (f pointFrame) read(path string, space mrcio.PointSpace, index int) (sets []picks.Set, err error) {
	stored, picked, err := mrcio.ReadPoints(path, space)
	if err != nil {
		return nil, err
	}
	grid := f.grid
	if picked != space {
		header := mrcio.Volume{NX: picked.Size[0], NY: picked.Size[1], NZ: picked.Size[2], VoxelSize: picked.VoxelSize, Origin: picked.Origin}
		grid = render.GridOf(&header).Beside(f.grid)
	}
	radiusOf := func(voxels float64) float64 {
		return min(voxels*grid.VoxelSize/f.grid.VoxelSize, MaxRadius) * f.voxel()
	}
	stem, inside := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), 0
	for _, from := range stored {
		set := picks.Set{Name: safefile.Printable(cmp.Or(from.Name, stem)), Radius: cmp.Or(radiusOf(from.Radius), usualRadius*f.voxel())}
		if from.Table != nil {
			set.Table = &picks.Table{PointTable: *from.Table, Axes: f.axes(), Frame: index}
		}
		for _, point := range from.Points {
			position := grid.Position(render.Vec(point))
			set.Points = append(set.Points, picks.Point{At: f.toSpecimen(position), Frame: index})
			if f.grid.Holds(f.grid.Voxel(position)) {
				inside++
			}
		}
		for i, radius := range from.Radii {
			set.Points[i].Radius = radiusOf(radius)
		}
		for i, row := range from.Rows {
			set.Points[i].Row = row
		}
		sets = append(sets, set)
	}
	// A region rightly leaves most points outside.
	isWhole, count := space.Size[0] >= space.WholeSize[0] && space.Size[1] >= space.WholeSize[1], picks.State{Sets: sets}.Count()
	if inside == 0 || isWhole && 2*inside < count {
		return nil, fmt.Errorf("%s: %d of its %d points lie outside this tomogram; open the one that they were picked in, at that binning",
			path, count-inside, count)
	}
	return sets, nil
}

// StarName is what RELION most likely calls the points' tomogram.
func (p *Points) StarName() string {
	var sets []mrcio.PointSet
	for _, set := range p.Sets {
		if set.Table != nil {
			sets = append(sets, mrcio.PointSet{Table: &set.Table.PointTable})
		}
	}
	return mrcio.StarName(sets, p.space(""))
}

// Export writes some sets in the voxels of the present tomogram, which RELION is to know by a name.
func (p *Points) Export(path, tomogram string, sets []picks.Set) Export {
	s, frame, space, locators := p.session, p.frame, p.space(tomogram), p.locators()
	export := Export{pictures: true, saved: func() {
		if s.Document.Path == "" && reflect.DeepEqual(sets, p.Sets) {
			s.Document.kept.project.Sets = sets // The file now answers for them.
		}
	}}
	export.Add(path, func(path string) error {
		var stored []mrcio.PointSet
		for _, set := range sets {
			to := mrcio.PointSet{Name: set.Name, Radius: set.Radius / frame.voxel()}
			for _, point := range set.Points {
				to.Points = append(to.Points, render.Array(frame.grid.Index(locators[point.Frame](render.Vec(point.At)))))
				to.Radii = append(to.Radii, point.Radius/frame.voxel())
				to.Rows = append(to.Rows, point.Row)
			}
			if table := set.Table; table != nil {
				to.Table = &table.PointTable
				if err := to.TurnAngles(locators[table.Frame].turnOf(table.Axes)); err != nil && mrcio.HoldsColumns(path) {
					return fmt.Errorf("%s: %w", path, err)
				}
			}
			stored = append(stored, to)
		}
		return mrcio.WritePoints(path, stored, space)
	})
	return export
}
