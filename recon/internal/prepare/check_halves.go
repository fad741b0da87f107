package prepare

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// refuseHalves does without the halves where the whole stack can stand in for them.
func (l *loader) refuseHalves(cause error) error {
	if l.Raw.Files.Even == l.Raw.Files.Stack || l.runner.interruption() != nil {
		return cause
	}
	l.revision.BadHalves = strings.SplitN(cause.Error(), "; ", 2)[0]
	return errRevised
}

// checkHalves leaves out the views that are blank in either half, and refuses stacks that can't be halves.
func (l *loader) checkHalves() error {
	if l.Halves == nil {
		return nil
	}
	paths := []string{l.Raw.Files.Even, l.Raw.Files.Odd}
	var blank []int
	for i, half := range l.Halves {
		views := blankViews(half)
		if 2*len(views) > half.NZ {
			return l.refuseHalves(fmt.Errorf("%s: %d of its %d views are blank, all their pixels being equal; make this half again, or open the stack from all frames", paths[i], len(views), half.NZ))
		}
		blank = append(blank, views...)
	}
	if l.Whole != nil {
		if slices.ContainsFunc(blank, func(view int) bool {
			return !slices.Contains(blankViews(l.Whole), view) && !slices.Contains(l.Raw.Excluded, view)
		}) {
			return l.refuseHalves(errors.New("they have blank views"))
		}
		if !AddUpTo(l.Halves[0], l.Halves[1], l.Whole) {
			return l.refuseHalves(fmt.Errorf("%s and %s don't add up to it", filepath.Base(paths[0]), filepath.Base(paths[1])))
		}
	}
	l.leaveOut("dark or blank", blank)
	views := l.Raw.NotExcluded(tomo.ByAngle(l.Raw.Angles))
	if l.Raw.Options.Insist || len(views) < 2 {
		return nil
	}
	kinship, err := l.runner.CompareStacks(l.Halves[0], l.Halves[1], views)
	if err != nil {
		return err
	}
	kinship.Apart *= float64(l.Raw.Bin)
	if err := checkKinship(kinship, paths[0], paths[1]); err != nil {
		return l.refuseHalves(err)
	}
	return nil
}

// checkKinship refuses stacks or tomograms that aren't halves of one.
func checkKinship(kinship Kinship, even, odd string) error {
	switch {
	case kinship.Identical:
		return discover.Contradiction("%s: it is identical to %s, so no noise could be removed; give halves made from different frames or views", odd, even)
	case kinship.Apart > 0:
		return discover.Contradiction("%s: it is shifted by about %.1f pixels from %s, as if each was aligned by itself; make both halves with one alignment", odd, kinship.Apart, even)
	case kinship.Unrelated:
		return discover.Contradiction("%s: it doesn't show the same field as %s; give the two halves of one series", odd, even)
	}
	return nil
}
