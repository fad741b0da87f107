package picks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/viewer/render"
)

// Doubt is a refusal that the user may overrule.
type Doubt struct {
	Cause    error
	Verb     string // the label of the button that overrules it
	Overrule func()
}

func (d *Doubt) Error() string { return d.Cause.Error() }
func (d *Doubt) Unwrap() error { return d.Cause }

// Import adds the sets of some files, as soon as there is a volume for them.
func (p *Points) Import(paths ...string) {
	if p.source == nil {
		p.failed(fmt.Errorf("%s: no tomogram is open for these points; open the tomogram first", paths[0]))
		return
	}
	p.waiting = append(p.waiting, paths...)
	p.changed()
}

// read imports a file's points into the open tomogram, which the file may call by an alias.
func (p *Points) read(path, alias string) {
	space := p.space
	frame := p.presentFrame()
	tomogram := space.tomogram(p.name, alias)
	p.importing.Start("Opening "+filepath.Base(path), func(context.Context, func(float64)) (func(), error) {
		sets, err := space.read(path, tomogram, frame)
		if other, isOthers := errors.AsType[*mrcio.OtherTomogramError](err); isOthers {
			err = &Doubt{Cause: err, Verb: "Import them anyway", Overrule: func() { p.read(path, other.Theirs) }}
		}
		return func() {
			// A file that is opened with its stack every time would otherwise pile up among the kept points.
			if sets = slices.DeleteFunc(sets, p.has); len(sets) > 0 {
				p.AddSets(sets...)
			}
		}, err
	})
}

func (p *Points) has(set Set) bool {
	return slices.ContainsFunc(p.Sets, func(own Set) bool {
		own.Filter = set.Filter
		return reflect.DeepEqual(own, set)
	})
}

// read returns the sets of a file, placed in the space. Their points get index as their frame. It runs on a worker.
func (s Space) read(path string, space mrcio.PointSpace, index int) (sets []Set, err error) {
	stored, picked, err := mrcio.ReadPoints(path, space)
	if err != nil {
		return nil, err
	}
	grid := s.Grid
	if picked != space {
		header := mrcio.Volume{
			NX: picked.Size[0], NY: picked.Size[1], NZ: picked.Size[2], VoxelSize: picked.VoxelSize, Origin: picked.Origin,
		}
		grid = render.GridOf(&header).Beside(s.Grid)
	}
	radiusOf := func(voxels float64) float64 {
		return min(voxels*grid.VoxelSize/s.Grid.VoxelSize, MaxRadius) * s.voxel()
	}
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	inside := 0
	for _, from := range stored {
		set := Set{Name: safefile.Printable(cmp.Or(from.Name, stem)), Radius: cmp.Or(radiusOf(from.Radius), usualRadius*s.voxel())}
		if from.Table != nil {
			set.Table = &Table{PointTable: *from.Table, Axes: s.axes(), Frame: index}
		}
		for _, point := range from.Points {
			position := grid.Position(render.Vec(point))
			set.Points = append(set.Points, Point{At: s.toSpecimen(position), Frame: index})
			if s.Grid.Holds(s.Grid.Voxel(position)) {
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
	// Most points may lie outside a region, but not outside a whole tomogram.
	isWhole := space.Size[0] >= space.WholeSize[0] && space.Size[1] >= space.WholeSize[1]
	count := State{Sets: sets}.Count()
	if inside == 0 || isWhole && 2*inside < count {
		return nil, fmt.Errorf("%s: %d of its %d points lie outside this tomogram; open the one that they were picked in, at that binning",
			path, count-inside, count)
	}
	return sets, nil
}

// StarName returns the name by which RELION most likely knows the points' tomogram.
func (p *Points) StarName() string {
	var sets []mrcio.PointSet
	for _, set := range p.Sets {
		if set.Table != nil {
			sets = append(sets, mrcio.PointSet{Table: &set.Table.PointTable})
		}
	}
	return mrcio.StarName(sets, p.space.tomogram(p.name, ""))
}

// Writer returns a function that writes some sets in the voxels of the present tomogram, which RELION is to know by an alias.
// That function may run on a worker.
func (p *Points) Writer(alias string, sets []Set) func(path string) error {
	space := p.space
	tomogram := space.tomogram(p.name, alias)
	locators := p.locators()
	return func(path string) error {
		stored, err := space.inVoxels(sets, locators)
		if err != nil && mrcio.HoldsColumns(path) {
			return fmt.Errorf("%s: %w", path, err)
		}
		return mrcio.WritePoints(path, stored, tomogram)
	}
}

// inVoxels returns the kept points of some sets in the space's voxels, given a locator for each frame. An error says that some angles
// could not be turned with their points, whose positions are right all the same.
func (s Space) inVoxels(sets []Set, locators []locator) (stored []mrcio.PointSet, err error) {
	for _, set := range sets {
		to := mrcio.PointSet{Name: set.Name, Radius: set.Radius / s.voxel()}
		for _, point := range set.Points {
			if set.hides(point) {
				continue
			}
			to.Points = append(to.Points, render.Array(s.Grid.Index(locators[point.Frame](render.Vec(point.At)))))
			to.Radii = append(to.Radii, point.Radius/s.voxel())
			to.Rows = append(to.Rows, point.Row)
		}
		if table := set.Table; table != nil {
			to.Table = &table.PointTable
			err = cmp.Or(err, to.TurnAngles(locators[table.Frame].turnOf(table.Axes)))
		}
		stored = append(stored, to)
	}
	return stored, err
}

// NoteExported records that a file holds some sets. If it has all the points, and no project is open, they count as saved.
func (p *Points) NoteExported(sets []Set) {
	if kept, _ := Counts(p.Shown()...); kept == p.Count() && p.source != nil && p.source.Project == "" && reflect.DeepEqual(sets, p.Sets) {
		p.onDisk = sets
	}
}

// Edited reports whether the sets differ from those in the project or in the last export.
func (p *Points) Edited() bool {
	return len(p.Sets)+len(p.onDisk) > 0 && !reflect.DeepEqual(p.Sets, p.onDisk)
}
