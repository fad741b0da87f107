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
	warning               *wrapped // the latest
	warnings              *link    // leads to all
	files                 *fyne.Container
	listed                []string
}

func newDataSection(w *window) *dataSection {
	d := &dataSection{
		w: w, name: newText("", nameText), files: container.NewVBox(),
		shape: newText("", helpText), sampling: newText("", helpText), note: newText("", helpText),
	}
	d.prepare = w.ui.button("", nil, d.showPreparation)
	d.reopen = w.ui.button("", nil, d.openOtherwise)
	d.warning = newWrapped(theme.ColorNameWarning)
	d.warnings = newLink("", warningText)
	d.warnings.tapped = d.showDetails
	open := w.ui.hinted(w.ui.flatButton("", theme.FolderOpenIcon(), w.forms.chooseData), "Open…")
	details := w.ui.flatButton("", theme.InfoIcon(), d.showDetails)
	heading := newHeading("Data", container.New(layout.NewCustomPaddedHBoxLayout(0), inset(d.warnings, 0, 4), details, open))
	summary := container.New(tight(), heading, container.NewBorder(nil, nil, nil, d.prepare, d.name), d.shape, d.sampling)
	d.content = container.NewVBox(summary, spared(helpLine, d.note), d.warning.content, spared(rareControl, d.reopen), d.files)
	return d
}

func (d *dataSection) showPreparation() {
	if s := d.w.session; s.Input != nil {
		d.w.forms.showPreparation(s.Input.Origin)
	} else if s.Stored.Unprepared() {
		d.w.sorter.prepare()
	} else {
		d.w.forms.refineTomogram(s.Layers.CurrentFile())
	}
}

// openOtherwise reopens the input as a volume to view, or a viewed volume as a tilt series.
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
	if s.Stored.Unprepared() {
		prepare = prepareLabel
	}
	setButton(d.prepare, prepare, nil, widget.MediumImportance)
	setButton(d.reopen, reopen, nil, widget.MediumImportance)
	setEnabled(s.Layers.CurrentFile() != "", d.prepare)
	setVisible(d.reopen, s.Layers.CurrentFile() != "" && !s.Stored.Unprepared())
	var latest string
	if warnings := s.Warnings(); len(warnings) > 0 {
		latest = sentence(withoutFile(warnings[len(warnings)-1]))
		d.warnings.set(fmt.Sprint(len(warnings), plural(len(warnings), " warning", " warnings")))
	}
	d.warning.set(latest)
	setVisible(d.note, note != "")
	setVisible(d.warnings, latest != "")
	d.listFiles()
}

func (d *dataSection) describe() (name, shape, sampling, note string) {
	s := d.w.session
	if s.Input == nil {
		latest := s.Layers.All[len(s.Layers.All)-1]
		if errors.Is(latest.NotSeries, recon.ErrAngleCount) {
			note = "The angles beside it don't match its sections."
		}
		name = latest.ID
		if s.Stored.Unprepared() {
			latest = s.Layers.All[0]
			name = "Stored result"
			note = "Its WBP and Refine need its tilt series."
		}
		return name, "A volume of " + shapeWords(latest.Volume), capitalised(voxelWords(latest.Volume, "voxel")), note
	}
	name = s.Input.Origin.Name()
	samples := s.Input.Samples()
	if tomograms := s.Input.Tomograms; tomograms != nil {
		shape = "A tomogram of "
		if s.Input.Halves() {
			shape = "Two halves of "
			note = "Halves share the specimen, but not the noise."
		}
		sampling = degrees(tomograms.WedgeLow) + " to " + degrees(tomograms.WedgeHigh) + ", " + voxelWords(samples, "voxel")
		return name, shape + shapeWords(samples), sampling, note
	}
	angles := s.UsedAngles()
	count := fmt.Sprint(samples.NZ)
	if len(angles) < samples.NZ {
		count = fmt.Sprintf("%d of %d", len(angles), samples.NZ)
	}
	if len(angles) > 0 {
		sampling = degrees(slices.Min(angles)) + " to " + degrees(slices.Max(angles)) + ", "
	}
	files := mapped(s.Input.Sources, func(source recon.Source) string { return filepath.Base(source.Path) })
	switch {
	case s.Input.Halves():
		note = "With its other half, from the odd frames."
	case s.Input.Series.Movies != nil:
		note = "With halves from the movies' frames."
	case len(files) > 1:
		note = "With " + strings.Join(files[1:], ", ")
	}
	return name, fmt.Sprintf("%s views of %d × %d", count, samples.NX, samples.NY), sampling + voxelWords(samples, "pixel"), note
}

// listFiles lists the volumes that were opened for viewing, unless the only one is already described above.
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
	d.listed = labels
	d.files.Objects = nil
	for i, layer := range layers {
		more := newButton("", theme.MoreHorizontalIcon(), widget.LowImportance, nil)
		name := layer.ID
		more.OnTapped = func() { d.w.ui.popUp(more, d.fileMenu(name)...) }
		d.files.Add(container.NewBorder(nil, nil, nil, more, newText(labels[i], valueText)))
	}
}

func (d *dataSection) fileMenu(name string) []*fyne.MenuItem {
	w := d.w
	s := d.w.session
	truth := fyne.NewMenuItem("Use as the truth", w.ui.act(func() { s.Layers.SetTruth(name) }))
	if s.Layers.Truth == name {
		truth.Checked = true
		truth.Action = w.ui.act(func() { s.Layers.SetTruth("") })
	}
	path := s.Layers.Get(name).Path
	return []*fyne.MenuItem{
		truth,
		fyne.NewMenuItem("Use as a segmentation", w.ui.act(func() { s.Open.Segmentation(path) })),
		fyne.NewMenuItem("Use as the mask", w.ui.act(func() { s.Open.Mask(path) })),
		fyne.NewMenuItem("Use as a tilt series", w.ui.act(func() { s.Open.Input(session.Origin{Path: path}) })),
		fyne.NewMenuItem("Refine it…", w.ui.act(func() { w.forms.refineTomogram(path) })),
		fyne.NewMenuItem("Close", w.ui.act(func() { s.CloseLayer(name) })),
	}
}

// showDetails lists the warnings, the files that were used, and what was done to them.
func (d *dataSection) showDetails() {
	s := d.w.session
	folder := filepath.Dir(d.w.session.Layers.CurrentFile())
	var files, steps []string
	if s.Input != nil {
		files = mapped(s.Input.Sources, recon.Source.String)
		steps = mapped(s.Input.Steps, sentence)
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
	body := container.NewVBox()
	shorten := strings.NewReplacer()
	if s.Layers.CurrentFile() != "" {
		shorten = strings.NewReplacer(folder+string(filepath.Separator), "")
		body.Add(newText("In "+folder, helpText))
	}
	for title, lines := range [][]string{s.Warnings(), files, steps} {
		if len(lines) > 0 {
			heading := newHeading([]string{"Warnings", "Files", "What was done"}[title], nil)
			body.Add(container.New(tight(), heading, paragraphOf(withControls(shorten.Replace(strings.Join(lines, "\n"))), formWidth, 150)))
		}
	}
	d.w.dialogs.show("About the data", sized(body, formWidth, 0), (*modal).closeButton)
}
