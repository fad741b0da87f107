package locate

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// tomogramLabel is what IMOD's tilt and Unwedge write into a reconstruction's header.
var tomogramLabel = regexp.MustCompile(`(?i)tomographic reconstruction|^unwedge\b.*\b(wbp|sirt|deepdewedge)\b`)

func isLabelledTomogram(header mrcio.Header) bool {
	return slices.ContainsFunc(header.Labels, tomogramLabel.MatchString)
}

// IsTomogram weighs the signs from the surest to the weakest.
func IsTomogram(path string) bool {
	header, err := mrcio.ReadHeader(path)
	switch {
	case err != nil || header.NZ < 2:
		return false
	case isLabelledTomogram(header):
		return true
	case hasTiltAngles(header), viewsEnding.MatchString(unpackedName(path)):
		return false
	case tomogramName.MatchString(lowerBase(path)):
		return true
	}
	// A list that is nearly right must lead to the error that says so.
	const slack, mostViews = 3, 181
	if count := list(filepath.Dir(path)).beside(path).countViews(); count > 0 && max(count-header.NZ, header.NZ-count) <= slack {
		return false
	}
	return header.NZ > mostViews || !header.IsStack && !NamedAligned(path)
}

func hasTiltAngles(header mrcio.Header) bool {
	return header.NZ > 1 && header.TiltAngles != nil && slices.Max(header.TiltAngles)-slices.Min(header.TiltAngles) > 1
}

// countViews is how many views the sidecars speak of, or 0.
func (f Files) countViews() int {
	if len(f.Angles) > 0 {
		return countAngles(f.Angles[0])
	}
	if aln, err := mrcio.ReadAreTomo(f.AreTomo); err == nil {
		return len(aln.Angles)
	}
	if mdoc, err := mrcio.ReadMdoc(f.Mdoc); err == nil {
		return len(mdoc.Angles)
	}
	return 0
}
