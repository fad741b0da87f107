package mrcio

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// RelionListName is the usual name of the file that lists a project's series.
const RelionListName = "tomograms.star"

// relionDepth is how many folders a file can lie below its project's, as in Tomograms/job009/tilt_series, with some to spare.
const relionDepth = 5

var (
	relionListStart   = regexp.MustCompile(`(?im)^\s*data_global\s`)
	relionSeriesStart = regexp.MustCompile(`(?i)_rlnTomo(YTilt|NominalStageTiltAngle|ProjX)\s`)
)

// startOf returns the first lines of a text file, which tell its kind. It is empty if the file can't be read.
func startOf(path string) string {
	file, _, err := safefile.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	raw, _ := io.ReadAll(io.LimitReader(file, 4096))
	text, _ := DecodeText(raw)
	return typography.Replace(text)
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

// IsRelionList reports whether a file lists the series of a RELION project, as tomograms.star does.
func IsRelionList(path string) bool {
	return hasExtension(path, ".star") && relionListStart.MatchString(startOf(path))
}

// foldersAbove lists the folder of a file and some of those above it, the nearest first.
func foldersAbove(path string) []string {
	folders := []string{filepath.Dir(path)}
	for range relionDepth {
		folders = append(folders, filepath.Join(folders[len(folders)-1], ".."))
	}
	return folders
}

// findInProject returns the file that a .star file names from its project's folder, or else the one of that name beside the
// .star file. If there is neither, it returns the name as it is written.
func findInProject(star, name string) string {
	places := []string{name}
	if !filepath.IsAbs(name) {
		places = foldersAbove(star)
		for i, folder := range places {
			places[i] = filepath.Join(folder, name)
		}
	}
	return cmp.Or(firstFile(append(places, filepath.Join(filepath.Dir(star), filepath.Base(name)))), name)
}

// firstFile returns the first path that exists and is no folder, or "".
func firstFile(paths []string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

// RelionSeriesFiles returns the file of each series in a tomograms.star. One that is missing is listed as it is written.
func RelionSeriesFiles(list string) ([]string, error) {
	tomograms, err := ReadRelionTomograms(list)
	if err != nil {
		return nil, err
	}
	var files []string
	lists := map[string][]RelionTomogram{}
	for _, listed := range tomograms {
		file := findInProject(list, listed.SeriesFile)
		files = append(files, file)
		if firstFile([]string{file}) == "" {
			continue
		}
		// A series is opened by its own file, which must lead back to these values.
		own, ownList, err := findRelionRow(file, listed.Name, lists)
		if err == nil && !own.hasGeometryOf(listed) {
			err = fmt.Errorf("%s: it gives %.60q another hand, size or optics than %s, which lies nearer to that series' file; "+
				"open that list, or replace it with this one", list, listed.Name, ownList)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (t RelionTomogram) hasGeometryOf(other RelionTomogram) bool {
	other.SeriesFile = t.SeriesFile
	other.Reconstruction = t.Reconstruction
	other.Binning = t.Binning
	return reflect.DeepEqual(t, other)
}

// findRelionRow finds the list that holds a series: any .star file beside the series' own or one folder up, where RELION's jobs
// put it, or a tomograms.star further up. Known remembers the lists that have been read.
func findRelionRow(seriesFile, name string, known map[string][]RelionTomogram) (row RelionTomogram, list string, err error) {
	folders := foldersAbove(seriesFile)
	slices.Reverse(folders[:2])
	for depth, folder := range folders {
		lists := []string{filepath.Join(folder, RelionListName)}
		if depth < 2 {
			entries, _ := os.ReadDir(folder) // A folder that can't be listed has no other list to offer.
			for _, entry := range entries {
				lists = append(lists, filepath.Join(folder, entry.Name()))
			}
		}
		for _, list := range lists {
			if _, isRead := known[list]; !isRead && IsRelionList(list) {
				var listErr error
				known[list], listErr = ReadRelionTomograms(list)
				err = cmp.Or(err, listErr)
			}
			for _, row := range known[list] {
				if row.Name == name && filepath.Base(row.SeriesFile) == filepath.Base(seriesFile) {
					return row, list, nil
				}
			}
		}
	}
	return row, "", cmp.Or(err, fmt.Errorf("%s: no %s lists the series %.60q, so its pixel size and hand are unknown; "+
		"put that file in the folder above this one", seriesFile, RelionListName, name))
}

// ReadRelionSeries reads a series' own file, and its row in the list that it returns. It reads no images.
func ReadRelionSeries(path string) (t RelionTomogram, list string, err error) {
	own, err := readSidecar(path, parseRelionViews)
	if err != nil {
		return t, "", err
	}
	t, list, err = findRelionRow(path, own.Name, map[string][]RelionTomogram{})
	t.Views = own.Views
	t.Aligned = own.Aligned
	t.HasCTF = own.HasCTF
	return t, list, err
}

// relionImage finds the image of a name such as 3@stack.mrcs or view.mrc:mrc.
func relionImage(star, name string) Image {
	var image Image
	if number, file, isInStack := strings.Cut(name, "@"); isInStack {
		if section, err := strconv.Atoi(number); err == nil {
			image.Section = section - 1
			name = file
		}
	}
	image.Path = findInProject(star, strings.TrimSuffix(strings.TrimSuffix(name, ":mrcs"), ":mrc"))
	return image
}

func readRelionProjectSeries(path string) (*ProjectSeries, error) {
	t, list, err := ReadRelionSeries(path)
	if err != nil {
		return nil, err
	}
	s := &ProjectSeries{
		Program: "RELION", Path: path, List: list, TiltAxis: t.Views[0].ZRot, Thickness: float64(t.Size[2]),
		Cs: t.Cs, AmplitudeContrast: t.AmplitudeContrast, Hand: -t.Hand,
	}
	var doses []float64
	for index, view := range t.Views {
		switch {
		case t.Stack != "":
			view.Image = fmt.Sprint(index+1, "@", t.Stack)
		case view.Image == "":
			return nil, fmt.Errorf("%s: it names no images in _%s; open the file of a job after RELION's motion correction",
				path, micrographLabel)
		}
		s.Images = append(s.Images, relionImage(path, view.Image))
		if view.Even != "" && view.Odd != "" {
			s.Even = append(s.Even, relionImage(path, view.Even))
			s.Odd = append(s.Odd, relionImage(path, view.Odd))
		}
		s.Angles = append(s.Angles, view.YTilt)
		doses = append(doses, view.PreExposure)
		if t.HasCTF {
			s.Defoci = append(s.Defoci, view.Defocus)
		}
	}
	s.setPriorDoses(doses)
	if err := s.surveyImages(); err != nil {
		return nil, err
	}
	s.Header.VoxelSize = [3]float64{t.PixelSize, t.PixelSize, t.PixelSize}
	s.Header.Voltage = t.Voltage
	if t.Deformed {
		s.warn("the deformations from RELION's frame alignment are not applied")
	}
	for index := 0; t.Aligned && index < len(t.Views); index++ {
		view := t.Views[index]
		centre := t.Project(index, t.Centre(), [2]int{s.Header.NX, s.Header.NY})
		s.Transforms = append(s.Transforms, transformOnto(view.ZRot, centre.X, centre.Y))
		s.XTilts = append(s.XTilts, view.XTilt)
		if t.HasCTF { // RELION gives the defocus half a pixel past the centre along each axis.
			s.Defoci[index].Mean -= float64(t.Hand) * t.PixelSize * turn(r3.Vec{X: 0.5, Y: 0.5, Z: 0.5}, view.XTilt, view.YTilt, 0).Z
		}
	}
	return s, nil
}

// Centre returns the middle of the tomogram's pixels, counted from 0. The centre of a [PointSpace] lies there.
func (t RelionTomogram) Centre() r3.Vec {
	return r3.Vec{X: float64(t.Size[0]-1) / 2, Y: float64(t.Size[1]-1) / 2, Z: float64(t.Size[2]-1) / 2}
}

// Project returns where a view shows a pixel of the tomogram, in pixels from the middle of an image of some size. Z is the depth.
func (t RelionTomogram) Project(index int, pixel r3.Vec, imageSize [2]int) r3.Vec {
	view := t.Views[index]
	pivot := r3.Vec{X: float64(t.Size[0] / 2), Y: float64(t.Size[1] / 2), Z: float64(t.Size[2] / 2)}
	toMiddle := func(axis int) float64 {
		return view.Shift[axis]/t.PixelSize + float64(imageSize[axis]/2) - float64(imageSize[axis]-1)/2
	}
	return r3.Add(turn(r3.Sub(pixel, pivot), view.XTilt, view.YTilt, view.ZRot), r3.Vec{X: toMiddle(0), Y: toMiddle(1)})
}
