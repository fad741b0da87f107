package mrcio

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// WriteTransforms saves IMOD's .xf file.
func WriteTransforms(path string, transforms []Transform) error {
	var text bytes.Buffer
	for _, t := range transforms {
		t.print(&text)
	}
	return safefile.WriteBytes(path, text.Bytes())
}

func (t Transform) print(w io.Writer) {
	fmt.Fprintf(w, "%12.7f%12.7f%12.7f%12.7f%12.3f%12.3f\n", t.A[0][0], t.A[0][1], t.A[1][0], t.A[1][1], t.D[0], t.D[1])
}

// WriteLocalAlignment saves the LOCALFILE of IMOD's tilt.com, without local X-axis tilts and z factors.
func WriteLocalAlignment(path string, local *LocalAlignment) error {
	const anglesALine = 10
	var text bytes.Buffer
	fmt.Fprintf(&text, "%d %d %.0f %.0f %.0f %.0f 0 %g 0\n",
		local.Count[0], local.Count[1], local.Start[0], local.Start[1], local.Step[0], local.Step[1], float32(local.PixelSize))
	for _, patch := range local.Patches {
		for i, view := range patch {
			fmt.Fprintf(&text, "%7.2f", view.Tilt)
			if i%anglesALine == anglesALine-1 || i == len(patch)-1 {
				text.WriteByte('\n')
			}
		}
		for _, view := range patch {
			view.Transform.print(&text)
		}
	}
	return safefile.WriteBytes(path, text.Bytes())
}

// PlainName replaces those characters of a file's name that IMOD would interpret in a command file.
func PlainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune("\x7f$`'\"\\#", r) {
			return '_'
		}
		return r
	}, name)
}

// WriteTiltCom saves a command file for IMOD's tilt, which writes its tomogram to output. It uses com's file names, size, positioning
// and excluded views.
func WriteTiltCom(path string, com *TiltCom, output string) error {
	var text bytes.Buffer
	entry := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	entry("$tilt -StandardInput")
	entry("InputProjections %s", PlainName(com.Input))
	entry("OutputFile %s", PlainName(output))
	entry("TILTFILE %s", PlainName(com.TiltFile))
	if com.LocalFile != "" {
		entry("LOCALFILE %s", PlainName(com.LocalFile))
	}
	entry("IMAGEBINNED %d", com.Binning)
	entry("FULLIMAGE %d %d", com.FullImage[0], com.FullImage[1])
	entry("SUBSETSTART %d %d", com.SubsetStart[0], com.SubsetStart[1])
	entry("THICKNESS %.0f", com.Thickness)
	entry("XAXISTILT %.2f", com.XAxisTilt)
	entry("SHIFT %.2f %.2f", com.XShift, com.ZShift)
	if len(com.Excluded) > 0 {
		numbers := make([]string, len(com.Excluded))
		for i, view := range com.Excluded {
			numbers[i] = fmt.Sprint(view + 1)
		}
		entry("EXCLUDELIST2 %s", strings.Join(numbers, ","))
	}
	entry("RADIAL 0.35 0.035\nPERPENDICULAR\nMODE 2\nAdjustOrigin")
	return safefile.WriteBytes(path, text.Bytes())
}

// WriteNewstCom saves a command file for IMOD's newstack, which aligns a stack by an .xf file and so makes the input of a tilt.com.
// It gives the size, since newstack would otherwise keep the raw width and height, which a tilt axis near 90° swaps.
func WriteNewstCom(path string, stacks []string, transforms string, com *TiltCom) error {
	var text bytes.Buffer
	fmt.Fprintln(&text, "$newstack -StandardInput")
	for _, stack := range stacks {
		fmt.Fprintln(&text, "InputFile", PlainName(stack))
	}
	fmt.Fprintln(&text, "OutputFile", PlainName(com.Input))
	fmt.Fprintln(&text, "TransformFile", PlainName(transforms))
	fmt.Fprintf(&text, "SizeToOutputInXandY %d,%d\n", com.FullImage[0], com.FullImage[1])
	fmt.Fprintln(&text, "TaperAtFill 1,0")
	fmt.Fprintln(&text, "AdjustOrigin")
	return safefile.WriteBytes(path, text.Bytes())
}
