package prepare

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// blankInHalves returns the views that are blank in either half. It refuses a half that is mostly blank.
func blankInHalves(raw *discover.Series, halves []*mrcio.Volume) (blank []int, err error) {
	for i, path := range []string{raw.Files.Even, raw.Files.Odd} {
		views := blankViews(halves[i])
		if 2*len(views) > halves[i].NZ {
			return nil, fmt.Errorf("%s: %d of its %d views are blank, all their pixels being equal; "+
				"make this half again, or open the stack from all frames", path, len(views), halves[i].NZ)
		}
		blank = append(blank, views...)
	}
	return blank, nil
}

// checkLoneHalves tests halves, binned by a factor, that have no stack from all frames. It leaves out views that are blank in either.
func (r Runner) checkLoneHalves(views *Views, halves []*mrcio.Volume, factor int) error {
	blank, err := blankInHalves(views.Raw, halves)
	if err != nil {
		return err
	}
	views.leaveOut("dark or blank", blank)
	return r.checkKinship(views, halves, factor)
}

// checkHalvesOfWhole returns the reason why two stacks can't serve as the halves of the views' whole stack, or nil.
func (r Runner) checkHalvesOfWhole(views *Views, halves []*mrcio.Volume) error {
	files := views.Raw.Files
	blank, err := blankInHalves(views.Raw, halves)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(views.NotExcluded(blank), func(view int) bool { return !isBlank(views.Whole.Section(view)) }):
		return errors.New("they have blank views")
	case !addUpTo(halves[0], halves[1], views.Whole):
		return fmt.Errorf("%s and %s don't add up to it", filepath.Base(files.Even), filepath.Base(files.Odd))
	}
	return r.checkKinship(views, halves, views.Raw.Bin)
}

// causeOf returns an error's text without its remedy.
func causeOf(err error) string {
	cause, _, _ := strings.Cut(err.Error(), "; ")
	return cause
}

// checkKinship refuses two stacks, binned by a factor, that aren't halves of one series.
func (r Runner) checkKinship(views *Views, halves []*mrcio.Volume, factor int) error {
	inUse := views.NotExcluded(tomo.ByAngle(views.Angles))
	if views.Raw.Options.Insist || len(inUse) < 2 {
		return nil
	}
	k, err := r.compareStacks(halves[0], halves[1], inUse)
	k.shift *= float64(factor)
	return cmp.Or(err, k.fault(views.Raw.Files.Even, views.Raw.Files.Odd))
}

// fault returns the error for two files that aren't halves of one series or tomogram, or nil.
func (k kinship) fault(even, odd string) error {
	switch {
	case k.identical:
		return discover.Contradiction("%s: it is identical to %s, so no noise could be removed; "+
			"give halves made from different frames or views", odd, even)
	case k.shift > 0:
		return discover.Contradiction("%s: it is shifted by about %.1f pixels from %s, as if each was aligned by itself; "+
			"make both halves with one alignment", odd, k.shift, even)
	case k.unrelated:
		return discover.Contradiction("%s: it doesn't show the same field as %s; give the two halves of one series", odd, even)
	}
	return nil
}
