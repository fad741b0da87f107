package prepare

import (
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
)

// examine decides what the values are, and tests what the files say against the views.
func (l *loader) examine() error {
	if err := l.checkHalves(); err != nil {
		return err
	}
	views, runner := l.Stack(), l.runner
	levels, err := runner.Levels(views)
	if err != nil {
		return err
	}
	counts := l.judgeCounts(levels, l.findings)
	if err := l.reviewRepairs(); err != nil {
		return err
	}
	if err := l.leaveOutUnusable(views, counts); err != nil || l.Raw.Options.Insist {
		return err
	}
	probe, err := runner.NewProbe(views)
	if err != nil {
		return err
	}
	chain, err := l.checkAngles(probe, counts)
	if err != nil || chain == nil {
		return err
	}
	if chain.IsStill() && !chain.outline(views).isLong() { // A round needle along the axis looks the same from all sides.
		return discover.Contradiction("%s: its views show the same picture at every tilt, but for noise and shifts; export the tilt series again", l.Raw.Files.Stack)
	}
	return l.checkAlignment(chain)
}

// isLarge tells views of a detector's size from those of a quick simulation.
func (l *loader) isLarge() bool { return min(l.Raw.Header.NX, l.Raw.Header.NY) >= 512 }

// judgeCounts decides whether the views are counts, and returns their levels as counts.
func (l *loader) judgeCounts(levels []Level, findings []Findings) []Level {
	raw, source := l.Raw, l.Raw.Files.TiltCom
	takesLog := l.Raw.TiltCom != nil && l.Raw.TiltCom.Log != nil
	if takesLog {
		l.countOffset = *l.Raw.TiltCom.Log
	}
	if l.countOffset == 0 && !l.repairs.wrapped {
		l.countOffset, source = SignedOffset(l.Raw.Header, findings, levels, raw.Angles), l.Raw.Files.Stack
	}
	levels = WithOffset(levels, l.countOffset)
	// A simulation may be positive, or stored as integers, or large, and must keep its values.
	// So bright views need a second sign, from their physics or from their files.
	byPhysics := DimWithTilt(levels, raw.Angles) || Flicker(levels, raw.Angles) ||
		AreFaint(levels) && HaveShotNoise(findings)
	byFiles := takesLog || l.Raw.FromMicroscope() && l.isLarge() || AreWhole(findings) && l.Raw.IsRaw()
	l.FromCounts = l.Raw.Options.Counts.Or(AreBright(levels) && (byPhysics || byFiles) && (takesLog || !AreForDisplay(findings)))
	if l.FromCounts && l.countOffset != 0 {
		l.Raw.Took(source, "an offset of %g for the counts", l.countOffset)
	}
	return levels
}

// leaveOutUnusable excludes dark, blank and repeated views, and refuses a stack that is mostly those.
func (l *loader) leaveOutUnusable(views *mrcio.Volume, levels []Level) error {
	raw, stack := l.Raw, l.Raw.Files.Stack
	blank := blankViews(views)
	repeated := slices.DeleteFunc(RepeatedViews(views, raw.Angles), func(view int) bool { return slices.Contains(blank, view) })
	var unusable []int
	if l.Raw.Options.DarkViews.Or(l.FromCounts) {
		unusable = DarkViews(levels, raw.Angles)
	}
	switch {
	case len(blank) == views.NZ:
		return fmt.Errorf("%s: every view is blank, all its pixels being equal; check that it is the right file", stack)
	case l.Raw.Options.Insist:
		repeated = nil
	case 2*len(l.Raw.NotExcluded(blank)) > views.NZ:
		return discover.Contradiction("%s: %d of its %d views are blank, all their pixels being equal; make the stack again", stack, len(blank), views.NZ)
	case 2*(len(blank)+len(repeated)) > views.NZ && len(repeated) > 0:
		return discover.Contradiction("%s: %d of its %d views repeat one image; export the tilt series again", stack, len(repeated), views.NZ)
	}
	if 2*len(unusable) > len(levels) {
		return fmt.Errorf("%s: most views are dark or have no positive mean, so they can't be counts; leave counts and dark views to be guessed", stack)
	}
	if l.Raw.Options.DarkViews != discover.GuessNo {
		unusable = append(unusable, blank...)
	}
	l.leaveOut("dark or blank", unusable)
	l.leaveOut("the copies of one image,", repeated)
	if len(levels)-len(raw.Excluded) < 2 {
		return fmt.Errorf("%s: fewer than two of its %d views are left after the dark and excluded ones; a tomogram needs more", stack, len(levels))
	}
	return nil
}

// leaveOut warns of the views that weren't excluded yet.
func (l *loader) leaveOut(kind string, views []int) {
	views = l.Raw.NotExcluded(slices.Compact(slices.Sorted(slices.Values(views))))
	if len(views) > 0 {
		l.Raw.Exclude(views)
		l.Raw.Warn(l.Raw.Files.Stack, "left out %s %s", kind, discover.ViewNumbers(views))
	}
}
