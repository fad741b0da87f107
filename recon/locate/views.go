package locate

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// ViewFiles are those of a series that has a file for each view: a movie, or the sum of one.
type ViewFiles struct {
	Paths  []string  // one for each view; that of a missing file says where it was sought
	Frames []int     // how many the .mdoc gives each; nil with no .mdoc
	Angles []float64 // degrees, from the files' names; nil if an .mdoc gives them
	// Gains are the files that may be the camera's gain reference, the likeliest first.
	Gains   []string
	Defects string

	present   []string // the paths that exist
	mdoc      string
	exposures []mrcio.Exposure
}

// All lists every file.
func (v *ViewFiles) All() []string {
	if v == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(v.Paths, v.Gains, []string{v.Defects}), func(path string) bool { return path == "" })
}

var (
	imageEnding = regexp.MustCompile(`(?i)\.(mrcs?|tiff?|eer)(\.gz|\.bz2)?$`)
	// framesFolder is a name that users give the folder of movies or of .mdoc files, beside the other.
	framesFolder = regexp.MustCompile(`(?i)frames|movies|fractions|mdoc|^eer|^tiff?s?$`)
	// sumEnding is what motion correction adds to a movie's name for its sum.
	sumEnding = regexp.MustCompile(`(?i)([_-](sum|ali|aligned|mc|corrected|avg|motioncor+2?))+$`)
)

// imageKey is the same for a movie, a compressed copy and its sum. RELION turns the dots in a name into underscores.
func imageKey(name string) string {
	return strings.ToLower(strings.ReplaceAll(sumEnding.ReplaceAllString(imageEnding.ReplaceAllString(name, ""), ""), ".", "_"))
}

// finder lists each folder once, since all series of a session may share one with thousands of movies.
type finder map[string]listing

func (f finder) list(folder string) listing {
	folder = filepath.Clean(folder)
	if _, known := f[folder]; !known {
		f[folder] = list(folder)
	}
	return f[folder]
}

// around returns a folder, its parent, and the folders beside it whose names match.
func (f finder) around(folder string, matches func(name string) bool) []string {
	parent := filepath.Join(folder, "..")
	folders := []string{folder, parent}
	for _, sibling := range f.list(parent).folders {
		if matches(filepath.Base(sibling)) && filepath.Base(sibling) != nameOfFolder(folder) {
			folders = append(folders, sibling)
		}
	}
	return folders
}

// ofMdoc finds the files that an .mdoc names, or else those whose names hold its angles. It returns nil if there are none.
func (f finder) ofMdoc(mdocPath string) *ViewFiles {
	mdoc, err := mrcio.ReadMdoc(mdocPath)
	if err != nil || slices.Max(mdoc.Angles)-slices.Min(mdoc.Angles) <= 1 {
		return nil
	}
	home := filepath.Dir(mdocPath)
	folders := slices.Concat([]string{home}, f.list(home).folders)
	var best *ViewFiles
	if mdoc.Exposures != nil {
		named := path.Base(path.Dir(mdoc.Exposures[0].Movie))
		beside := f.around(home, func(name string) bool { return framesFolder.MatchString(name) || strings.EqualFold(name, named) })
		best = f.byExposures(slices.Concat(folders, beside[1:]), mdoc.Exposures)
	} else if !f.list(home).has(seriesName(mdocPath)) {
		best = f.byAngles(folders, seriesName(mdocPath), mdoc.Angles)
	}
	if best != nil {
		best.mdoc = mdocPath
	}
	return best
}

// MoviesOf returns the files that an .mdoc names, even if only some are there. It returns nil if none is.
func MoviesOf(mdocPath string) *ViewFiles { return finder{}.ofMdoc(mdocPath) }

// byExposures takes the folder that has most of the named movies. Among equals, the very names come before others' sums.
func (f finder) byExposures(folders []string, exposures []mrcio.Exposure) (best *ViewFiles) {
	bestExact := 0
	for _, folder := range folders {
		l := f.list(folder)
		if len(l.images) == 0 || halfTag.MatchString(filepath.Base(folder)) && folder != folders[0] {
			continue
		}
		files, exact := &ViewFiles{exposures: exposures}, 0
		for _, exposure := range exposures {
			name := path.Base(cmp.Or(exposure.Movie, "no SubFramePath"))
			found := keepIfAny(l.images[imageKey(name)], func(image string) bool { return strings.EqualFold(filepath.Base(image), name) })
			files.Paths = append(files.Paths, cmp.Or(cmp.Or(found...), filepath.Join(folder, name)))
			files.Frames = append(files.Frames, exposure.Frames)
			if len(found) > 0 {
				files.present = append(files.present, found[0])
			}
			if len(found) > 0 && strings.EqualFold(filepath.Base(found[0]), name) {
				exact++
			}
		}
		if len(files.present) > 0 && (best == nil || cmp.Or(len(files.present)-len(best.present), exact-bestExact) > 0) {
			best, bestExact = files, exact
		}
	}
	return best
}

// nearby lists the series whose .mdoc lies in a folder or in its folder for them, and those of .mdoc files around it whose views lie in it.
// The rest of its images may form series by their names.
func (f finder) nearby(folder string) (all []*ViewFiles) {
	l := f.list(folder)
	own := append([]string{folder}, keep(l.folders, isMdocFolder)...)
	homes := own
	if len(l.images) >= leastNamedViews {
		homes = slices.Concat(own, f.around(folder, framesFolder.MatchString)[1:])
	}
	claimed := map[string]bool{}
	for _, home := range homes {
		for _, mdoc := range f.list(home).mdocs {
			files := f.ofMdoc(mdoc)
			if files == nil {
				continue
			}
			for _, path := range files.present {
				claimed[imageKey(filepath.Base(path))] = true
			}
			if slices.Contains(own, home) || sameFolder(filepath.Dir(files.present[0]), folder) {
				all = append(all, files)
			}
		}
	}
	for _, named := range l.namedSeries() {
		if !slices.ContainsFunc(named.Paths, func(path string) bool { return claimed[imageKey(filepath.Base(path))] }) {
			all = append(all, named.ViewFiles)
		}
	}
	return all
}

func isMdocFolder(folder string) bool { return strings.Contains(lowerBase(folder), "mdoc") }

func sameFolder(a, b string) bool {
	first, _ := filepath.Abs(a) // With no working directory, nothing can be opened anyway.
	second, _ := filepath.Abs(b)
	return first == second
}

// keep returns the paths that pass a test.
func keep(paths []string, test func(path string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !test(path) })
}

// yields reports whether a stack of the .mdoc's series is the better input. The microscope's own stack isn't, beside
// a whole set of movies: it has no halves, and its frames may not be aligned. One that has been worked on is.
func (f finder) yields(files *ViewFiles) bool {
	if files.mdoc == "" {
		return false
	}
	l, series := f.list(filepath.Dir(files.mdoc)), seriesName(files.mdoc)
	stacks := keep(l.series[series], func(stack string) bool { return !IsTomogram(stack) })
	isWorkedOn := func(stack string) bool {
		return l.beside(stack).Alignment() != "" || NamedAligned(stack) || namedHalf(stack)
	}
	return len(stacks) > 0 &&
		(len(files.present) < len(files.Paths) || slices.ContainsFunc(stacks, isWorkedOn) || headerOfView(files).NZ < 2)
}

// headerOfView returns that of the first file that can be read.
func headerOfView(files *ViewFiles) mrcio.Header {
	for _, path := range files.present {
		if movie, err := mrcio.OpenMovie(path); err == nil && movie.Close() == nil {
			return movie.Header
		}
	}
	return mrcio.Header{}
}

// mainFile returns the file that stands for a series: opening it finds the same files again.
func (f finder) mainFile(files *ViewFiles) string {
	if files.mdoc == "" || f.yields(files) {
		return files.present[0]
	}
	return files.mdoc
}

// filesOf completes a series' files. Angles and alignments that lie beside them are another stack's, whose views may be in another order.
func (f finder) filesOf(views *ViewFiles) Files {
	f.addCameraFiles(views)
	return Files{Stack: f.mainFile(views), Mdoc: views.mdoc, Views: views}
}

// findViews returns the series of an .mdoc or of one view's file, or nil.
func (f finder) findViews(path string) *ViewFiles {
	if KindOf(path) == Mdoc {
		if files := f.ofMdoc(path); files != nil && !f.yields(files) {
			return files
		}
		return nil
	}
	if !imageEnding.MatchString(path) || f.list(filepath.Dir(path)).hasOwnAngles(path) {
		return nil
	}
	for _, files := range f.nearby(filepath.Dir(path)) {
		isSame := func(view string) bool {
			return filepath.Base(view) == filepath.Base(path) && sameFolder(filepath.Dir(view), filepath.Dir(path))
		}
		if slices.ContainsFunc(files.present, isSame) {
			return files
		}
	}
	return nil
}

// surveyWithViews is [listing.surveyStacks] for a folder that may also hold series with a file for each view.
func (f finder) surveyWithViews(folder string) []Entry {
	l := f.list(folder)
	var entries []Entry
	owners := map[string]string{} // by the name of a file that is part of such a series
	for _, files := range f.nearby(folder) {
		main := f.mainFile(files)
		for _, path := range files.present {
			for _, alike := range l.images[imageKey(filepath.Base(path))] {
				owners[alike] = main
			}
		}
		if f.yields(files) {
			continue
		}
		entries = append(entries, Entry{Path: main, Role: Series})
		if files.mdoc != "" && sameFolder(filepath.Dir(main), folder) {
			for _, stack := range keep(l.series[seriesName(main)], func(stack string) bool { return !IsTomogram(stack) }) {
				owners[stack] = main
			}
		}
	}
	for _, stack := range l.stacks {
		if main := owners[stack]; main != "" && main != stack {
			entries = append(entries, partOf(stack, main))
		}
	}
	return append(entries, l.surveyStacks(keep(l.stacks, func(stack string) bool { return owners[stack] == "" }), false)...)
}
