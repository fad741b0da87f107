package locate

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

var (
	correctedLabel = regexp.MustCompile(`(?i)phase[ -]?flip|ctf[ -]?correct|deconvol`)
	correctedName  = regexp.MustCompile(`[_.-](ctfcorr\w*|ctf[_-]corr\w*|(phase[_-]?)flip\w*|deconv\w*)([_.-]|$)`)
	// flippedVolume matches Warp's volumes, and AreTomo3's first volume and its halves, whose phases are flipped.
	flippedVolume = regexp.MustCompile(`_\d+\.\d\dapx\.|_vol\.`)
	laterVolume   = regexp.MustCompile(`_(2nd|3rd)_vol\.`)
)

// WhyCTFCorrected returns the sign in a file's labels or name that its CTF was corrected, or "" if there is none.
func WhyCTFCorrected(path string, labels []string) string {
	switch name := lowerBase(path); {
	case correctedLabel.MatchString(strings.Join(labels, "\n")):
		return "a label in its header says so"
	case correctedName.MatchString(name):
		return "its name says so"
	case flippedVolume.MatchString(name) && !laterVolume.MatchString(name):
		return "Warp and AreTomo3 do that to volumes of such a name"
	}
	return ""
}

// IsDeconvolved reports whether a tomogram's labels, name or folder say that it was deconvolved.
func IsDeconvolved(path string, labels []string) bool {
	text := lowerBase(path) + "\n" + strings.ToLower(strings.Join(labels, "\n"))
	return strings.Contains(text, "deconv") || strings.EqualFold(nameOfFolder(filepath.Dir(path)), "deconv")
}

// SameStem reports whether a sidecar is named after this very stack, and not after one that it was made from.
func SameStem(sidecar, stack string) bool { return strings.EqualFold(Stem(sidecar), Stem(stack)) }

// defocusFile finds IMOD's file, or else AreTomo3's or CTFFIND4's. The closest name comes first.
func (l listing) defocusFile(stack string) string {
	for _, stem := range stems(stack) {
		for _, ending := range []string{".defocus", "_ctf.txt", "_ctf_imod.txt"} {
			if path := l.sidecar(stack, []string{stem}, ending); path != "" {
				return path
			}
		}
		// CTFFIND4's users choose the name, so only the first line identifies the file.
		for _, ending := range []string{".txt", "_output.txt", "_diag.txt", "_ctffind.txt", "_ctffind4.txt"} {
			for _, path := range l.byName[strings.ToLower(stem)+ending] {
				if isFromCTFFIND(path) {
					return path
				}
			}
		}
	}
	return ""
}

// IsDefocus reports whether a file's name, or CTFFIND4's first line, says that it is a defocus file.
func IsDefocus(path string) bool {
	return KindOf(path) == Defocus || KindOf(path) == Angles && isFromCTFFIND(path)
}

// ctfComFor finds eTomo's command file that names a defocus file, or returns "". A set with two tilt axes has one for each.
func (l listing) ctfComFor(defocus string) string {
	for _, program := range []string{"ctfplotter", "ctfcorrection"} {
		for _, axis := range []string{"", "a", "b"} {
			for _, path := range l.byName[program+axis+".com"] {
				if com, err := mrcio.ReadCTFCom(path); err == nil && filepath.Base(com.DefocusFile) == filepath.Base(defocus) {
					return path
				}
			}
		}
	}
	return ""
}

func isFromCTFFIND(path string) bool {
	file, _, err := safefile.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 200)) // A file that can't be read is not CTFFIND4's.
	// UTF-16 has a zero beside each letter.
	return strings.Contains(strings.ToLower(strings.ReplaceAll(string(start), "\x00", "")), "output from ctffind")
}
