package exchange

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// PointFiles finds each tomogram's points in some files. A .star file that names tomograms serves those. Any other file
// serves the tomogram that it is named after, as TS_01.mod or TS_01_ribosomes.txt is, and the rest of its name is its set's.
type PointFiles struct {
	Paths  []string
	owners map[string][]owner // by file
}

// owner is a tomogram that has points in a file.
type owner struct {
	name string
	set  string // the name for a set that has none
}

// NewPointFiles assigns files, and those in folders, to some saved tomograms. If there is one tomogram, it takes all.
// A file that serves none is refused, since its points would be lost unnoticed.
func NewPointFiles(paths, tomograms []string) (*PointFiles, error) {
	var names []string
	for _, path := range tomograms {
		name := nameOf(path)
		if slices.Contains(names, name) && len(paths) > 0 {
			return nil, fmt.Errorf("%s: another tomogram is of a series of the same name, so their points can't be told apart; "+
				"export them one at a time", path)
		}
		names = append(names, name)
	}
	p := &PointFiles{owners: map[string][]owner{}}
	for _, path := range paths {
		entries, err := os.ReadDir(path)
		if err != nil { // It is a file, or reading it will say what is wrong.
			p.Paths = append(p.Paths, path)
		}
		for _, entry := range entries {
			if slices.Contains(mrcio.PointExtensions(), strings.ToLower(filepath.Ext(entry.Name()))) && entry.Name()[0] != '.' {
				p.Paths = append(p.Paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	if len(paths) > 0 && p.Paths == nil {
		return nil, fmt.Errorf("%s: it holds no .star, .mod, .txt or .csv file; check the name", paths[0])
	}
	for _, path := range p.Paths {
		survey, err := mrcio.SurveyPoints(path)
		if err != nil {
			return nil, err
		}
		p.owners[path] = ownersOf(path, survey.Tomograms, names)
		if p.owners[path] == nil {
			return nil, fmt.Errorf("%s: its points are for none of the tomograms, such as %s; name it after one, or leave it out",
				path, names[0])
		}
	}
	return p, nil
}

func ownersOf(path string, listed, names []string) (owners []owner) {
	stem := stemOf(path)
	for _, name := range names {
		if slices.ContainsFunc(listed, func(alias string) bool { return mrcio.MayBeOneTomogram(alias, name) }) {
			owners = append(owners, owner{name: name})
		}
	}
	if listed != nil {
		return owners
	}
	for _, name := range names {
		rest, isNamedSo := strings.CutPrefix(stem, name)
		isNamedSo = isNamedSo && (rest == "" || strings.ContainsAny(rest[:1], "_.- "))
		if isNamedSo && (owners == nil || len(name) > len(owners[0].name)) {
			owners = []owner{{name: name, set: strings.TrimLeft(rest, "_.- ")}}
		}
	}
	if owners == nil && len(names) == 1 {
		return []owner{{name: names[0], set: stem}}
	}
	return owners
}

// Find is a [PointFinder].
func (p *PointFiles) Find(name string, t *Tomogram) (all []mrcio.PointSet, err error) {
	if t.Job.Series == nil {
		return nil, nil
	}
	placement, err := t.Job.Placement()
	if err != nil {
		return nil, err
	}
	space := t.pointSpace(name, placement)
	for _, path := range p.Paths {
		at := slices.IndexFunc(p.owners[path], func(o owner) bool { return o.name == name })
		if at < 0 {
			continue
		}
		sets, picked, err := mrcio.ReadPoints(path, space)
		if err != nil {
			return nil, err
		}
		if err := checkPoints(sets, space, picked); err != nil {
			return nil, fmt.Errorf("%s: %w; give points that were picked in %s itself", path, err, name)
		}
		for _, set := range sets {
			if set.Name == "" {
				set.Name = p.owners[path][at].set
			}
			all = append(all, set)
		}
	}
	return all, nil
}

// checkPoints refuses points that belong to a volume of another size or binning.
func checkPoints(sets []mrcio.PointSet, space, picked mrcio.PointSpace) error {
	if picked.Size != space.Size {
		return errors.New("it was drawn on a volume of another size")
	}
	var count, outside int
	for _, set := range sets {
		for _, point := range set.Points {
			count++
			for axis, place := range point {
				if place < -1 || place > float64(space.Size[axis]) {
					outside++
					break
				}
			}
		}
	}
	if 2*outside > count {
		return fmt.Errorf("%d of its %d points lie outside the tomogram", outside, count)
	}
	return nil
}
