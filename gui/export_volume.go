package gui

import (
	"cmp"
	"fmt"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

var sampleWords = []string{"32-bit floats", "16-bit floats", "16-bit integers", "8-bit integers"}

// volumeForm holds the options for exporting a volume.
type volumeForm struct {
	w                            *window
	source, format, samples, bin *choice
	invert                       *check
	ends                         [3][2]*field
	extents                      [3]*text
}

func (e *exporter) volume() {
	w := e.w
	d := e.newDialog()
	f := &volumeForm{
		w: w, source: w.exports.layerChoice(w.session.Layers.Exportable()), format: newChoice(0, "MRC", "TIFF stack", "OME-Zarr"),
		samples: newChoice(0, sampleWords...),
		bin:     newChoice(0, "1", "2", "3", "4", "5", "6", "7", "8"), invert: newCheck("Invert the contrast", false),
	}
	options := []fyne.CanvasObject{
		labelled("Volume", f.source), labelled("Format", container.NewGridWithRows(1, f.format, f.samples)),
		labelled("Binning", container.NewGridWithRows(1, f.bin, f.invert)),
	}
	crops := [3]fyne.CanvasObject{
		w.ui.button("The part in view", nil, func() { f.crop(true) }), w.ui.button("All of it", nil, func() { f.crop(false) }),
	}
	for axis := range f.ends {
		f.ends[axis] = [2]*field{newField(), newField()}
		f.extents[axis] = newText("", mutedText)
		row := rangeRow(f.ends[axis][0], f.ends[axis][1], f.extents[axis])
		if crops[axis] != nil {
			row = container.NewBorder(nil, nil, nil, sized(crops[axis], 130, 0), row)
		}
		options = append(options, labelled("Crop "+render.AxisName(axis), row))
	}
	extensions := [][]string{{".mrc", ".rec", ".map", ".tif", ".tiff"}, {".tif", ".tiff"}, {".zarr"}}
	f.format.OnChanged = func(string) { d.suggest("_" + slug(f.source.Selected) + extensions[f.format.SelectedIndex()][0]) }
	f.source.OnChanged = func(string) {
		f.format.OnChanged("")
		f.crop(false)
	}
	f.source.OnChanged("")
	help := "A whole MRC file of 32-bit floats gets the JSON record of its run beside it."
	if w.session.Training.Running() {
		help = "Training is under way, so DeepDeWedge is only a preview. Stop it first for a final result."
	}
	d.show("Export a volume", help, options, func() (session.Export, error) {
		layer := w.session.Layers.Get(f.source.Selected)
		if layer == nil {
			return session.Export{}, fmt.Errorf("%s is no longer kept; choose another volume", f.source.Selected)
		}
		conversion, conversionErr := f.conversion(render.Shape(layer.Volume))
		path, err := d.path(extensions[f.format.SelectedIndex()]...)
		if conversion == (mrcio.Conversion{}) && !mrcio.IsTIFF(path) && !mrcio.IsZarr(path) {
			return session.VolumeExport(path, layer), cmp.Or(conversionErr, err)
		}
		return session.ConvertedExport(path, layer, conversion), cmp.Or(conversionErr, err)
	})
}

// crop sets the ranges to the whole volume or, with inView, to the part that the XY pane shows.
func (f *volumeForm) crop(inView bool) {
	layer := f.w.session.Layers.Get(f.source.Selected)
	if layer == nil {
		return
	}
	grid := f.w.view.GridOf(layer.Viewed())
	view := f.w.view
	span := f.w.stage.span(cell{aspect: viewer.XY})
	half := r3.Scale(0.5/view.Zoom, r3.Vec{X: span[0], Y: span[1]})
	low, high := grid.Voxel(r3.Sub(view.Centre, half)), grid.Voxel(r3.Add(view.Centre, half))
	for axis, size := range grid.Shape {
		first, last := 1, size
		if inView && axis < 2 && span[axis] > 0 {
			first, last = min(max(low[axis]+1, 1), size), max(min(high[axis]+1, size), 1)
		}
		f.ends[axis][0].SetText(strconv.Itoa(first))
		f.ends[axis][1].SetText(strconv.Itoa(last))
		f.extents[axis].set(fmt.Sprintf("of %d", size))
	}
}

// conversion returns the chosen changes to the volume, which are zero if there are none.
func (f *volumeForm) conversion(shape [3]int) (c mrcio.Conversion, err error) {
	c.Invert = f.invert.Checked
	if at := f.samples.SelectedIndex(); at > 0 {
		c.Type = mrcio.SampleTypes()[at]
	}
	if at := f.bin.SelectedIndex(); at > 0 {
		c.Bin = at + 1
	}
	for axis, size := range shape {
		from, to, err := typedRange("voxels at "+render.AxisName(axis)+" =", f.ends[axis][0], f.ends[axis][1], size)
		if err != nil {
			return c, err
		}
		if to-from+1 < size {
			c.Ranges[axis] = [2]int{from - 1, to}
		}
	}
	return c, nil
}
