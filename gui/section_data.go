package gui

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

// dataSection says what is open.
type dataSection struct {
	w                     *window
	content               *fyne.Container
	name                  *text
	shape, sampling, note *text
	prepare, reopen       *button
	warnings              *link
	files                 *fyne.Container
	listed                []string
}

func newDataSection(w *window) *dataSection {
	d := &dataSection{
		w: w, name: newText("", nameText), files: container.NewVBox(),
		shape: newText("", helpText), sampling: newText("", helpText), note: newText("", helpText),
	}
	d.prepare, d.reopen = w.ui.button("", nil, d.showPreparation), w.ui.button("", nil, d.openOtherwise)
	d.warnings = newLink("", warningText)
	d.warnings.tapped = d.showDetails
	open, details := w.ui.hinted(w.ui.button("", theme.FolderOpenIcon(), w.forms.chooseData), "Open…"), w.ui.button("", theme.InfoIcon(), d.showDetails)
	open.Importance, details.Importance = widget.LowImportance, widget.LowImportance
	heading := container.NewBorder(nil, nil, nil, container.New(layout.NewCustomPaddedHBoxLayout(0), details, open), d.name)
	summary := container.New(tight(), heading, d.shape, d.sampling, d.note, d.warnings)
	d.content = newSection("Data", summary, container.NewBorder(nil, nil, nil, d.reopen, d.prepare), d.files)
	return d
}

func (d *dataSection) showPreparation() {
	if s := d.w.session; s.Input != nil {
		d.w.forms.showPreparation(s.Input.Origin)
	} else {
		d.w.forms.refineTomogram(s.Layers.CurrentFile())
	}
}

// openOtherwise takes an input for a volume, or a volume for a tilt series.
func (d *dataSection) openOtherwise() {
	if s := d.w.session; s.Input != nil {
		s.Open.Volume(s.Layers.CurrentFile())
	} else {
		s.Open.Input(session.Origin{Path: s.Layers.CurrentFile()})
	}
}

func (d *dataSection) sync() {
	s := d.w.session
	if !d.w.hasData() {
		return
	}
	name, shape, sampling, note := d.describe()
	d.name.set(name)
	d.shape.set(shape)
	d.sampling.set(sampling)
	d.note.set(note)
	prepare, reopen := "Prepare…", "View as a volume"
	if s.Input == nil {
		prepare, reopen = "Refine it…", "Use as a tilt series"
	}
	setButton(d.prepare, prepare, nil, widget.MediumImportance)
	setButton(d.reopen, reopen, nil, widget.MediumImportance)
	setEnabled(s.Layers.CurrentFile() != "", d.prepare, d.reopen)
	if count := len(s.Warnings()); count > 0 {
		d.warnings.set(fmt.Sprintf("%s: %s", plural(count, "Warning", fmt.Sprint(count, " warnings")), withoutFile(s.Warnings()[count-1])))
	}
	setVisible(d.note, note != "")
	setVisible(d.warnings, len(s.Warnings()) > 0)
	d.listFiles()
}

func (d *dataSection) describe() (name, shape, sampling, note string) {
	s := d.w.session
	if s.Input == nil {
		latest := s.Layers.All[len(s.Layers.All)-1]
		if errors.Is(latest.NotSeries, recon.ErrAngleCount) {
			note = "The angles beside it don't match its sections."
		}
		return latest.ID, "A volume of " + shapeWords(latest.Volume), capitalised(voxelWords(latest.Volume, "voxel")), note
	}
	name, samples := s.Input.Origin.Name(), s.Input.Samples()
	if tomograms := s.Input.Tomograms; tomograms != nil {
		shape = "A tomogram of "
		if s.Input.Halves() {
			shape, note = "Two halves of ", "Halves share the specimen, but not the noise."
		}
		return name, shape + shapeWords(samples), degrees(tomograms.WedgeLow) + " to " + degrees(tomograms.WedgeHigh) + ", " + voxelWords(samples, "voxel"), note
	}
	angles, count := s.UsedAngles(), fmt.Sprint(samples.NZ)
	if len(angles) < samples.NZ {
		count = fmt.Sprintf("%d of %d", len(angles), samples.NZ)
	}
	if len(angles) > 0 {
		sampling = degrees(slices.Min(angles)) + " to " + degrees(slices.Max(angles)) + ", "
	}
	var sidecars []string
	for _, source := range s.Input.Sources[min(1, len(s.Input.Sources)):] {
		sidecars = append(sidecars, filepath.Base(source.Path))
	}
	if s.Input.Halves() {
		note = "With its other half, from the odd frames."
	} else if len(sidecars) > 0 {
		note = "With " + strings.Join(sidecars, ", ")
	}
	return name, fmt.Sprintf("%s views of %d × %d", count, samples.NX, samples.NY), sampling + voxelWords(samples, "pixel"), note
}

// listFiles lists the volumes that were opened for viewing, unless the summary says it all.
func (d *dataSection) listFiles() {
	s := d.w.session
	var layers []*session.Layer
	var labels []string
	for _, layer := range s.Layers.All {
		if layer.Path == "" || s.Input == nil && len(s.Layers.All) == 1 {
			continue
		}
		label := filepath.Base(layer.Path)
		if layer.ID == s.Layers.Truth {
			label = "Truth: " + label
		}
		layers, labels = append(layers, layer), append(labels, label)
	}
	setVisible(d.files, len(labels) > 0)
	if slices.Equal(labels, d.listed) {
		return
	}
	d.listed, d.files.Objects = labels, nil
	for i, layer := range layers {
		more := newButton("", theme.MoreHorizontalIcon(), widget.LowImportance, nil)
		name := layer.ID
		more.OnTapped = func() { d.w.ui.popUp(more, d.fileMenu(name)...) }
		d.files.Add(container.NewBorder(nil, nil, nil, more, newText(labels[i], valueText)))
	}
}

func (d *dataSection) fileMenu(name string) []*fyne.MenuItem {
	w, s := d.w, d.w.session
	truth := fyne.NewMenuItem("Use as the truth", w.ui.act(func() { s.Layers.SetTruth(name) }))
	if s.Layers.Truth == name {
		truth.Checked, truth.Action = true, w.ui.act(func() { s.Layers.SetTruth("") })
	}
	path := s.Layers.Get(name).Path
	return []*fyne.MenuItem{
		truth,
		fyne.NewMenuItem("Use as the mask", w.ui.act(func() { s.Open.Mask(path) })),
		fyne.NewMenuItem("Use as a tilt series", w.ui.act(func() { s.Open.Input(session.Origin{Path: path}) })),
		fyne.NewMenuItem("Refine it…", w.ui.act(func() { w.forms.refineTomogram(path) })),
		fyne.NewMenuItem("Close", w.ui.act(func() { s.CloseLayer(name) })),
	}
}

// showDetails lists the warnings, the files that were used, and what was done to them.
func (d *dataSection) showDetails() {
	s, folder := d.w.session, filepath.Dir(d.w.session.Layers.CurrentFile())
	var files, steps []string
	if s.Input != nil {
		for _, source := range s.Input.Sources {
			files = append(files, source.String())
		}
		for _, step := range s.Input.Steps {
			steps = append(steps, sentence(step))
		}
		if s.Input.Origin.Path == "" {
			files = append(files, "None. The demo is a simulated cell, so its truth is known.")
		}
	}
	for _, layer := range s.Layers.All {
		if layer.NotSeries != nil {
			files = append(files, fmt.Sprintf("%s: opened as a volume (%s)", layer.Path, withoutFile(layer.NotSeries.Error())))
		} else if layer.Path != "" {
			files = append(files, layer.Path+": opened as a volume")
		}
	}
	if s.Model != nil {
		files = append(files, s.Model.String())
	}
	body, shorten := container.NewVBox(), strings.NewReplacer()
	if s.Layers.CurrentFile() != "" {
		shorten = strings.NewReplacer(folder+string(filepath.Separator), "")
		body.Add(newText("In "+folder, helpText))
	}
	for title, lines := range [][]string{s.Warnings(), files, steps} {
		if len(lines) > 0 {
			heading := newHeading([]string{"Warnings", "Files", "What was done"}[title], nil)
			body.Add(container.New(tight(), heading, paragraphOf(shorten.Replace(strings.Join(lines, "\n")), formWidth, 150)))
		}
	}
	d.w.dialogs.show("About the data", sized(body, formWidth, 0), (*modal).closeButton)
}
