package recon

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// angleSource is a file's angles, one a view, in degrees.
type angleSource struct {
	path   string
	angles []float64
}

// otherAngles lists the sources that have an angle for each view and weren't chosen, the stack's own header first.
func (o *opening) otherAngles() []angleSource {
	sources := []angleSource{{o.files.Stack, o.header.TiltAngles}}
	if o.areTomo != nil {
		sources = append(sources, angleSource{o.files.AreTomo, o.areTomo.Angles})
	}
	for _, path := range o.files.Angles {
		if angles, err := mrcio.ReadAngles(path); err == nil && !locate.IsSharedList(path) {
			sources = append(sources, angleSource{path, angles})
		}
	}
	if o.mdoc != nil {
		sources = append(sources, angleSource{o.files.Mdoc, o.mdoc.Angles})
	}
	return slices.DeleteFunc(sources, func(source angleSource) bool {
		if source.path == o.series.AnglesPath || len(source.angles) != o.header.NZ {
			return true
		}
		_, err := toDegrees(source.angles, "", 0)
		return err != nil
	})
}

// anglesAgree allows for the offset that levels a specimen, and for what an alignment refines.
func anglesAgree(a, b []float64) bool {
	const refined, steepestLevel = 5, 40
	gaps := floats.SubTo(make([]float64, len(a)), a, b)
	slices.Sort(gaps)
	offset := gaps[len(gaps)/2]
	return max(offset-gaps[0], gaps[len(gaps)-1]-offset) <= refined && math.Abs(offset) <= steepestLevel
}

func sortedAngles(angles []float64) []float64 { return slices.Sorted(slices.Values(angles)) }

func negated(angles []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(angles)), -1, angles)
}

// checkAngles tests the chosen angles against the other sources and against the views, which it
// returns in their order. The probe is nil for views that are too small to judge, and so is the chain.
func (o *opening) checkAngles(probe *prepare.Probe, levels []prepare.Level) (chain *prepare.Chain, err error) {
	series := o.series
	if probe != nil {
		if chain, err = probe.Chain(series.Angles, series.Excluded); err != nil {
			return nil, err
		}
	}
	others := o.otherAngles()
	for _, other := range others {
		if anglesAgree(series.Angles, other.angles) {
			continue
		}
		var ours, theirs bool // which order the views plainly show
		if probe != nil {
			rival, err := probe.Chain(other.angles, series.Excluded)
			if err != nil {
				return nil, err
			}
			ours, theirs = chain.IsSmootherThan(rival), rival.IsSmootherThan(chain)
		}
		if err := o.settleConflict(other, others, ours, theirs); err != nil {
			return nil, err
		}
	}
	if chain == nil {
		return nil, nil
	}
	return chain, o.checkOrder(probe, chain, levels)
}

// settleConflict chooses between the angles in use and others that disagree with them, or refuses.
func (o *opening) settleConflict(other angleSource, others []angleSource, ours, theirs bool) error {
	path, angles := o.series.AnglesPath, o.series.Angles
	isGiven, isSettled := o.options.AnglesPath != "", o.learnt.anglesPath != ""
	// A header's angles move with the views when a stack is sorted, and the .mdoc is left as it was.
	inHeader := o.files.Stack
	isBacked := path == inHeader || slices.ContainsFunc(others, func(source angleSource) bool {
		return anglesAgree(angles, source.angles) && (source.path == inHeader || other.path == o.files.Mdoc)
	})
	isMirrored := anglesAgree(angles, negated(other.angles))
	isReordered := anglesAgree(sortedAngles(angles), sortedAngles(other.angles))
	switch {
	case theirs && isGiven:
		return contradiction("%s: the views of %s aren't in the order of its angles, but in that of %s; give the angles in the stack's order",
			path, filepath.Base(o.files.Stack), filepath.Base(other.path))
	case !isSettled && isReordered && theirs, !isSettled && !ours && !isGiven && path == o.files.Mdoc && other.path == inHeader:
		o.learnt.anglesPath = other.path
		return errLearnt
	case isGiven:
		return nil
	case ours, isBacked && !theirs, isReordered && !isMirrored && !theirs && !isReversed(angles, other.angles):
		o.warn(other.path, "its angles are not used, since they don't follow the stack's order as those of %s do", filepath.Base(path))
		return nil
	}
	how := fmt.Sprintf("run from %.1f° to %.1f°, and those of %s from %.1f° to %.1f°", angles[0], angles[len(angles)-1],
		filepath.Base(other.path), other.angles[0], other.angles[len(angles)-1])
	switch worst := worstView(angles, other.angles); {
	case isMirrored || isReversed(angles, other.angles):
		how += ", so one is reversed and would mirror the tomogram"
	case worst > 0 && worst < len(angles)-1:
		how = fmt.Sprintf("have view %d at %.1f°, and those of %s at %.1f°", worst+1, angles[worst], filepath.Base(other.path), other.angles[worst])
	}
	return fmt.Errorf("%s: %w: its angles %s; correct or remove the wrong file, or name the right angles", path, ErrAngleConflict, how)
}

func isReversed(a, b []float64) bool {
	b = slices.Clone(b)
	slices.Reverse(b)
	return anglesAgree(a, b)
}

// worstView is where two lists differ most.
func worstView(a, b []float64) int {
	gaps := make([]float64, len(a))
	for i := range gaps {
		gaps[i] = math.Abs(a[i] - b[i])
	}
	return floats.MaxIdx(gaps)
}

// checkOrder finds angles that are in another order than the views, where no other source shows it.
func (o *opening) checkOrder(probe *prepare.Probe, chain *prepare.Chain, levels []prepare.Level) error {
	series, stack := o.series, filepath.Base(o.files.Stack)
	rising := sortedAngles(series.Angles)
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	if !slices.Equal(series.Angles, rising) && !slices.Equal(series.Angles, falling) {
		asStored, err := probe.Chain(rising, series.Excluded)
		switch {
		case err != nil:
			return err
		case !asStored.IsSmootherThan(chain):
		// Programs sort a stack from the lowest angle up. The other way would mirror the tomogram, so the brightness must agree.
		case o.options.AnglesPath == "" && prepare.DimsBetter(levels, rising, falling):
			o.learnt.sorted = true
			return errLearnt
		default:
			return contradiction("%s: its angles are in the order of acquisition, but the views of %s have been sorted since; give the angles in the stack's order",
				series.AnglesPath, stack)
		}
	}
	pair, found, err := chain.FindStrayPair()
	if err != nil || !found {
		return err
	}
	return contradiction("%s: its angles aren't in the order of %s, whose views %d and %d look like neighbours and are listed at %.1f° and %.1f°; give the angles in the stack's order",
		series.AnglesPath, stack, pair[0]+1, pair[1]+1, series.Angles[pair[0]], series.Angles[pair[1]])
}
