package mrcio

import (
	"cmp"
	"slices"
	"strings"
)

// Exposure is what an .mdoc says of one view's movie. Its paths are the microscope's, with forward slashes, and empty if not given.
type Exposure struct {
	Movie, Gain, Defects string
	Frames               int // 0 if not given
}

func readExposures(global mdocBlock, views []mdocView) []Exposure {
	exposures := make([]Exposure, len(views))
	for i, view := range views {
		exposures[i] = Exposure{
			Movie:   view.path("subframepath"),
			Gain:    cmp.Or(view.path("gainreference"), global.path("gainreference")),
			Defects: cmp.Or(view.path("defectfile"), global.path("defectfile")),
			Frames:  int(min(max(view.number("numsubframes"), 0), maxTIFFPages)),
		}
	}
	if !slices.ContainsFunc(exposures, func(e Exposure) bool { return e.Movie != "" }) {
		return nil
	}
	return exposures
}

// path is empty if the block has none for the key.
func (b mdocBlock) path(key string) string {
	line := b[key]
	text := line.text
	if _, uncut, _ := strings.Cut(line.padded, "="); line.comment != "" && uncut == strings.TrimRight(uncut, " \t") {
		text += "#" + line.comment // A # with no space before it is part of a name.
	}
	return strings.ReplaceAll(strings.Trim(text, `"`), `\`, "/")
}

// frameDoses adds up the block's pairs of a dose and a count of frames, in e/Å². It is 0 if there are none.
func (b mdocBlock) frameDoses() (total float64) {
	words := strings.Fields(cmp.Or(b["framedosesandnumber"].text, b["framedosesandnumbers"].text))
	for ; len(words) >= 2; words = words[2:] {
		dose, isDose := parseNumber(words[0])
		frames, isCount := parseNumber(words[1])
		if !isDose || !isCount || min(dose, frames) < 0 || max(dose, frames) > maxTIFFPages {
			return 0
		}
		total += dose * frames
	}
	return total
}
