package recon

import (
	"fmt"
	"os"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/locate"
)

// Found is an MRC file in a folder: its Path, its Role, the Reason why it is no
// tilt series, and for [FoundHalves] the Odd half.
type Found = locate.Entry

// The roles of what is [Found].
const (
	FoundSeries   = locate.Series   // the stack to open for a tilt series
	FoundNoAngles = locate.NoAngles // a stack that could be a tilt series, if it had angles
	FoundHalves   = locate.Halves   // the even one of two half-set tomograms
	FoundPart     = locate.Part     // a half, copy or leftover of one of those
	FoundOther    = locate.Other    // a tomogram, a mask, spectra or a single image
)

// Survey says what each MRC file in a folder is, from headers and sidecars alone. It
// covers the folders within that belong to it: AreTomo's NAME_Imod, and Warp's even and odd.
func Survey(folder string) ([]Found, error) {
	if _, err := os.ReadDir(folder); err != nil {
		return nil, fmt.Errorf("cannot list the folder: %w; check the name and its permissions", err)
	}
	return locate.Survey(folder), nil
}

// FindStacks lists the tilt series in a folder, with one stack for each, as [Open]
// would choose it. Tomograms and masks are passed over; a damaged stack is not.
func FindStacks(folder string) (stacks []string, err error) {
	found, err := Survey(folder)
	for _, file := range found {
		if file.Role == FoundSeries {
			stacks = append(stacks, file.Path)
		}
	}
	return stacks, err
}

// IsTomogram tells a volume from a stack of views, by its header, its name and the
// angles beside it. It is false for a folder, a sidecar or a file that can't be
// read, all of which are for [Open].
func IsTomogram(path string) bool { return locate.IsTomogram(path) }

// OtherHalf pairs a file with the one that has the other of the usual tags, in its
// name or as its folder's: even and odd, EVN and ODD, half1 and half2.
func OtherHalf(path string) (even, odd string, ok bool) { return locate.Pair(path) }

// HalvesOf finds the half-set tomograms for either of them, or for the whole one: Warp's
// lie in even and odd beside it, and AreTomo's have EVN and ODD in their names.
func HalvesOf(path string) (even, odd string, ok bool) { return locate.HalvesOf(path) }

// InputFiles lists all that [Open] would read, the stack first, and loads no pixels.
// A file that an option names is listed even if it is missing.
func InputFiles(path string, options OpenOptions) ([]string, error) {
	o, err := newOpening(path, options)
	if err != nil {
		return nil, err
	}
	return o.inputFiles(), nil
}

func (o *opening) inputFiles() []string {
	_ = o.readSidecars() // The files of a series that can't be opened are known all the same.
	paths := []string{o.files.Stack}
	for _, path := range slices.Concat([]string{o.files.Even, o.files.Odd}, o.sidecarPaths(), o.correctionPaths(), o.series.found) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
