package discover

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/locate"
)

// targetFactor is the factor by which a defocus may differ from the microscope's target.
// A pixel size that is wrong by 2 makes the defocus wrong by 4.
const targetFactor = 2.8

// readDefocus reads the series' defocus file, tests it, and replaces its failed fits.
func readDefocus(s *Series, report *Report) (Imaging, error) {
	path := s.Files.Defocus
	file, err := mrcio.ReadDefocus(path)
	if err != nil {
		return Imaging{}, err
	}
	if s.Files.CTFCom != "" && file.IMODVersion > 0 {
		com, err := mrcio.ReadCTFCom(s.Files.CTFCom)
		if err != nil {
			return Imaging{}, err
		}
		file.Voltage, file.Cs, file.AmplitudeContrast = com.Voltage, com.Cs, com.AmplitudeContrast
		report.Took(s.Files.CTFCom, "the microscope's voltage, Cs and amplitude contrast")
	}
	imaging := s.Options.imaging(file, s.Voltage)
	var absent []int // views that the file has and the stack lacks
	matched, err := file.Match(s.StoredAngles)
	if err != nil && s.lacksDarkViews() { // AreTomo3's table has rows for the dark views too.
		matched, err = file.Match(s.wholeAreTomo.Angles)
		absent = s.wholeAreTomo.Dark
	}
	if err := cmp.Or(err, imaging.Optics.Check()); err != nil {
		return Imaging{}, fmt.Errorf("%s: %w", path, err)
	}
	var failed []int
	if !s.Options.Insist {
		screening := imaging.Optics.Screen(matched.Rows, file.Searched)
		if fault := defocusFault(s, file, matched, screening, imaging.Optics); fault != "" {
			return Imaging{}, Contradiction("%s: %s", path, fault)
		}
		matched.Rows = screening.Kept
		for _, row := range screening.Failed {
			failed = append(failed, row.First-1)
		}
	}
	t := &ctf.Transfer{Optics: imaging.Optics, Hand: matched.Hand, Source: filepath.Base(path)}
	for view, defocus := range matched.Defoci() {
		if !slices.Contains(absent, view) {
			t.Defoci = append(t.Defoci, defocus)
		}
	}
	orient(t, s, file)
	imaging.Transfer = t
	report.Took(path, "the defocus, about %.2f µm", t.Median().Mean/1e4)
	if failed != nil {
		slices.Sort(failed)
		report.Took(path, "not its failed fits, whose neighbours' defocus stands in, of %s", ViewNumbers(failed))
	}
	return imaging, nil
}

// orient changes a file's hand and azimuths in place, to fit the stack as it is read.
func orient(t *ctf.Transfer, s *Series, file *mrcio.DefocusFile) {
	if s.Transforms == nil && !s.Aligned { // The hand goes with the file's tilt axis, which may be the opposite of ours.
		t.Hand = 0
	}
	if s.Header.UpsideDown && (file.IMODVersion == 0 || file.FromAreTomo) { // Only IMOD reverses the rows, as we do.
		for view := range t.Defoci {
			t.Defoci[view].Azimuth *= -1
		}
	}
	if s.Aligned && !locate.SameStem(s.Files.Defocus, s.Files.Stack) { // The defocus was measured on the raw stack.
		alignment := s.UnusedTransforms()
		t.Turn(alignment)
		for view := 0; alignment == nil && view < len(t.Defoci); view++ {
			t.Defoci[view].Astigmatism = 0
		}
	}
}

// defocusFault returns the reason why a whole file can't be believed and the remedy, or "" if the file is plausible.
func defocusFault(s *Series, file *mrcio.DefocusFile, matched *mrcio.MatchedDefocus, screening ctf.Screening, optics ctf.Optics) string {
	const mostInUse = 2e5 // Å; nobody collects further from focus
	median := ctf.MedianOf(screening.Kept)
	target := targetDefocus(s)
	isTable := file.IMODVersion == 0
	isNear := func(defocus float64) bool { return target > 0 && max(defocus, target) < 1.5*min(defocus, target) }
	hasNoRings := screening.NoneSound && !haveRings(optics, screening.Kept, 1)
	isOffTarget := target > 0 && ctf.AreApart(median, target, targetFactor)
	gives := fmt.Sprintf("it gives a defocus of %.3g µm", median/1e4)
	switch last := file.Rows[len(file.Rows)-1].Last; {
	case file.HasAngles() && last < s.Header.NZ && matched.StopsShort():
		return fmt.Sprintf("its rows end at view %d of %d, so it seems cut off; copy it again, or measure the other views too",
			last, s.Header.NZ)
	case isNear(median):
		return ""
	case screening.NoneSound && !haveRings(optics, screening.Kept, 10):
		return "all its fits failed, as their own figures show; measure the defocus again, or give it (--defocus)"
	case isTable && (hasNoRings || isOffTarget && isNear(10*median)):
		return gives + ", which seems to be in nm, and such a table must have Å; multiply its defoci by 10"
	case !isTable && (median > mostInUse || isNear(median/10)):
		return gives + ", which seems to be in Å, and IMOD's file must have nm; divide its defoci by 10"
	case screening.NoneSound:
		return "all its fits failed, as they lie at an end of the search; measure the defocus again, over a wider range"
	case isOffTarget:
		return fmt.Sprintf("%s, and the target in %s is %.3g µm, so it was measured at a wrong pixel size or on another stack; "+
			"measure it again", gives, filepath.Base(s.Files.Mdoc), target/1e4)
	}
	return ""
}

// haveRings reports whether most fits would have reached their first ring, were their defoci multiplied by a factor.
func haveRings(optics ctf.Optics, rows []mrcio.DefocusRow, factor float64) bool {
	count := 0
	for _, row := range rows {
		row.Mean *= factor
		if optics.HasRing(row) {
			count++
		}
	}
	return 2*count > len(rows)
}
