package prepare

import (
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
)

// survey is what one pass over a series' pixels shows. All decisions about the series are made from it.
type survey struct {
	stacks    []*mrcio.Volume // small copies of the stack from all frames, or else of the two halves
	copies    *mrcio.Volume   // the mean of those stacks
	factor    int             // the stack's pixels along a side of one of a copy
	findings  []findings      // for each view of each of the stacks
	levels    []level         // for each view
	isWrapped bool            // the file holds unsigned values as signed integers
}

// survey makes small copies of the views. It repairs them as counts would be, so that no border or hot pixel misleads a test.
func (r Runner) survey(raw *discover.Series) (s *survey, err error) {
	s = &survey{factor: raw.Bin * copyFactor(raw.Header.NX/raw.Bin, raw.Header.NY/raw.Bin)}
	read := func() {
		repairs := repairs{unwrap: s.isWrapped, fillBorders: true, outliers: chooseOutliers(raw, false), mayBeCounts: true}
		how := reading{factor: s.factor, averages: true, repairs: repairs}
		s.stacks, s.findings, err = r.readStacks(raw, raw.FullDosePaths(), how, &discover.Report{})
	}
	read()
	if err == nil && areWrapped(raw.Header, s.findings) { // Means of wrapped values are useless.
		s.isWrapped = true
		r.Progress = nil
		read()
	}
	if err != nil {
		return nil, err
	}
	s.copies = meanOf(s.stacks)
	s.levels = levelsOf(s.copies)
	return s, nil
}

// settle revises a series until the survey finds no more fault with it, and returns its views without their pixels.
// Each field of a revision is set only once, so this ends after a few rounds.
func (r Runner) settle(raw *discover.Series, s *survey) (*Views, error) {
	views := &Views{Raw: raw, Report: raw.CloneReport(), Geometry: raw.Geometry}
	revision, err := r.examine(views, s)
	if err != nil || revision == raw.Revision {
		return views, err
	}
	if raw, err = raw.Revised(revision); err != nil {
		return nil, err
	}
	return r.settle(raw, s)
}

// examine records in the views whether they are counts and which of them are unusable. Then it tests the series' angles and alignment.
// It returns the series' own revision if they pass, another if the views show a better choice, and an error if they show none.
func (r Runner) examine(views *Views, s *survey) (discover.Revision, error) {
	raw := views.Raw
	if len(s.stacks) == 2 {
		if err := r.checkLoneHalves(views, s.stacks, s.factor); err != nil {
			return raw.Revision, err
		}
	}
	views.FromCounts, views.countOffset = judgeCounts(raw, s, &views.Report)
	levels := withOffset(s.levels, views.countOffset)
	if err := leaveOutUnusable(views, s.copies, levels); err != nil || raw.Options.Insist {
		return raw.Revision, err
	}
	probe, err := r.newProbe(s.copies, float64(s.factor)/float64(raw.Bin))
	if err != nil {
		return raw.Revision, err
	}
	if revision, err := checkAngles(views, probe, levels); err != nil || revision != raw.Revision || probe == nil {
		return revision, err
	}
	chain := probe.chain(raw.Angles, views.Excluded)
	if chain.isStill() && !chain.outline().isLong() { // A round needle along the axis looks the same from all sides.
		return raw.Revision, discover.Contradiction("%s: its views show the same picture at every tilt, but for noise and shifts; "+
			"export the tilt series again", raw.Files.Stack)
	}
	return checkAlignment(views, chain)
}

// judgeCounts reports whether the views are detector counts, and returns the offset that must be added to their stored values.
func judgeCounts(raw *discover.Series, s *survey, report *discover.Report) (areCounts bool, offset float64) {
	source := raw.Files.TiltCom
	takesLog := raw.TiltCom != nil && raw.TiltCom.Log != nil
	if takesLog {
		offset = *raw.TiltCom.Log
	}
	if offset == 0 && !s.isWrapped {
		offset = signedOffset(raw.Header, s.findings, s.levels, raw.Angles)
		source = raw.Files.Stack
	}
	levels := withOffset(s.levels, offset)
	// A simulation may be positive, or stored as integers, or large, and must keep its values.
	// So bright views need a second sign, from their physics or from their files.
	byPhysics := dimWithTilt(levels, raw.Angles) || flicker(levels, raw.Angles) || areFaint(levels) && haveShotNoise(s.findings)
	byFiles := takesLog || raw.FromMicroscope() && isLarge(raw.Header) || areWhole(s.findings) && raw.IsRaw()
	areCounts = raw.Options.Counts.Or(areBright(levels) && (byPhysics || byFiles) && (takesLog || !areForDisplay(s.findings)))
	if areCounts && offset != 0 {
		report.Took(source, "an offset of %g for the counts", offset)
	}
	return areCounts, offset
}

// leaveOutUnusable excludes dark, blank and repeated views, and refuses a stack that has too few others.
func leaveOutUnusable(views *Views, copies *mrcio.Volume, levels []level) error {
	options := views.Raw.Options
	stack := views.Raw.Files.Stack
	blank := blankViews(copies)
	repeated := slices.DeleteFunc(repeatedViews(copies, views.Angles), func(view int) bool { return slices.Contains(blank, view) })
	var unusable []int
	if options.DarkViews.Or(views.FromCounts) {
		unusable = darkViews(levels, views.Angles)
	}
	switch {
	case len(blank) == copies.NZ:
		return fmt.Errorf("%s: every view is blank, all its pixels being equal; check that it is the right file", stack)
	case options.Insist:
		repeated = nil
	case 2*len(views.NotExcluded(blank)) > copies.NZ:
		return discover.Contradiction("%s: %d of its %d views are blank, all their pixels being equal; make the stack again",
			stack, len(blank), copies.NZ)
	case 2*(len(blank)+len(repeated)) > copies.NZ && len(repeated) > 0:
		return discover.Contradiction("%s: %d of its %d views repeat one image; export the tilt series again",
			stack, len(repeated), copies.NZ)
	}
	if 2*len(unusable) > copies.NZ {
		return fmt.Errorf("%s: most views are dark or have no positive mean, so they can't be counts; "+
			"set --counts and --dark-views to auto", stack)
	}
	if options.DarkViews != discover.GuessNo {
		unusable = append(unusable, blank...)
	}
	views.leaveOut("dark or blank", unusable)
	views.leaveOut("the copies of one image,", repeated)
	if copies.NZ-len(views.Excluded) < 2 {
		return fmt.Errorf("%s: fewer than two of its %d views are left after the dark and excluded ones; a tomogram needs more",
			stack, copies.NZ)
	}
	return nil
}

func blankViews(stack *mrcio.Volume) []int {
	return discover.ViewsWhere(stack.NZ, func(view int) bool { return isBlank(stack.Section(view)) })
}

func isBlank(values []float32) bool {
	return !slices.ContainsFunc(values, func(value float32) bool { return value != values[0] })
}
