package discover

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/locate"
)

// AngleSource is a file's angles, one a view, in degrees.
type AngleSource struct {
	Path   string
	Angles []float64
}

// otherAngles lists the sources that have an angle for each view and weren't chosen, the stack's own header first.
func (s *Series) otherAngles() []AngleSource {
	sources := []AngleSource{{s.Files.Stack, s.Header.TiltAngles}}
	if s.AreTomo != nil {
		sources = append(sources, AngleSource{s.Files.AreTomo, s.AreTomo.Angles})
	}
	for _, path := range s.Files.Angles {
		if angles, err := mrcio.ReadAngles(path); err == nil && !locate.IsSharedList(path) {
			sources = append(sources, AngleSource{path, angles})
		}
	}
	if s.Mdoc != nil {
		sources = append(sources, AngleSource{s.Files.Mdoc, s.Mdoc.Angles})
	}
	return slices.DeleteFunc(sources, func(source AngleSource) bool {
		if source.Path == s.AnglesPath || len(source.Angles) != s.Header.NZ {
			return true
		}
		_, err := toDegrees(source.Angles, "", 0)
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

// RivalAngles lists the sources that disagree with the angles in use.
func (s *Series) RivalAngles() []AngleSource {
	return slices.DeleteFunc(s.otherAngles(), func(other AngleSource) bool { return anglesAgree(s.Angles, other.Angles) })
}

// OffsetAngles lists the sources from which the listed angles lie a large offset away, unless the user chose them.
func (s *Series) OffsetAngles() []AngleSource {
	const large = 10 // degrees
	if s.Options.AnglesPath != "" || s.Options.TiltOffset != nil || s.Options.AngleUnit == Radians {
		return nil
	}
	return slices.DeleteFunc(s.otherAngles(), func(other AngleSource) bool {
		return !anglesAgree(s.listed, other.Angles) || min(math.Abs(s.listed[0]-other.Angles[0]), math.Abs(s.Angles[0]-other.Angles[0])) < large
	})
}

// MayBeReversed tells falling angles beside a rival in the order of acquisition, with no header to vouch for them.
// The stack was then sorted, and programs sort from the lowest angle up.
func (s *Series) MayBeReversed(other AngleSource) bool {
	isSorted := func(angles []float64) bool { return slices.IsSorted(angles) || slices.IsSorted(negated(angles)) }
	return s.Options.AnglesPath == "" && s.Header.TiltAngles == nil && slices.IsSorted(negated(s.Angles)) && !isSorted(other.Angles)
}

// PrefersRival chooses between the angles in use and others that disagree with them, or refuses.
// Ours and theirs say whose order the views plainly show, if either's.
func (s *Series) PrefersRival(other AngleSource, ours, theirs bool) (bool, error) {
	path, angles, others := s.AnglesPath, s.Angles, s.otherAngles()
	isGiven, isSettled := s.Options.AnglesPath != "", s.Revision.AnglesPath != ""
	// A header's angles move with the views when a stack is sorted, and the .mdoc is left as it was.
	inHeader := s.Files.Stack
	isMirrored := anglesAgree(angles, negated(other.Angles)) || isReversed(angles, other.Angles)
	// One list is often made from another, so a second one can't vouch for the hand.
	isBacked := path == inHeader || slices.ContainsFunc(others, func(source AngleSource) bool {
		return anglesAgree(angles, source.Angles) && (source.Path == inHeader || other.Path == s.Files.Mdoc && !isMirrored)
	})
	isReordered := anglesAgree(sortedAngles(angles), sortedAngles(other.Angles))
	switch {
	case theirs && isGiven:
		return false, Contradiction("%s: the views of %s aren't in the order of its angles, but in that of %s; give the angles in the stack's order",
			path, filepath.Base(s.Files.Stack), filepath.Base(other.Path))
	case !isSettled && isReordered && theirs, !isSettled && !ours && !isGiven && path == s.Files.Mdoc && other.Path == inHeader:
		return true, nil
	case isGiven:
		return false, nil
	case ours, isBacked && !theirs, isReordered && !isMirrored && !theirs:
		s.Warn(other.Path, "its angles are not used, since they don't follow the stack's order as those of %s do", filepath.Base(path))
		return false, nil
	}
	how := fmt.Sprintf("run from %.1f° to %.1f°, and those of %s from %.1f° to %.1f°", angles[0], angles[len(angles)-1],
		filepath.Base(other.Path), other.Angles[0], other.Angles[len(angles)-1])
	switch worst := worstView(angles, other.Angles); {
	case isMirrored:
		how += ", so one is reversed and would mirror the tomogram"
	case worst > 0 && worst < len(angles)-1:
		how = fmt.Sprintf("have view %d at %.1f°, and those of %s at %.1f°", worst+1, angles[worst], filepath.Base(other.Path), other.Angles[worst])
	}
	return false, fmt.Errorf("%s: %w: its angles %s; correct or remove the wrong file, or name the right angles", path, ErrAngleConflict, how)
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
