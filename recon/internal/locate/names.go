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
)

var (
	packedEnding = regexp.MustCompile(`\.(gz|bz2)$`)
	stackEnding  = regexp.MustCompile(`\.(mrcs?|st|ali|preali|rec|map)$`)
	// derivedEnding is what programs add to a series' name for a stack made from it.
	derivedEnding = regexp.MustCompile(`[_.-](ali|aligned|preali|st|evn|even|odd|ctfcorr|erase|filt|dw|fixed|orig)$`)
	viewsEnding   = regexp.MustCompile(`\.(mrcs|st|ali|preali)$`)
	alignedName   = regexp.MustCompile(`[_.-](ali|aligned)([_.-]|$)`)
	prealignedTag = regexp.MustCompile(`[_.-]preali([_.-]|$)`)
	tomogramName  = regexp.MustCompile(`[_.-](rec|vol|ctf)([_.-]|$)|^(truth|mask)[_.-]`)
	halfTag       = regexp.MustCompile(`(?i)(^|[^a-z])(even|evn|odd|half[_-]?[12])([^a-z0-9]|$)`)
)

// sidecarEndings are in order of preference: a refined .tlt before a nominal .rawtlt.
var sidecarEndings = []struct {
	ending string
	kind   Kind
}{
	{".tlt", Angles}, {"_tlt.txt", Angles}, {".rawtlt", Angles}, {"_angles.txt", Angles}, {".txt", Angles}, {".csv", Angles},
	{".xf", Transforms}, {".aln", AreTomo}, {".mdoc", Mdoc}, {".com", TiltCom},
}

func lowerBase(path string) string { return strings.ToLower(filepath.Base(path)) }

func unpackedName(path string) string { return packedEnding.ReplaceAllString(lowerBase(path), "") }

// KindOf tells a file's kind by its name.
func KindOf(path string) Kind {
	kind, _ := splitName(path)
	return kind
}

// splitName gives the kind, and the name in lower case without the endings that tell it.
func splitName(path string) (Kind, string) {
	kind, name := Stack, unpackedName(path)
	for _, sidecar := range sidecarEndings {
		if stem, ok := strings.CutSuffix(name, sidecar.ending); ok {
			kind, name = sidecar.kind, stem
			break
		}
	}
	return kind, stackEnding.ReplaceAllString(name, "")
}

// stems lists the names that a file's companions may have, the closest first.
// The last is the series' own.
func stems(path string) []string {
	_, stem := splitName(path)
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

// NamedAligned tells whether a stack's name says that it is aligned.
func NamedAligned(path string) bool { return alignedName.MatchString(lowerBase(path)) }

// NamedPrealigned tells IMOD's shifted but unturned stack, which no .xf fits.
func NamedPrealigned(path string) bool { return prealignedTag.MatchString(lowerBase(path)) }

// OtherHalf gives the path that a half set's partner would have, and whether path is the even one.
func OtherHalf(path string) (partners []string, isEven bool) {
	folder, name := filepath.Split(path)
	matches := halfTag.FindAllStringSubmatchIndex(name, -1)
	if matches == nil {
		return nil, false
	}
	start, end := matches[len(matches)-1][4], matches[len(matches)-1][5]
	tag := name[start:end]
	others := map[string][]string{"even": {"odd"}, "evn": {"odd"}, "odd": {"even", "evn"}}[strings.ToLower(tag)]
	if others == nil {
		others = []string{tag[:len(tag)-1] + map[byte]string{'1': "2", '2': "1"}[tag[len(tag)-1]]}
	}
	for _, other := range others {
		for _, spelling := range []string{other, strings.ToUpper(other), strings.ToUpper(other[:1]) + other[1:]} {
			partners = append(partners, folder+name[:start]+spelling+name[end:])
		}
	}
	return slices.Compact(partners), !strings.EqualFold(tag, "odd") && !strings.HasSuffix(tag, "2")
}
