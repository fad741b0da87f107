// Package locate finds the files of a tilt series from their names: the stack
// for a folder or a sidecar, and the sidecars for a stack.
package locate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Kind is what a file holds, going by its name.
type Kind int

// The kinds. A name that tells nothing is taken for a stack's.
const (
	Stack Kind = iota
	Angles
	Transforms // .xf
	AreTomo    // .aln
	Mdoc
	TiltCom
	XTilts
	Defocus
)

var (
	packedEnding = regexp.MustCompile(`(?i)\.(gz|bz2)$`)
	stackEnding  = regexp.MustCompile(`(?i)\.(mrcs?|st|ali|preali|rec|map)$`)
	// derivedEnding is what programs add to a series' name for a stack made from it.
	derivedEnding = regexp.MustCompile(`(?i)[_.-](ali|aligned|preali|st|evn|even|odd|ctfcorr|erase|filt|dw|fixed|orig)$`)
	// leftoverEnding is on the stacks that eTomo makes on its way, whatever sidecars they have.
	leftoverEnding = regexp.MustCompile(`(?i)[_.-](3dfind|(cut|all)views\d*)$`)
	// workingEnding is on more of those, but users choose such names for a series too.
	workingEnding = regexp.MustCompile(`(?i)([_.-](ali|xray|diff|sub|proj|alisub|alilog10|simple|unsorted|bl|bin\d+))+$`)
	// etomoOutput is the name that eTomo gives a series' tomogram.
	etomoOutput   = regexp.MustCompile(`([^/\\]+?)(_full)?(\.rec|_rec\.mrc)$`)
	viewsEnding   = regexp.MustCompile(`(?i)\.(mrcs|st|ali|preali)$`)
	anglesName    = regexp.MustCompile(`tlt|angles`)
	alignedName   = regexp.MustCompile(`[_.-](ali|aligned)([_.-]|$)`)
	prealignedTag = regexp.MustCompile(`[_.-]preali([_.-]|$)`)
	tomogramName  = regexp.MustCompile(`[_.-](rec|vol|ctf)([_.-]|$)|^(truth|mask)[_.-]|_\d+\.\d\dapx\.`)
	halfTag       = regexp.MustCompile(`(?i)(^|[^a-z])(even|evn|odd|half[_-]?[12])([^a-z0-9]|$)`)
)

// sidecarEndings are in order of preference: a refined .tlt before a nominal .rawtlt.
var sidecarEndings = []struct {
	ending string
	kind   Kind
}{
	{".defocus", Defocus}, {"_ctf.txt", Defocus}, {"_ctf_imod.txt", Defocus},
	{".tlt", Angles}, {"_tlt.txt", Angles}, {".rawtlt", Angles}, {"_angles.txt", Angles}, {".txt", Angles}, {".csv", Angles}, {".xtilt", XTilts},
	{".xf", Transforms}, {".aln", AreTomo}, {".mdoc", Mdoc}, {".com", TiltCom},
}

func lowerBase(path string) string { return strings.ToLower(filepath.Base(path)) }

func unpackedName(path string) string { return packedEnding.ReplaceAllString(filepath.Base(path), "") }

// cutEnding is [strings.CutSuffix] in any letter case.
func cutEnding(name, ending string) (stem string, found bool) {
	end := len(name) - len(ending)
	if end < 0 || !strings.EqualFold(name[end:], ending) {
		return name, false
	}
	return name[:end], true
}

// KindOf tells a file's kind by its name.
func KindOf(path string) Kind {
	kind, _ := splitName(path)
	return kind
}

// splitName gives the kind, and the name without the endings that tell it.
func splitName(path string) (Kind, string) {
	kind, name := Stack, unpackedName(path)
	for _, sidecar := range sidecarEndings {
		if stem, ok := cutEnding(name, sidecar.ending); ok {
			kind, name = sidecar.kind, stem
			break
		}
	}
	return kind, stackEnding.ReplaceAllString(name, "")
}

// Stem is a file's name without the endings that tell its kind.
func Stem(path string) string {
	_, stem := splitName(path)
	return stem
}

// stems lists the names that a file's companions may have, the closest first.
// The last is the series' own.
func stems(path string) []string {
	stem := Stem(path)
	list := []string{stem}
	for derivedEnding.MatchString(stem) {
		stem = stackEnding.ReplaceAllString(derivedEnding.ReplaceAllString(stem, ""), "")
		list = append(list, stem)
	}
	return list
}

func seriesName(path string) string {
	list := stems(path)
	return list[len(list)-1]
}

// NamedAngles reports whether a list's name says that it holds tilt angles, which a bare .txt doesn't.
func NamedAngles(path string) bool { return anglesName.MatchString(lowerBase(path)) }

// NamedAligned tells whether a stack's name says that it is aligned.
func NamedAligned(path string) bool { return alignedName.MatchString(lowerBase(path)) }

// NamedPrealigned tells IMOD's shifted but unturned stack, which no .xf fits.
func NamedPrealigned(path string) bool { return prealignedTag.MatchString(lowerBase(path)) }

func namedHalf(path string) bool { return halfTag.MatchString(filepath.Base(path)) }

// OtherHalf gives the paths that a half set's partner could have, and whether path is the
// even one. The tag is in the file's name or, as Warp has it, is its folder's name.
func OtherHalf(path string) (partners []string, isEven bool) {
	folder, name := filepath.Split(path)
	if matches := halfTag.FindAllStringSubmatchIndex(name, -1); matches != nil {
		start, end := matches[len(matches)-1][4], matches[len(matches)-1][5]
		tags, isEven := otherTags(name[start:end])
		for _, tag := range tags {
			partners = append(partners, folder+name[:start]+tag+name[end:])
		}
		return partners, isEven
	}
	folderName := nameOfFolder(folder)
	match := halfTag.FindStringSubmatch(folderName)
	if match == nil || match[2] != folderName {
		return nil, false
	}
	tags, isEven := otherTags(folderName)
	for _, tag := range tags {
		partners = append(partners, filepath.Join(folder, "..", tag, name))
	}
	return partners, isEven
}

// otherTags gives the other half's spellings, and whether tag is the even one's.
func otherTags(tag string) (spellings []string, isEven bool) {
	others := map[string][]string{"even": {"odd"}, "evn": {"odd"}, "odd": {"even", "evn"}}[strings.ToLower(tag)]
	if others == nil {
		others = []string{tag[:len(tag)-1] + map[byte]string{'1': "2", '2': "1"}[tag[len(tag)-1]]}
	}
	for _, other := range others {
		spellings = append(spellings, other, strings.ToUpper(other), strings.ToUpper(other[:1])+other[1:])
	}
	return slices.Compact(spellings), !strings.EqualFold(tag, "odd") && !strings.HasSuffix(tag, "2")
}

// nameOfFolder also knows that of ".".
func nameOfFolder(folder string) string {
	full, _ := filepath.Abs(folder) // With no working directory, no name is known.
	return filepath.Base(full)
}
