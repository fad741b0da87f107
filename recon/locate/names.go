// Package locate identifies input files. By their names and headers it finds a series' stack and sidecars ([Find]), and says
// what each file in a folder is ([Survey]). By a digest of their contents it tells later whether they have changed ([Stamps]).
package locate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// Kind is what a file holds, going by its name.
type Kind int

// A file whose name suits no kind of sidecar is taken for a Stack.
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
	stackEnding  = regexp.MustCompile(`(?i)\.(mrcs?|st|ali|preali|rec|map|tiff?)$`)
	// derivedEnding is what programs add to a series' name for a stack made from it.
	derivedEnding = regexp.MustCompile(`(?i)[_.-](ali|aligned|preali|st|evn|even|odd|ctfcorr|erase|filt|dw|fixed|orig)$`)
	// leftoverEnding is on the stacks that eTomo makes on its way, whatever sidecars they have.
	leftoverEnding = regexp.MustCompile(`(?i)[_.-](3dfind|(cut|all)views\d*)$`)
	// workingEnding is on eTomo's other working stacks, but users choose such names for a series too.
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
	{".tlt", Angles}, {"_tlt.txt", Angles}, {".rawtlt", Angles}, {"_angles.txt", Angles}, {".txt", Angles}, {".csv", Angles},
	{".xtilt", XTilts}, {".xf", Transforms}, {".aln", AreTomo}, {".mdoc", Mdoc}, {".com", TiltCom},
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

// KindOf returns a file's kind, going by its name.
func KindOf(path string) Kind {
	kind, _ := splitName(path)
	return kind
}

// splitName returns a file's kind, and its name without the endings that show the kind.
func splitName(path string) (Kind, string) {
	name := unpackedName(path)
	for _, sidecar := range sidecarEndings {
		if stem, ok := cutEnding(name, sidecar.ending); ok {
			return sidecar.kind, stackEnding.ReplaceAllString(stem, "")
		}
	}
	if mrcio.NamedProjectSeries(name) {
		return Stack, strings.TrimSuffix(name, filepath.Ext(name))
	}
	return Stack, stackEnding.ReplaceAllString(name, "")
}

// Stem returns a file's name without the endings that show its kind.
func Stem(path string) string {
	_, stem := splitName(path)
	return stem
}

// stems returns the names that a file's companions may have, the closest first. The last is the name of the series.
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

// NamedAligned reports whether a stack's name says that it is aligned.
func NamedAligned(path string) bool { return alignedName.MatchString(lowerBase(path)) }

// NamedPrealigned reports whether a name is that of IMOD's shifted but unturned stack, which no .xf fits.
func NamedPrealigned(path string) bool { return prealignedTag.MatchString(lowerBase(path)) }

func namedHalf(path string) bool { return halfTag.MatchString(filepath.Base(path)) }

// otherHalf returns the paths that the other half of a pair could have, and reports whether path is the even one.
// A tag such as "even" is part of the file's name or, in Warp's layout, is the name of its folder.
func otherHalf(path string) (partners []string, isEven bool) {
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

// otherTags returns the spellings of the other half's tag, and reports whether tag is the even one's.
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

// nameOfFolder returns a folder's own name, even for the path ".".
func nameOfFolder(folder string) string {
	full, _ := filepath.Abs(folder) // With no working directory, no name is known.
	return filepath.Base(full)
}
