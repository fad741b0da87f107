package gui

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/unwedge/unwedge/gui/internal/chart"
	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

var notInNames = regexp.MustCompile(`[^\pL\pN.+-]+`)

// slug returns a layer's name in a form that suits a file's name.
func slug(name string) string {
	if name == session.LayerRefined {
		return "ddw"
	}
	return strings.ToLower(strings.Trim(notInNames.ReplaceAllString(strings.TrimSuffix(name, filepath.Ext(name)), "_"), "_"))
}

// layerChoice returns a list of layers that starts on the refined volume, or else on the right side's, or else on the first.
func (e *exporter) layerChoice(names []string) *choice {
	at := slices.Index(names, session.LayerRefined)
	if at < 0 { // A result from the queue has its file's name, and is on the right.
		at = slices.Index(names, e.w.session.Layers.Sides[1])
	}
	return newChoice(max(at, 0), names...)
}

// shownLayers returns the names of the layers on screen, and the side that each is on.
func (e *exporter) shownLayers() (names []string, sides map[string]int) {
	sides = map[string]int{}
	for side, layer := range e.w.session.Layers.Shown() {
		if layer != nil && !slices.Contains(names, layer.ID) {
			names = append(names, layer.ID)
			sides[layer.ID] = side
		}
	}
	return names, sides
}

func (e *exporter) slices() {
	w := e.w
	names, sides := e.shownLayers()
	d := e.newDialog()
	source := e.layerChoice(names)
	planes := newChoice(int(min(w.stage.current.aspect, viewer.Fourier)%viewer.Fourier), "XY", "XZ", "YZ")
	depth := newChoice(0, "8 bits", "16 bits, grey")
	first, last, extent := newField(), newField(), newText("", mutedText)
	sceneShown := func() render.Scene {
		side := sides[source.Selected]
		scene := render.Scene{Picture: w.view.Picture(side), Slice: w.view.Through(render.Plane(planes.SelectedIndex()))}
		scene.Picture.Source = w.view.Source(side)
		return scene.Smoothed(w.view.SmoothingOf(w.session.Layers.Shown()[side].Viewed()))
	}
	sectionShown := func() (section render.Section, count int) {
		scene := sceneShown()
		section = scene.Picture.Section(scene.Slice)
		_, _, through := section.Plane.Axes()
		return section, scene.Picture.Grid.Shape[through]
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
		labelled("Slices", rangeRow(first, last, extent)),
		labelled("Depth", depth),
	}
	d.show("Export slices", "PNG, one pixel a voxel, shaded and smoothed as on screen.", options, func() (session.Export, error) {
		chosen, count := sectionShown()
		from, to, err := typedRange("slices", first, last, count)
		if err != nil {
			return session.Export{}, err
		}
		chosen.Index = from - 1
		path, err := d.path(".png")
		scene := sceneShown()
		return session.SlicesExport(path, chosen, to-1, session.SliceLook{
			Contrast: scene.Picture.Contrast, Palette: scene.Picture.Palette, LowPass: scene.LowPass / scene.Picture.Grid.VoxelSize,
			Deep: depth.SelectedIndex() == 1,
		}), err
	})
}

func (e *exporter) plots() {
	d := e.newDialog()
	format := newChoice(0, "PNG", "SVG")
	d.suggest("_plot")
	help := "Each plot that has data, with its numbers beside it as CSV."
	d.show("Export the plots", help, []fyne.CanvasObject{labelled("Format", format)}, func() (session.Export, error) {
		stem, err := d.path()
		extension := "." + strings.ToLower(format.Selected)
		var export session.Export
		charts := e.w.drawer.charts()
		all := append(charts[:], chart.Profile(e.w.view.Profile()))
		for _, pair := range e.w.tilts.evidence.charts() {
			all = append(all, pair[:]...)
		}
		for _, plot := range all {
			if len(plot.Curves) > 0 {
				base := strings.TrimSuffix(stem, extension) + "_" + plot.Slug
				export.Add(base+extension, plot.Write)
				export.Add(base+".csv", plot.Write)
			}
		}
		return export, err
	})
}

func (e *exporter) model() {
	d := e.newDialog()
	d.suggest(session.ModelExtension)
	help := "A model refines other series of similar content and pixel size, with no training."
	d.show("Save the model", help, nil, func() (session.Export, error) {
		path, err := d.path(session.ModelExtension)
		return e.w.session.Training.ModelExport(path), err
	})
}

func (e *exporter) points() {
	points := e.w.session.Points
	shown := points.Shown()
	names := append([]string{"All"}, mapped(shown, func(set *picks.Shown) string { return set.Name })...)
	d := e.newDialog()
	which := newChoice(0, names...)
	tomogram := newField()
	format := newChoice(0, "RELION (.star), with all columns", "IMOD (.mod): no angles or scores", "Text: only x y z, as IMOD counts",
		"Table (.csv): x y z, and all other columns")
	tomogram.SetText(points.StarName())
	count := newText("", helpText)
	chosen := func() (first, end int) {
		if at := which.SelectedIndex(); at > 0 {
			return at - 1, at
		}
		return 0, len(shown)
	}
	update := func(string) {
		first, end := chosen()
		count.set(exportedWords(shown[first:end]))
		ending := "_points"
		if which.SelectedIndex() > 0 {
			ending = "_" + slug(which.Selected)
		}
		d.suggest(ending + mrcio.PointExtensions()[format.SelectedIndex()])
		setEnabled(format.SelectedIndex() == 0, tomogram)
	}
	which.OnChanged, format.OnChanged = update, update
	update("")
	options := []fyne.CanvasObject{
		labelled("Sets", which), labelled("", count), labelled("Format", format), labelled("Tomogram", tomogram),
	}
	help := "Coordinates refer to the tomogram on screen. Give it the name that RELION uses."
	d.show("Export the points", help, options, func() (session.Export, error) {
		first, end := chosen()
		if kept, _ := picks.Counts(shown[first:end]...); kept == 0 || !points.Ready() {
			return session.Export{}, errors.New("that set keeps no points, or the WBP is still being made; choose another, or wait")
		}
		sets := mapped(shown[first:end], func(set *picks.Shown) picks.Set { return set.Set })
		path, err := d.path(slices.Concat([]string{mrcio.PointExtensions()[format.SelectedIndex()]}, mrcio.PointExtensions())...)
		return session.PointsExport(points, path, strings.TrimSpace(tomogram.Text), sets), err
	})
}

// exportedWords says how many points of some sets an export holds.
func exportedWords(sets []*picks.Shown) string {
	kept, all := picks.Counts(sets...)
	words := "Writes " + keptWords(sets...) + plural(all, " point", " points")
	if kept < all {
		return words + ": those that the score's limits keep."
	}
	return words + "."
}

func (e *exporter) copyCommand() {
	if e.w.session.Training.Command() == "" && e.w.session.Mask.Unsaved() {
		e.mask("The command needs the painted mask in a file.", e.copyCommand)
		return
	}
	command := e.w.session.Training.Command()
	if command == "" {
		e.w.dialogs.showError(errors.New("this network was first trained with a painted mask that is in no file, so no command " +
			"repeats it; refine anew, or save the model and use that"))
		return
	}
	e.w.app.Clipboard().SetContent(command)
	e.w.status.announce("Copied the unwedge-cli command")
}
