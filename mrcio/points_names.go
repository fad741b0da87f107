package mrcio

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	// startsOnFirstPixel matches the name of a tomogram that RELION or Warp made.
	startsOnFirstPixel = regexp.MustCompile(`^rec_|_\d+\.\d\dApx$`)
	// tomogramDecoration matches a folder, and the prefixes and suffixes that programs add to a series' name for its tomogram.
	tomogramDecoration = regexp.MustCompile(`^.*[/\\](rec_)?|^rec_|` +
		`([_.-](tomostar|mrcs?|st|rec|map|ali|full|(2nd_|3rd_)?vol|ddw|wbp|sirt|bin_?\d+|[\d.]+a(px)?|half_?[12]|even|evn|odd))+$`)
	// describingWords matches suffixes such as _denoised. A number or a single letter would name another tomogram.
	describingWords = regexp.MustCompile(`^([_.-](\pL{2,}|bin_?\d+|[\d.]+apx))*$`)
)

// OtherTomogramError refuses the points of a tomogram whose name is not that of the open one.
type OtherTomogramError struct{ Theirs, Ours string }

func (e *OtherTomogramError) Error() string {
	return fmt.Sprintf("its points are those of the tomogram %.60q, and this is %.60q; open the one that they were picked in",
		e.Theirs, e.Ours)
}

// StarName returns the name that a .star file of these sets gives to their tomogram. That is the space's alias, or else the name that
// they were read under, or else the space's own name without RELION's prefix.
func StarName(sets []PointSet, space PointSpace) string {
	name := space.Alias
	for _, set := range sets {
		if set.Table != nil {
			name = cmp.Or(name, set.Table.Tomogram)
		}
	}
	return cmp.Or(name, strings.TrimPrefix(space.Name, "rec_"))
}

// seriesNameOf returns a tomogram's name in lower case, without the parts that programs add.
func seriesNameOf(tomogram string) string {
	return tomogramDecoration.ReplaceAllString(strings.ToLower(tomogram), "")
}

// nameDistance reports whether two series' names can mean the same tomogram, and by how many letters one is longer.
func nameDistance(a, b string) (letters int, isSame bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	rest, starts := strings.CutPrefix(a, b)
	return len(rest), starts && describingWords.MatchString(rest)
}

// MayBeOneTomogram reports whether two names differ only by what programs add to that of a series.
func MayBeOneTomogram(a, b string) bool {
	_, isSame := nameDistance(seriesNameOf(a), seriesNameOf(b))
	return isSame
}

// ofTomogram keeps only the rows whose tomogram has the name nearest to the given one. A table without names keeps all its rows.
func (t starTable) ofTomogram(tomogram string) (starTable, error) {
	column := indexOf(t.labels, tomogramLabel)
	if column < 0 {
		column = indexOf(t.labels, micrographLabel)
	}
	if column < 0 || t.rows == nil {
		return t, nil
	}
	byName := map[string][]tableRow{}
	for _, row := range t.rows {
		byName[row.fields[column]] = append(byName[row.fields[column]], row)
	}
	names := slices.Sorted(maps.Keys(byName))
	ours := seriesNameOf(tomogram)
	distances := map[string]int{}
	for _, name := range names {
		if letters, isSame := nameDistance(seriesNameOf(name), ours); isSame {
			distances[name] = letters
		}
	}
	nearest := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b))
	})
	switch {
	case byName[tomogram] != nil:
		t.rows = byName[tomogram]
	case len(nearest) > 1 && distances[nearest[0]] == distances[nearest[1]]:
		return t, fmt.Errorf("both %.60q and %.60q in it could be the tomogram %q; keep only this one's rows",
			nearest[0], nearest[1], tomogram)
	case len(nearest) > 0:
		t.rows = byName[nearest[0]]
	case len(names) == 1:
		return t, &OtherTomogramError{Theirs: names[0], Ours: tomogram}
	default:
		return t, fmt.Errorf("it has the points of %d tomograms, such as %.60q, and none is named %q; "+
			"open one of those, or give this one its name", len(names), names[0], tomogram)
	}
	return t, nil
}
