package prepare

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/internal/discover"
)

const giveInOrder = "give the angles in the stack's order"

// checkAngles tests the chosen angles against the other sources and against the views. It returns a revision as
// [Runner.examine] does. The probe is nil for views that are too small to judge.
func checkAngles(views *Views, p *probe, levels []level) (discover.Revision, error) {
	raw := views.Raw
	revision := raw.Revision
	for _, rival := range raw.OtherAngles {
		if discover.AnglesAgree(raw.Angles, rival.Angles) {
			continue
		}
		var showsOurs, showsRival bool // whose order the views plainly show
		if p != nil {
			ours, theirs := p.chain(raw.Angles, views.Excluded), p.chain(rival.Angles, views.Excluded)
			showsOurs, showsRival = ours.isSmootherThan(theirs), theirs.isSmootherThan(ours)
		}
		if !showsRival && mayBeReversed(raw, rival) && dimsBetter(levels, discover.Sorted(raw.Angles), raw.Angles) {
			return revision, discover.Contradiction("%s: its angles fall, but %s was sorted after it was acquired, "+
				"and the brightness of its views suits rising ones; %s", raw.AnglesPath, filepath.Base(raw.Files.Stack), giveInOrder)
		}
		if prefers, err := prefersRival(views, rival, showsOurs, showsRival); prefers || err != nil {
			revision.AnglesPath = rival.Path
			return revision, err
		}
	}
	if err := checkOffset(raw, levels); err != nil || p == nil {
		return revision, err
	}
	return checkOrder(views, p, levels)
}

// mayBeReversed reports whether the chosen angles fall, the rival's are in the order of acquisition, and the header has none.
// The stack was then sorted after it was acquired, and programs sort from the lowest angle up.
func mayBeReversed(raw *discover.Series, rival discover.AngleSource) bool {
	return raw.Options.AnglesPath == "" && raw.Header.TiltAngles == nil &&
		slices.IsSorted(reversed(raw.Angles)) && !isMonotonic(rival.Angles)
}

// prefersRival reports whether a source that disagrees with the chosen angles is the better one. It refuses if nothing settles that.
func prefersRival(views *Views, rival discover.AngleSource, showsOurs, showsRival bool) (bool, error) {
	raw := views.Raw
	path := raw.AnglesPath
	angles := raw.Angles
	isGiven := raw.Options.AnglesPath != ""
	mayChange := !isGiven && raw.Revision.AnglesPath == ""
	negated := floats.ScaleTo(make([]float64, len(angles)), -1, rival.Angles)
	isMirrored := discover.AnglesAgree(angles, negated) || discover.AnglesAgree(angles, reversed(rival.Angles))
	isReordered := discover.AnglesAgree(discover.Sorted(angles), discover.Sorted(rival.Angles))
	// When a stack is sorted, the angles in its header move with the views, and the .mdoc is left as it was.
	// One list is often made from another, so a second list can't vouch for the hand.
	header := raw.Files.Stack
	isBacked := path == header || slices.ContainsFunc(raw.OtherAngles, func(source discover.AngleSource) bool {
		return discover.AnglesAgree(angles, source.Angles) && (source.Path == header || rival.Path == raw.Files.Mdoc && !isMirrored)
	})
	switch {
	case showsRival && isGiven:
		return false, discover.Contradiction("%s: the views of %s aren't in the order of its angles, but in that of %s; %s",
			path, filepath.Base(raw.Files.Stack), filepath.Base(rival.Path), giveInOrder)
	case mayChange && (isReordered && showsRival || !showsOurs && path == raw.Files.Mdoc && rival.Path == header):
		return true, nil
	case isGiven:
		return false, nil
	case showsOurs, !showsRival && (isBacked || isReordered && !isMirrored):
		views.Warn(rival.Path, "its angles are not used, since they don't follow the stack's order as those of %s do", filepath.Base(path))
		return false, nil
	}
	return false, fmt.Errorf("%s: %w: its angles %s; correct or remove the wrong file, or name the right angles",
		path, discover.ErrAngleConflict, describeConflict(angles, rival, isMirrored))
}

// describeConflict says how a list of angles differs from a rival's.
func describeConflict(angles []float64, rival discover.AngleSource, isMirrored bool) string {
	name := filepath.Base(rival.Path)
	last := len(angles) - 1
	gaps := make([]float64, len(angles))
	for view, angle := range angles {
		gaps[view] = math.Abs(angle - rival.Angles[view])
	}
	ends := fmt.Sprintf("run from %.1f° to %.1f°, and those of %s from %.1f° to %.1f°",
		angles[0], angles[last], name, rival.Angles[0], rival.Angles[last])
	switch worst := floats.MaxIdx(gaps); {
	case isMirrored:
		return ends + ", so one is reversed and would mirror the tomogram"
	case worst > 0 && worst < last:
		return fmt.Sprintf("have view %d at %.1f°, and those of %s at %.1f°", worst+1, angles[worst], name, rival.Angles[worst])
	}
	return ends
}

// checkOffset refuses angles that lie a large offset from another source's and that the brightness contradicts, unless the user
// chose them. An offset serves to level the specimen, and the views are brightest where the specimen is level.
func checkOffset(raw *discover.Series, levels []level) error {
	const large = 10 // degrees
	if raw.Options.AnglesPath != "" || raw.Options.TiltOffset != nil || raw.Options.AngleUnit == discover.Radians {
		return nil
	}
	for _, other := range raw.OtherAngles {
		offset := math.Abs(raw.Angles[0] - other.Angles[0])
		isFar := min(offset, math.Abs(raw.StoredAngles[0]-other.Angles[0])) >= large
		if isFar && discover.AnglesAgree(raw.StoredAngles, other.Angles) && dimsBetter(levels, other.Angles, raw.Angles) {
			return discover.Contradiction("%s: its angles lie %.0f° from those of %s, which the brightness of the views suits better; "+
				"correct them, or give the tilt offset (--tilt-offset)", raw.AnglesPath, offset, filepath.Base(other.Path))
		}
	}
	return nil
}

// checkOrder finds angles that are in another order than the views, by the views alone.
func checkOrder(views *Views, p *probe, levels []level) (discover.Revision, error) {
	raw := views.Raw
	revision := raw.Revision
	stack := filepath.Base(raw.Files.Stack)
	chain := p.chain(raw.Angles, views.Excluded)
	rising := discover.Sorted(raw.Angles)
	if !isMonotonic(raw.Angles) && p.chain(rising, views.Excluded).isSmootherThan(chain) {
		// Programs sort a stack from the lowest angle up. The other way would mirror the tomogram, so the brightness must agree.
		if raw.Options.AnglesPath == "" && dimsBetter(levels, rising, reversed(rising)) {
			revision.Sorted = true
			return revision, nil
		}
		return revision, discover.Contradiction("%s: its angles are in the order of acquisition, "+
			"but the views of %s have been sorted since; %s", raw.AnglesPath, stack, giveInOrder)
	}
	if pair, found := chain.findStrayPair(); found {
		return revision, discover.Contradiction("%s: its angles aren't in the order of %s, "+
			"whose views %d and %d look like neighbours and are listed at %.1f° and %.1f°; %s",
			raw.AnglesPath, stack, pair[0]+1, pair[1]+1, raw.Angles[pair[0]], raw.Angles[pair[1]], giveInOrder)
	}
	return revision, nil
}

func isMonotonic(angles []float64) bool {
	return slices.IsSorted(angles) || slices.IsSorted(reversed(angles))
}

func reversed(angles []float64) []float64 {
	angles = slices.Clone(angles)
	slices.Reverse(angles)
	return angles
}
