package locate

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Role is what an MRC file in a folder is taken for.
type Role int

// These are the roles, from the most to the least useful.
const (
	Series   Role = iota // the stack to open for a tilt series
	NoAngles             // a stack that could be a tilt series, if it had angles
	Halves               // the even one of two half-set tomograms
	Part                 // a half, copy or leftover of a file with one of the roles above
	Other                // a tomogram, a mask, spectra or a single image
)

// Entry is an MRC file and its role.
type Entry struct {
	Path   string
	Role   Role
	Odd    string // the other of two Halves
	Reason string // why it is no tilt series
}

// Survey gives each stack in a folder its role, in order of their paths. A series with a file for each view
// is listed by its .mdoc, which may lie in a folder nearby, or else by one of its views. The survey covers
// the folders within that belong to it: AreTomo's NAME_Imod, and Warp's even and odd.
func Survey(folder string) []Entry {
	l := list(folder)
	entries := l.withProjectSeries(l.withHalfTomograms(l.withImodFolders(finder{}.surveyWithViews(folder))))
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	return entries
}

// FindSeries returns one stack for each tilt series in a folder. It passes over tomograms and masks, but not over a damaged stack.
func FindSeries(folder string) []string { return pathsOf(Survey(folder), Series) }

func pathsOf(entries []Entry, role Role) []string {
	var paths []string
	for _, entry := range entries {
		if entry.Role == role {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// partOf returns the entry of a file that belongs to a main one.
func partOf(path, main string) Entry {
	return Entry{Path: path, Role: Part, Reason: "it belongs to " + filepath.Base(main)}
}

// surveyStacks picks one stack for each series. If the folder's shared list of angles fits any stack,
// it counts only for the stacks that it fits.
func (l listing) surveyStacks(stacks []string, wantRaw bool) []Entry {
	var entries []Entry
	var sure, doubtful []string
	for _, stack := range stacks {
		switch entry, misfit := l.judge(stack); {
		case entry.Role != Series:
			entries = append(entries, entry)
		case misfit:
			doubtful = append(doubtful, stack)
		default:
			sure = append(sure, stack)
		}
	}
	if len(sure) == 0 {
		sure, doubtful = doubtful, nil
	}
	for _, stack := range doubtful {
		entry := Entry{Path: stack, Role: NoAngles}
		entry.Reason = "it has no angles of its own, and the folder's list is for another count of views"
		if header, _ := mrcio.ReadHeader(stack); header.NZ > mostViews || header.NZ >= min(header.NX, header.NY) {
			entry = Entry{Path: stack, Role: Other, Reason: "it has a tomogram's size, and no angles"}
		}
		entries = append(entries, entry)
	}
	chosen := make(map[string]string)
	for _, stack := range oneForEachSeries(sure, wantRaw) {
		chosen[seriesName(stack)] = stack
	}
	for _, stack := range sure {
		entries = append(entries, Entry{Path: stack, Role: Series})
	}
	for i, entry := range entries {
		if main := chosen[seriesName(entry.Path)]; main != "" && main != entry.Path && entry.Role != Other {
			entries[i] = partOf(entry.Path, main)
		}
	}
	return entries
}

// judge returns one file's role, and reports whether its only angles are a shared list of another length.
func (l listing) judge(stack string) (entry Entry, misfit bool) {
	as := func(role Role, reason string) (Entry, bool) {
		return Entry{Path: stack, Role: role, Reason: reason}, false
	}
	files := l.beside(stack)
	series := seriesName(stack)
	header, err := mrcio.ReadHeader(stack)
	hasOwnList := len(files.Angles) > 0 && !IsSharedList(files.Angles[0])
	hasOwnSidecars := hasOwnList || files.AreTomo != "" || isTiltMdoc(files.Mdoc)
	parent := workingEnding.ReplaceAllString(series, "")
	switch {
	case isLabelledTomogram(header):
		return as(Other, "its label says that it is a tomogram")
	case leftoverEnding.MatchString(series), parent != series && l.has(parent) && !hasOwnSidecars:
		return as(Part, "it is one of eTomo's working stacks")
	case tomogramName.MatchString(lowerBase(stack)) && !isSeriesDespiteName(files, header):
		return as(Other, "its name says that it is a tomogram, a mask or spectra")
	case hasTiltAngles(header), hasOwnSidecars:
		return as(Series, "")
	case header.NZ == 1:
		return as(Other, "it is a single image")
	case len(files.Angles) > 0:
		return Entry{Path: stack, Role: Series}, err == nil && files.countViews() != header.NZ
	case files.TiltCom != "" && namesAngles(files.TiltCom) && header.NZ <= mostViews:
		return as(Series, "")
	case err == nil && (header.NZ > mostViews || !header.IsStack && header.NZ >= min(header.NX, header.NY)):
		return as(Other, "it has a tomogram's size, and no angles")
	}
	return as(NoAngles, "it has no angles, in its header or in a .tlt, .rawtlt, _TLT.txt, .mdoc or .aln of its name")
}

// withImodFolders adds the stacks in AreTomo's NAME_Imod folders. Such a stack is the
// series only if NAME.mrc is absent or has no alignment.
func (l listing) withImodFolders(entries []Entry) []Entry {
	for _, folder := range l.folders {
		series, ok := cutEnding(filepath.Base(folder), imodFolderEnding)
		if !ok {
			continue
		}
		inner := readListing(folder)
		outer := slices.IndexFunc(entries, func(e Entry) bool { return e.Role <= NoAngles && slices.Contains(l.series[series], e.Path) })
		for _, entry := range inner.surveyStacks(inner.stacks, false) {
			switch {
			case outer < 0 || entry.Role > NoAngles:
			case entry.Role == NoAngles, entries[outer].Role == Series && l.beside(entries[outer].Path).Alignment() != "":
				entry = partOf(entry.Path, entries[outer].Path)
			default:
				entries[outer] = partOf(entries[outer].Path, entry.Path)
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// isTiltMdoc reports whether an .mdoc describes a tilt series, and not one of the maps that SerialEM saves beside it.
func isTiltMdoc(path string) bool {
	mdoc, err := mrcio.ReadMdoc(path)
	return err == nil && slices.Max(mdoc.Angles)-slices.Min(mdoc.Angles) > 1
}

// namesAngles reports whether a tilt.com's TILTFILE lies beside it.
func namesAngles(tiltCom string) bool {
	com, err := mrcio.ReadTiltCom(tiltCom)
	return err == nil && countAngles(filepath.Join(filepath.Dir(tiltCom), filepath.Base(com.TiltFile))) > 0
}

func countAngles(path string) int {
	angles, _ := mrcio.ReadAngles(path) // Opening the series will say what is wrong with it.
	return len(angles)
}
