package mrcio

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// WriteDefocus writes version 3 of IMOD's .defocus file, with a row for each view. It always has the columns
// of an astigmatism, since RELION and pytom take those for granted.
//
// The hand is 1 if the defocus rises with u tan θ, and -1 if it falls, which the file notes as angles to be negated.
// A hand of 0 is unknown. IMOD has no flag for that, so it is noted in a number of the first line that IMOD leaves unused.
func WriteDefocus(path string, defoci []Defocus, angles []float64, hand int) error {
	if len(defoci) != len(angles) {
		return fmt.Errorf("%s: there are %d defoci for %d angles", path, len(defoci), len(angles))
	}
	flags := hasAstigmatism
	mark := 0
	if slices.ContainsFunc(defoci, func(d Defocus) bool { return d.PhaseShift != 0 }) {
		flags |= hasPhaseShift
	}
	if slices.ContainsFunc(defoci, func(d Defocus) bool { return d.CutOn != 0 }) {
		flags |= hasCutOn
	}
	switch hand {
	case -1:
		flags |= anglesNegated
	case 0:
		mark = handIsUnknown
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "%d\t0\t0.\t0.\t%d.\t3\n", flags, mark)
	for view, d := range defoci {
		fmt.Fprintf(&text, "%d\t%[1]d\t%.2f\t%.2[2]f", view+1, angles[view])
		fmt.Fprintf(&text, "\t%.1f\t%.1f\t%.2f", (d.Mean+d.Astigmatism/2)/10, (d.Mean-d.Astigmatism/2)/10, d.Azimuth)
		if flags&hasPhaseShift != 0 {
			fmt.Fprintf(&text, "\t%.2f", d.PhaseShift)
		}
		if flags&hasCutOn != 0 {
			fmt.Fprintf(&text, "\t%.4f", 10*d.CutOn)
		}
		text.WriteByte('\n')
	}
	return safefile.WriteBytes(path, text.Bytes())
}
