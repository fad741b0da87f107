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

// targetFactor is how far a defocus may lie from the microscope's target. A pixel size that is wrong by 2 makes it 4 times
// too large or small.
const targetFactor = 2.8

func (s *Series) readDefocus(path string) error {
	file, err := mrcio.ReadDefocus(path)
	if err != nil {
		return err
	}
	if s.Files.CTFCom != "" && file.IMODVersion > 0 {
		com, err := mrcio.ReadCTFCom(s.Files.CTFCom)
		if err != nil {
			return err
		}
		file.Voltage, file.Cs, file.AmplitudeContrast = com.Voltage, com.Cs, com.AmplitudeContrast
		s.Took(s.Files.CTFCom, "the microscope's voltage, Cs and amplitude contrast")
	}
	imaging := s.Options.optics(file, s.Voltage)
	matched, dark, err := s.matchDefocus(file)
	if err := cmp.Or(err, imaging.Optics.Check()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var failed []mrcio.DefocusRow
	if !s.Options.Insist {
		screening := imaging.Optics.Screen(matched.Rows, file.Searched)
		if fault := s.defocusFault(file, matched, screening, imaging.Optics); fault != "" {
			return Contradiction("%s: %s", path, fault)
		}
		matched.Rows, failed = screening.Kept, screening.Failed
	}
	t := &ctf.Transfer{Optics: imaging.Optics, Hand: matched.Hand, Source: filepath.Base(path)}
	for view, defocus := range matched.Defoci() {
		if !slices.Contains(dark, view) {
			t.Defoci = append(t.Defoci, defocus)
		}
	}
	s.orient(t, file, path)
	s.Imaging, s.Imaging.Transfer = imaging, t
	s.Took(path, "the defocus, about %.2f µm", t.Median().Mean/1e4)
	if failed != nil {
		s.Took(path, "not its failed fits, whose neighbours' defocus stands in, of %s", ViewNumbers(firstViews(failed)))
	}
	return nil
}

// matchDefocus also returns the views, counted from 0, that were matched but that the stack lacks: AreTomo3's table has rows for dark ones.
func (s *Series) matchDefocus(file *mrcio.DefocusFile) (matched *mrcio.MatchedDefocus, dark []int, err error) {
	matched, err = file.Match(s.listed)
	if err == nil || s.Files.AreTomo == "" {
		return matched, nil, err
	}
	whole, _ := mrcio.ReadAreTomo(s.Files.AreTomo) // It has been read already, and has lost its dark views since.
	if whole == nil || len(whole.Angles)-len(whole.Dark) != s.Header.NZ {
		return nil, nil, err
	}
	matched, err = file.Match(whole.Angles)
	return matched, whole.Dark, err
}

// orient fits a file's hand and azimuths to the stack as it is read.
func (s *Series) orient(t *ctf.Transfer, file *mrcio.DefocusFile, path string) {
	if s.Transforms == nil && !s.Aligned { // The hand is that of the file's tilt axis, which may be the opposite of ours.
		t.Hand = 0
	}
	if s.Header.UpsideDown && (file.IMODVersion == 0 || file.FromAreTomo) { // Only IMOD reverses the rows, as we do.
		for view := range t.Defoci {
			t.Defoci[view].Azimuth *= -1
		}
	}
	if s.Aligned && !locate.SameStem(path, s.Files.Stack) { // It was measured on the raw stack.
		alignment := s.UnusedTransforms()
		t.Turn(alignment)
		for view := 0; alignment == nil && view < len(t.Defoci); view++ {
			t.Defoci[view].Astigmatism = 0
		}
	}
}

// defocusFault says why a file can't be believed as a whole, and what to do. It is empty if the file can.
func (s *Series) defocusFault(file *mrcio.DefocusFile, matched *mrcio.MatchedDefocus, screening ctf.Screening, optics ctf.Optics) string {
	const mostInUse = 2e5 // Å; nobody collects further from focus
	median, target := ctf.MedianOf(screening.Kept), s.targetDefocus()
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
		return "all its fits failed, as their own figures show; measure the defocus again, or give it"
	case isTable && (hasNoRings || isOffTarget && isNear(10*median)):
		return gives + ", which seems to be in nm, and such a table must have Å; multiply its defoci by 10"
	case !isTable && (median > mostInUse || isNear(median/10)):
		return gives + ", which seems to be in Å, and IMOD's file must have nm; divide its defoci by 10"
	case screening.NoneSound:
		return "all its fits failed, as they lie at an end of the search; measure the defocus again, over a wider range"
	case isOffTarget:
		return fmt.Sprintf("%s, and the target in %s is %.3g µm, so it was measured at a wrong pixel size or on another stack; "+
			"measure it again",
			gives, filepath.Base(s.Files.Mdoc), target/1e4)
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

// firstViews lists each row's first view, counted from 0, in order.
func firstViews(rows []mrcio.DefocusRow) (views []int) {
	for _, row := range rows {
		views = append(views, row.First-1)
	}
	slices.Sort(views)
	return views
}
