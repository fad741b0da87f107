package locate

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// mostGains bounds the files that are tried as a gain reference.
const mostGains = 8

var (
	gainEnding  = regexp.MustCompile(`(?i)\.(mrc|dm4|gain|tiff?)$`)
	gainName    = regexp.MustCompile(`(?i)((^|[^a])gain|countref|superref).*\.(mrc|dm4|tiff?)$|\.gain$`)
	defectsName = regexp.MustCompile(`(?i)^defects?.*\.txt$`)
)

// NamedGain reports whether a file's name says that it is a camera's gain reference.
func NamedGain(path string) bool {
	_, isView := parseViewName(path)
	return gainName.MatchString(filepath.Base(path)) && !isView
}

// NamedDefects reports whether a file's name says that it is SerialEM's list of a camera's defects.
func NamedDefects(path string) bool { return defectsName.MatchString(filepath.Base(path)) }

// addCameraFiles looks beside the movies and the .mdoc for the gain reference and the defects. Those that the .mdoc or
// the movies' titles name come first. If none of those is there, any file with a telling name is a candidate.
func (f finder) addCameraFiles(files *ViewFiles) {
	header := headerOfView(files)
	var gains, defects []string
	for _, exposure := range files.exposures {
		gains = append(gains, path.Base(exposure.Gain))
		defects = append(defects, path.Base(exposure.Defects))
	}
	gains = keep(slices.Concat(gains, header.Labels), gainEnding.MatchString)
	defects = slices.Concat(defects, header.Labels)

	folders := []string{filepath.Dir(files.present[0])}
	if files.mdoc != "" {
		folders = append(folders, filepath.Dir(files.mdoc))
	}
	isForGains := func(folder string) bool { return strings.Contains(lowerBase(folder), "gain") }
	for _, folder := range slices.Clone(folders) {
		folders = slices.Concat(folders, keep(f.list(folder).folders, isForGains), f.around(folder, isForGains))
	}
	// A copy in another format serves too, as users convert .dm4 files for other programs.
	stems := map[string]bool{}
	for _, gain := range gains {
		stems[strings.ToLower(gain)] = true
		stems[strings.ToLower(strings.TrimSuffix(gain, path.Ext(gain)))] = true
	}
	files.Gains = f.search(folders, func(name string) bool {
		return stems[strings.TrimSuffix(name, path.Ext(name))] && gainEnding.MatchString(name)
	})
	if header.NZ < 2 {
		return // A sum has had its defects mended, and needs a gain only if it names one.
	}
	if files.Gains == nil {
		files.Gains = keep(f.search(folders, NamedGain), func(gain string) bool { return !slices.Contains(files.Paths, gain) })
	}
	if len(files.Gains) == 0 && len(gains) > 0 {
		files.Gains = []string{filepath.Join(folders[0], gains[0])} // A refusal can then say which file is missing.
	}
	files.Gains = files.Gains[:min(len(files.Gains), mostGains)]
	lists := f.search(folders, func(name string) bool {
		isNamed := func(list string) bool { return strings.EqualFold(list, name) }
		return strings.HasSuffix(name, ".txt") && slices.ContainsFunc(defects, isNamed)
	})
	if lists == nil {
		lists = f.search(folders, NamedDefects)
	}
	if lists != nil {
		files.Defects = lists[0]
	}
}

// search returns the files whose names, in lower case, pass a test, from the first folder that has any.
func (f finder) search(folders []string, test func(name string) bool) (found []string) {
	for _, folder := range folders {
		byName := f.list(folder).byName
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if test(name) {
				found = append(found, byName[name]...)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}
