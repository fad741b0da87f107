package mrcio

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// maxWarpBytes leaves room for the spectra that Warp keeps beside the alignment.
const maxWarpBytes = 32 << 20

// WarpSeries is the .xml file in which Warp and M keep a tilt series' alignment and CTF.
type WarpSeries struct {
	DataDirectory  string
	AnglesInverted bool    // the defocus falls with a point's turned z
	LevelX, LevelY float64 // degrees
	// ImageSize and VolumeSize are in Å. They are 0 in older files, and the local grids need them.
	ImageSize  [2]float64
	VolumeSize [3]float64

	PixelSize         float64 // Å, at which the CTF was fitted
	Voltage           float64 // kV
	Cs                float64 // mm
	AmplitudeContrast float64

	Views []WarpView

	movement   [2]*warpGrid // Å, over the image and the views
	volumeWarp [3]*warpGrid // Å, over the volume and the dose
}

// WarpView is one view of a [WarpSeries].
type WarpView struct {
	Movie      string // from the data directory
	Used       bool
	Angle      float64    // degrees
	Dose       float64    // e/Å² before this view
	AxisAngle  float64    // degrees
	AxisOffset [2]float64 // Å
	Defocus    Defocus    // at the volume's centre; 0 if it wasn't fitted
}

// warpFile is the XML as it is stored. The lists have one line for each view.
type warpFile struct {
	XMLName                                                               xml.Name   `xml:"TiltSeries"`
	Attributes                                                            []xml.Attr `xml:",any,attr"`
	Angles, Dose, UseTilt, AxisAngle, AxisOffsetX, AxisOffsetY, MoviePath string

	Parameters []struct {
		Name  string `xml:",attr"`
		Value string `xml:",attr"`
	} `xml:"CTF>Param"`

	GridCTF, GridCTFDefocusDelta, GridCTFDefocusAngle, GridCTFPhase storedWarpGrid
	GridMovementX, GridMovementY                                    storedWarpGrid
	GridVolumeWarpX, GridVolumeWarpY, GridVolumeWarpZ               storedWarpGrid

	err error // the first that its values gave
}

// ReadWarp reads the .xml file of one of Warp's tilt series. It reads no images.
func ReadWarp(path string) (*WarpSeries, error) {
	raw, err := safefile.Read(path, maxWarpBytes)
	if err != nil {
		return nil, err
	}
	series, err := parseWarp(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return series, nil
}

func parseWarp(raw []byte) (*WarpSeries, error) {
	text, err := DecodeText(raw)
	if err != nil {
		return nil, err
	}
	var f warpFile
	decoder := xml.NewDecoder(strings.NewReader(typography.Replace(text)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(&f); err != nil {
		return nil, fmt.Errorf("it is cut off, or is not the .xml file of one of Warp's tilt series (%.200s); copy it again", err.Error())
	}
	w := &WarpSeries{
		DataDirectory:     f.value("DataDirectory"),
		AnglesInverted:    strings.EqualFold(f.value("AreAnglesInverted"), "true"),
		LevelX:            f.numbers("LevelAngleX", 1, 90)[0],
		LevelY:            f.numbers("LevelAngleY", 1, 90)[0],
		ImageSize:         [2]float64(f.numbers("ImageDimensionsAngstrom", 2, 1e8)),
		VolumeSize:        [3]float64(f.numbers("VolumeDimensionsAngstrom", 3, 1e8)),
		PixelSize:         f.numbers("PixelSize", 1, 1e4)[0],
		Voltage:           f.numbers("Voltage", 1, 3000)[0],
		Cs:                f.numbers("Cs", 1, 20)[0],
		AmplitudeContrast: f.numbers("Amplitude", 1, 1)[0],
		Views:             f.views(),
	}
	for axis, stored := range []storedWarpGrid{f.GridMovementX, f.GridMovementY} {
		w.movement[axis] = f.grid("GridMovement"+"XY"[axis:axis+1], stored).smoothed()
	}
	for axis, stored := range []storedWarpGrid{f.GridVolumeWarpX, f.GridVolumeWarpY, f.GridVolumeWarpZ} {
		w.volumeWarp[axis] = f.grid("GridVolumeWarp"+"XYZ"[axis:axis+1], stored)
	}
	return w, f.err
}

// value returns an attribute of the series or a parameter of its CTF, or "".
func (f *warpFile) value(name string) string {
	for _, attribute := range f.Attributes {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	for _, parameter := range f.Parameters {
		if parameter.Name == name {
			return parameter.Value
		}
	}
	return ""
}

// numbers parses a value that has commas between its numbers. One that is absent gives zeros.
func (f *warpFile) numbers(name string, count int, limit float64) []float64 {
	if f.value(name) == "" {
		return make([]float64, count)
	}
	return f.parse(name, strings.Split(f.value(name), ","), count, limit)
}

// parse always returns count numbers, and notes an error unless the fields are as many and lie within a limit of 0.
func (f *warpFile) parse(name string, fields []string, count int, limit float64) []float64 {
	values := make([]float64, count)
	if len(fields) != count {
		f.err = cmp.Or(f.err, fmt.Errorf("its %s has %d values, and needs %d; copy the file again", name, len(fields), count))
		return values
	}
	for i, field := range fields {
		value, ok := parseNumber(strings.TrimSpace(field))
		if !ok || math.Abs(value) > limit {
			f.err = cmp.Or(f.err, fmt.Errorf("its %s has %.40q, which is no number within ±%g; correct it", name, field, limit))
			continue
		}
		values[i] = value
	}
	return values
}

func (f *warpFile) grid(name string, stored storedWarpGrid) *warpGrid {
	grid, err := stored.parse()
	if err != nil {
		f.err = cmp.Or(f.err, fmt.Errorf("its %s %w; copy the file again", name, err))
		return &warpGrid{size: [4]int{1, 1, 1, 1}, values: []float64{0}}
	}
	return grid
}

func (f *warpFile) views() []WarpView {
	const mostViews = 4096
	count := len(strings.Fields(f.Angles))
	if count < 2 || count > mostViews {
		f.err = cmp.Or(f.err, fmt.Errorf("it has %d angles, and a series needs 2 to %d; check that it is the right file", count, mostViews))
		return nil
	}
	column := func(name, text string, limit float64) []float64 {
		return f.parse(name, strings.Fields(text), count, limit)
	}
	angles := column("Angles", f.Angles, 360)
	doses := column("Dose", f.Dose, 1e6)
	axes := column("AxisAngle", f.AxisAngle, 720)
	offsetsX := column("AxisOffsetX", f.AxisOffsetX, 1e6)
	offsetsY := column("AxisOffsetY", f.AxisOffsetY, 1e6)
	used := column("UseTilt", strings.NewReplacer("true", "1", "false", "0").Replace(strings.ToLower(f.UseTilt)), 1)
	movies := slices.DeleteFunc(strings.Split(f.MoviePath, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(movies) != count {
		f.err = cmp.Or(f.err, fmt.Errorf("its MoviePath has %d lines for %d views; copy the file again", len(movies), count))
		return nil
	}
	defocus := f.grid("GridCTF", f.GridCTF).smoothed()
	astigmatism := f.grid("GridCTFDefocusDelta", f.GridCTFDefocusDelta).smoothed()
	azimuth := f.grid("GridCTFDefocusAngle", f.GridCTFDefocusAngle).smoothed()
	phase := f.grid("GridCTFPhase", f.GridCTFPhase).smoothed()
	views := make([]WarpView, count)
	for i := range views {
		centre := [4]float64{0.5, 0.5, float64(i) / float64(count-1)}
		views[i] = WarpView{
			Movie: strings.TrimSpace(movies[i]), Used: used[i] != 0, Angle: angles[i], Dose: doses[i],
			AxisAngle: axes[i], AxisOffset: [2]float64{offsetsX[i], offsetsY[i]},
			Defocus: Defocus{
				Mean:        1e4 * defocus.at(centre),
				Astigmatism: 1e4 * astigmatism.at(centre),
				Azimuth:     azimuth.at(centre),
				PhaseShift:  180 * phase.at(centre),
			},
		}
		if mean := views[i].Defocus.Mean; math.Abs(mean) > MaxDefocus {
			f.err = cmp.Or(f.err, errors.New("its GridCTF is out of range; it must be in µm"))
		}
	}
	return views
}

// HasLocalGrids reports whether any grid moves a point.
func (w *WarpSeries) HasLocalGrids() bool {
	return slices.ContainsFunc(slices.Concat(w.movement[:], w.volumeWarp[:]), func(grid *warpGrid) bool { return !grid.isZero() })
}

// Hand returns 1 if the defocus grows with a point's turned z, and -1 if it falls, as in [RelionTomogram].
func (w *WarpSeries) Hand() int {
	if w.AnglesInverted {
		return -1
	}
	return 1
}

// Project returns where a view shows a point, and the underfocus there. The point counts from the volume's centre and
// its image from the view's centre, all in Å.
func (w *WarpSeries) Project(index int, point r3.Vec) (x, y, defocus float64) {
	view := w.Views[index]
	share := func(position, size float64) float64 { return 0.5 + position/cmp.Or(size, math.Inf(1)) }
	byDose := func(a, b WarpView) int { return cmp.Compare(a.Dose, b.Dose) }
	least := slices.MinFunc(w.Views, byDose).Dose
	inVolume := [4]float64{
		share(point.X, w.VolumeSize[0]), share(point.Y, w.VolumeSize[1]), share(point.Z, w.VolumeSize[2]),
		(view.Dose - least) / cmp.Or(slices.MaxFunc(w.Views, byDose).Dose-least, 1),
	}
	point = r3.Add(point, r3.Vec{X: w.volumeWarp[0].at(inVolume), Y: w.volumeWarp[1].at(inVolume), Z: w.volumeWarp[2].at(inVolume)})
	turned := turn(point, w.LevelX, -(view.Angle + w.LevelY), view.AxisAngle)
	x = turned.X + view.AxisOffset[0]
	y = turned.Y + view.AxisOffset[1]
	inImage := [4]float64{share(x, w.ImageSize[0]), share(y, w.ImageSize[1]), float64(index) / float64(len(w.Views)-1)}
	return x - w.movement[0].at(inImage), y - w.movement[1].at(inImage), view.Defocus.Mean + float64(w.Hand())*turned.Z
}
