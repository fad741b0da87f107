package discover

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/movie"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/locate"
)

// Metadata is a stack's header and its sidecars as they were read, before anything is chosen among them.
type Metadata struct {
	Options Options // with the paths that other options imply
	Files   locate.Files
	Header  mrcio.Header

	// Movies is nil unless the series has a file for each view. Header then describes their stack, and Sums is nil until that is made.
	Movies *movie.Series
	Sums   *movie.Sums

	// A sidecar that is absent is nil.
	Mdoc    *mrcio.Mdoc
	AreTomo *mrcio.AreTomo // without its dark views, if the stack lacks them
	TiltCom *mrcio.TiltCom
	Project *mrcio.ProjectSeries // the series as RELION or Warp describes it

	wholeAreTomo  *mrcio.AreTomo // with its dark views
	unusedAreTomo string         // the path of an .aln that gives way to an .xf
	reading       Report
}

// InputFiles returns the paths of all that [Open] would read, the stack first, and that of the odd half if the stack is the even one.
// A file that an option names is listed even if it is missing.
func InputFiles(path string, options Options) (paths []string, odd string, err error) {
	m, err := findFiles(path, options)
	if err != nil {
		return nil, options.OddPath, err
	}
	m.TiltCom, _ = mrcio.ReadTiltCom(m.Files.TiltCom) // A tilt.com that is absent or damaged names no further files.
	return inputPaths(&m), m.Options.OddPath, nil
}

// InputPaths returns the files that can bear on the series, used or not, the stack first.
func (s *Series) InputPaths() []string { return inputPaths(&s.Metadata) }

func inputPaths(m *Metadata) (paths []string) {
	files := m.Files
	all := slices.Concat([]string{files.Stack, files.Even, files.Odd}, files.Angles, files.Views.All())
	all = append(all, m.Options.AnglesPath, files.Transforms, files.AreTomo, files.Mdoc, files.TiltCom, files.Defocus, files.CTFCom)
	if com := m.TiltCom; com != nil {
		corrections := correctionFilesOf(m)
		for _, name := range []string{com.TiltFile, com.XTiltFile, corrections.zFactors, corrections.local} {
			all = append(all, m.besideTiltCom(name))
		}
	}
	if m.Project != nil {
		all = append(all, m.Project.Files()...)
	}
	for _, path := range append(all, m.unusedAreTomo) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// findFiles locates a series' files, and puts those that the options name in place of those that were found.
func findFiles(path string, options Options) (Metadata, error) {
	files, err := locate.Find(path)
	if err != nil {
		return Metadata{}, err
	}
	if path != files.Stack && locate.KindOf(path) == locate.Angles {
		options.AnglesPath = cmp.Or(options.AnglesPath, path)
	}
	switch locate.KindOf(options.AnglesPath) {
	case locate.Mdoc:
		options.MdocPath = cmp.Or(options.MdocPath, options.AnglesPath)
	case locate.AreTomo:
		options.AlignmentPath = cmp.Or(options.AlignmentPath, options.AnglesPath)
	}
	unusedAreTomo := ""
	switch given := options.AlignmentPath; {
	case locate.KindOf(given) == locate.AreTomo:
		files.Transforms, files.AreTomo = "", given
	case given != "":
		files.Transforms, files.AreTomo = given, ""
	case files.Transforms != "":
		unusedAreTomo = files.AreTomo
		files.AreTomo = ""
	}
	files.Mdoc = cmp.Or(options.MdocPath, files.Mdoc)
	files.TiltCom = cmp.Or(options.TiltComPath, files.TiltCom)
	files.Defocus = cmp.Or(options.DefocusPath, files.Defocus)
	files.Views = withCameraFiles(files.Views, options)
	if files.Views != nil && options.OddPath != "" {
		return Metadata{}, fmt.Errorf("%s: its series has a file for each view, and so takes no stack of odd frames; leave that out",
			files.Stack)
	}
	if options.OddPath != "" {
		files.Even, files.Odd = files.Stack, options.OddPath
	}
	if files.Even == files.Stack {
		options.OddPath = files.Odd
	}
	return withProject(Metadata{Options: options, Files: files, unusedAreTomo: unusedAreTomo})
}

// readMetadata reads the stack's header, and the sidecars that more than one step needs.
func readMetadata(path string, options Options) (Metadata, error) {
	m, err := findFiles(path, options)
	if err != nil {
		return m, err
	}
	files := m.Files
	readHeader := readStackHeader
	if files.Views != nil {
		readHeader = readMovies
	}
	if err := readHeader(&m); err != nil {
		return m, err
	}
	if err := tomo.CheckStackSize(m.Header.NX, m.Header.NY, m.Header.NZ); err != nil {
		return m, fmt.Errorf("%s: %w", files.Stack, err)
	}

	if files.TiltCom != "" {
		if m.TiltCom, err = mrcio.ReadTiltCom(files.TiltCom); err != nil {
			return m, err
		}
	} else if files.ForeignTiltCom != "" {
		m.reading.Warn(files.ForeignTiltCom, "not used, since it names another series; if it is that of %s, name it as the tilt.com",
			filepath.Base(files.Stack))
	}
	if m.unusedAreTomo != "" {
		m.reading.Warn(m.unusedAreTomo, "not used, since %s lies beside it; open the .aln to use it instead",
			filepath.Base(files.Transforms))
	}
	if files.AreTomo != "" {
		if m.wholeAreTomo, err = mrcio.ReadAreTomo(files.AreTomo); err != nil {
			return m, err
		}
		if m.Header.UpsideDown { // AreTomo takes the rows as they are stored, and we reverse them as IMOD does.
			m.wholeAreTomo.Flip()
		}
		m.AreTomo = m.wholeAreTomo.WithoutDark(m.Header.NZ)
	}
	if files.Mdoc != "" {
		m.Mdoc, err = readMdoc(&m, &m.reading)
	}
	return m, err
}

func readStackHeader(m *Metadata) error {
	reader, err := m.openImages(m.Files.Stack)
	if err != nil {
		return err
	}
	m.Header = reader.Header
	m.reading.Warnings = slices.Clone(m.Header.Warnings)
	m.reading.Took(m.Files.Stack, "%d views of %d x %d", m.Header.NZ, m.Header.NX, m.Header.NY)
	if path := cmp.Or(m.Options.GainPath, m.Options.DefectsPath); path != "" {
		m.reading.Warn(path, "not used, since it serves movies and %s is a stack of sums", filepath.Base(m.Files.Stack))
	}
	return reader.Close()
}

// readMdoc passes over a damaged .mdoc if the series has its angles elsewhere, unless the user named the file. It then keeps
// the head of the file if it can, because the views can't tell the tilt axis from its opposite, which mirrors the tomogram.
func readMdoc(m *Metadata, report *Report) (*mrcio.Mdoc, error) {
	mdoc, err := mrcio.ReadMdoc(m.Files.Mdoc)
	hasOtherAngles := m.Options.AnglesPath != "" || len(m.Files.Angles) > 0 || m.AreTomo != nil
	if err == nil || m.Options.MdocPath != "" || !hasOtherAngles {
		return mdoc, err
	}
	head, _ := mrcio.ReadMdocHead(m.Files.Mdoc) // The first error is the one to report.
	warning := "not used for its views' angles and doses"
	if head == nil {
		warning = "not used"
	}
	report.Warnings = append(report.Warnings, fmt.Sprintf("%s: %v", warning, err))
	return head, nil
}

// FromMicroscope reports whether a sidecar, the header or an option shows that the stack holds real data.
func (m *Metadata) FromMicroscope() bool {
	return m.Mdoc != nil || m.AreTomo != nil || m.TiltCom != nil || m.Project != nil || m.Files.Transforms != "" ||
		m.Movies != nil && m.Movies.HasFrames() ||
		m.Header.TiltAngles != nil || m.Options.TiltAxis != nil || m.Options.Alignment.isFromScratch() ||
		m.hasLabel("serialem", "tilt axis", "ccderaser", "alignframes", "motioncor", "aretomo")
}

// hasLabel reports whether the header's labels contain any of the texts, which are given in lower case.
func (m *Metadata) hasLabel(texts ...string) bool {
	labels := strings.ToLower(strings.Join(m.Header.Labels, "\n"))
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(labels, text) })
}

// lacksDarkViews reports whether the stack has only the views that AreTomo kept.
func (m *Metadata) lacksDarkViews() bool {
	aln := m.wholeAreTomo
	return aln != nil && len(aln.Dark) > 0 && m.Header.NZ == len(aln.Angles)-len(aln.Dark)
}

// besideTiltCom returns the path of a file that tilt.com names, or "" if the file doesn't lie beside it.
func (m *Metadata) besideTiltCom(name string) string {
	path := filepath.Join(filepath.Dir(m.Files.TiltCom), filepath.Base(name))
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}

// binnedFrom returns the factor by which the stack is smaller than views of a size that a sidecar gives, or 1 for no size.
func (m *Metadata) binnedFrom(size [2]int) float64 {
	if size[0] == 0 {
		return 1
	}
	return nearestBinning(float64(max(size[0], size[1])) / float64(max(m.Header.NX, m.Header.NY)))
}

// nearestBinning rounds a ratio of sizes to a whole number, or to the inverse of one.
func nearestBinning(ratio float64) float64 {
	if ratio < 0.75 {
		return 1 / math.Round(1/ratio)
	}
	return math.Round(ratio)
}
