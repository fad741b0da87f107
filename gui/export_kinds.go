package gui

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/chart"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// slug is a layer's name as part of a file's.
func slug(name string) string {
	if name == session.LayerRefined {
		return "ddw"
	}
	return strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(name, filepath.Ext(name)), " ", "_"))
}

// layerChoice lists some layers, with the refined volume or else the first chosen.
func layerChoice(names []string) *choice {
	return newChoice(max(slices.Index(names, session.LayerRefined), 0), names...)
}

func (w *window) exportVolume() {
	d, source := w.newExportDialog(), layerChoice(w.session.Exportable())
	source.OnChanged = func(name string) { d.suggest("_" + slug(name) + ".mrc") }
	source.OnChanged(source.Selected)
	help := "A 32-bit MRC file, with a JSON record of the run beside it."
	if w.session.Training.Running() {
		help = "Training is under way, so DeepDeWedge is only a preview. Stop it first for a final result."
	}
	d.show("Export a volume", help, []fyne.CanvasObject{labelled("Volume", source)}, func() (session.Export, error) {
		layer := w.session.Layer(source.Selected)
		if layer == nil {
			return session.Export{}, fmt.Errorf("%s is no longer kept; choose another volume", source.Selected)
		}
		path, err := d.path(".mrc", ".rec", ".map")
		return session.VolumeExport(path, layer), err
	})
}

func (w *window) exportFigure() {
	d := w.newExportDialog()
	d.suggest("_comparison.png")
	d.show("Export a comparison", "Both sides through the cross-hair, with labels and a scale bar.", nil, func() (session.Export, error) {
		path, err := d.path(".png")
		return session.FigureExport(path, w.view.Figure()), err
	})
}

func (w *window) exportSlices() {
	var names []string
	sides := map[string]int{}
	for side, layer := range w.session.Shown() {
		if layer != nil && !slices.Contains(names, layer.ID) {
			names, sides[layer.ID] = append(names, layer.ID), side
		}
	}
	d, source := w.newExportDialog(), layerChoice(names)
	planes := newChoice(int(min(w.stage.current.aspect, viewer.Fourier)%viewer.Fourier), render.XY.String(), render.XZ.String(), render.YZ.String())
	depth := newChoice(0, "8 bits", "16 bits")
	first, last, extent := newField(), newField(), newText("", mutedText)
	sectionShown := func() (section render.Section, count int) {
		plane := render.Plane(planes.SelectedIndex())
		_, _, through := plane.Axes()
		picture := w.view.Source(sides[source.Selected])
		return picture.Section(w.view.Through(plane)), picture.Grid.Shape[through]
	}
	update := func(string) {
		current, count := sectionShown()
		number := strconv.Itoa(max(min(current.Index+1, count), 1))
		first.SetText(number)
		last.SetText(number)
		extent.set(fmt.Sprintf("of %d", count))
		d.suggest("_" + slug(source.Selected) + "_" + strings.ToLower(planes.Selected) + ".png")
	}
	source.OnChanged, planes.OnChanged = update, update
	update("")
	options := []fyne.CanvasObject{
		labelled("Volume", source), labelled("Plane", planes),
		labelled("Slices", container.NewHBox(sized(first, 80, 0), newText("to", bodyText), sized(last, 80, 0), extent)),
		labelled("Depth", depth),
	}
	d.show("Export slices", "Grey PNG, one pixel a voxel, with the contrast and slab on screen.", options, func() (session.Export, error) {
		chosen, count := sectionShown()
		from, fromErr := strconv.Atoi(strings.TrimSpace(first.Text))
		to, toErr := strconv.Atoi(strings.TrimSpace(last.Text))
		if errors.Join(fromErr, toErr) != nil || from < 1 || to < from || to > count {
			return session.Export{}, fmt.Errorf("there are no slices %q to %q; give a rising range within 1 to %d", first.Text, last.Text, count)
		}
		chosen.Index = from - 1
		path, err := d.path(".png")
		return session.SlicesExport(path, chosen, to-1, w.view.Contrast(sides[source.Selected]), depth.SelectedIndex() == 1), err
	})
}

func (w *window) exportPlots() {
	d, format := w.newExportDialog(), newChoice(0, "PNG", "SVG")
	d.suggest("_plot")
	help := "Each plot that has data, with its numbers beside it as CSV."
	d.show("Export the plots", help, []fyne.CanvasObject{labelled("Format", format)}, func() (session.Export, error) {
		stem, err := d.path()
		extension := "." + strings.ToLower(format.Selected)
		var export session.Export
		charts := w.charts()
		for _, plot := range append(charts[:], chart.Profile(w.view.Profile())) {
			if len(plot.Curves) > 0 {
				base := strings.TrimSuffix(stem, extension) + "_" + plot.Slug
				export.Add(base+extension, plot.Write)
				export.Add(base+".csv", plot.Write)
			}
		}
		return export, err
	})
}

func (w *window) exportModel() {
	d := w.newExportDialog()
	d.suggest(session.ModelExtension)
	d.show("Save the model", "It refines other series of like content and pixel size, with no training.", nil, func() (session.Export, error) {
		path, err := d.path(session.ModelExtension)
		return w.session.Training.ModelExport(path), err
	})
}
