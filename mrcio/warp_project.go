package mrcio

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"
)

var (
	warpSeriesStart = regexp.MustCompile(`<TiltSeries[\s>]`)
	warpDeselection = regexp.MustCompile(`(?i)\sUnselectManual="true"`)
)

// IsWarpSeries reports whether a file is the .xml of one of Warp's tilt series, and whether its user has deselected it there.
func IsWarpSeries(path string) (isSeries, isDeselected bool) {
	if !hasExtension(path, ".xml") {
		return false, false
	}
	start := startOf(path)
	return warpSeriesStart.MatchString(start), warpDeselection.MatchString(start)
}

// findImages finds Warp's averages of the movies. Failing those, it takes a stack of the series' name that has all of its views.
func (w *WarpSeries) findImages(s *ProjectSeries) {
	slashed := func(path string) string { return filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")) }
	stemOf := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
	folder := filepath.Dir(s.Path)
	data := slashed(w.DataDirectory)
	// The data directory is absolute, and so is wrong in a project that was copied or moved.
	bases := []string{filepath.Join(folder, "..", filepath.Base(data)), folder, data}
	if data == "" {
		bases = []string{folder}
	}
	isFound := false
	for _, view := range w.Views {
		movie := slashed(view.Movie)
		average := filepath.Join(filepath.Dir(movie), "average", stemOf(movie)+".mrc")
		places := []string{average}
		if !filepath.IsAbs(average) {
			places = nil
			for _, base := range bases {
				places = append(places, filepath.Join(base, average))
			}
		}
		found := firstFile(places)
		isFound = isFound || found != ""
		path := cmp.Or(found, places[0])
		s.Images = append(s.Images, Image{Path: path})
		s.Even = append(s.Even, Image{Path: filepath.Join(filepath.Dir(path), "even", filepath.Base(path))})
		s.Odd = append(s.Odd, Image{Path: filepath.Join(filepath.Dir(path), "odd", filepath.Base(path))})
	}
	if !slices.ContainsFunc(s.Even, func(image Image) bool { return firstFile([]string{image.Path}) != "" }) {
		s.Even = nil
		s.Odd = nil
	}
	name := stemOf(s.Path)
	stack := firstFile([]string{
		filepath.Join(folder, name+".mrc"), filepath.Join(folder, name+".st"), filepath.Join(folder, "tiltstack", name, name+".st"),
	})
	if header, _ := ReadHeader(stack); !isFound && header.NZ == len(w.Views) {
		for view := range s.Images {
			s.Images[view] = Image{Path: stack, Section: view}
		}
	}
}

func readWarpProjectSeries(path string) (*ProjectSeries, error) {
	w, err := ReadWarp(path)
	if err != nil {
		return nil, err
	}
	s := &ProjectSeries{
		Program: "Warp", Path: path, TiltAxis: w.Views[0].AxisAngle, TiltOffset: 0 - w.LevelY,
		Cs: w.Cs, AmplitudeContrast: w.AmplitudeContrast, Hand: -w.Hand(),
	}
	var doses []float64
	for index, view := range w.Views {
		s.Angles = append(s.Angles, 0-view.Angle) // Warp turns the specimen the other way.
		s.Defoci = append(s.Defoci, view.Defocus)
		doses = append(doses, view.Dose)
		if !view.Used {
			s.Excluded = append(s.Excluded, index)
		}
	}
	s.setPriorDoses(doses)
	w.findImages(s)
	if err := s.surveyImages(); err != nil {
		return nil, err
	}
	// Until the CTF has been fitted, its parameters are only Warp's defaults.
	pixel := s.Header.VoxelSize[0]
	if slices.ContainsFunc(s.Defoci, func(d Defocus) bool { return d.Mean != 0 }) {
		s.Header.Voltage = w.Voltage
		if pixel == 0 || pixel == 1 {
			pixel = w.PixelSize
		}
	} else {
		s.Defoci = nil
	}
	if !(pixel > 0) || pixel == 1 && s.Defoci == nil {
		return nil, fmt.Errorf("%s: its header has no pixel size, and the alignment in %s is in Å; set it, as with IMOD's alterheader",
			s.Images[0].Path, filepath.Base(path))
	}
	s.Header.VoxelSize = [3]float64{pixel, pixel, pixel}
	s.Thickness = w.VolumeSize[2] / pixel
	w.setAlignment(s, pixel)
	return s, nil
}

// setAlignment leaves a series with no shifts unaligned, since Warp writes the file before any alignment is imported.
func (w *WarpSeries) setAlignment(s *ProjectSeries, pixel float64) {
	if !w.HasLocalGrids() && !slices.ContainsFunc(w.Views, func(view WarpView) bool { return view.AxisOffset != [2]float64{} }) {
		return
	}
	const toMiddle = 0.5 // Warp's centre is pixel n/2, counted from 0.
	for _, view := range w.Views {
		x, y := view.AxisOffset[0]/pixel+toMiddle, view.AxisOffset[1]/pixel+toMiddle
		s.Transforms = append(s.Transforms, transformOnto(view.AxisAngle, x, y))
		s.XTilts = append(s.XTilts, w.LevelX)
	}
	if !w.HasLocalGrids() {
		return
	}
	image := [2]float64{pixel * float64(s.Header.NX), pixel * float64(s.Header.NY)}
	w.ImageSize = cmp.Or(w.ImageSize, image)
	if sin, cos := math.Sincos(w.Views[0].AxisAngle * radiansADegree); math.Abs(sin) > math.Abs(cos) {
		slices.Reverse(image[:])
	}
	w.VolumeSize = cmp.Or(w.VolumeSize, [3]float64{image[0], image[1]}) // A tomogram mostly covers the aligned views.
	s.LocalShift = func(view int, x, y float64) (dx, dy float64) {
		dx, dy = w.localShift(view, x*pixel, y*pixel)
		return dx / pixel, dy / pixel
	}
}

// localShift returns how far the grids move the point of the volume's middle plane that would land at (x, y) but for
// the view's offset. All lengths are in Å.
func (w *WarpSeries) localShift(index int, x, y float64) (dx, dy float64) {
	const leastCos = 0.05 // A view that is edge on shows no one point of the plane.
	view := w.Views[index]
	aligned := turn(r3.Vec{X: x, Y: y}, 0, 0, -view.AxisAngle)
	sin, cos := math.Sincos(-(view.Angle + w.LevelY) * radiansADegree)
	sinX, cosX := math.Sincos(w.LevelX * radiansADegree)
	point := r3.Vec{Y: aligned.Y / max(cosX, leastCos)}
	point.X = (aligned.X - point.Y*sinX*sin) / math.Copysign(max(math.Abs(cos), leastCos), cos)
	rigid := turn(point, w.LevelX, -(view.Angle + w.LevelY), view.AxisAngle)
	movedX, movedY, _ := w.Project(index, point)
	return movedX - view.AxisOffset[0] - rigid.X, movedY - view.AxisOffset[1] - rigid.Y
}
