package gui

import (
	"cmp"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// queueSettings is the queue's panel, in the place of the reconstruction panel.
type queueSettings struct {
	w              *window
	content        *fyne.Container
	method         *widget.Select
	preset         *segmented
	thickness      *numberSetting
	model          *chip
	folder, parent *text
	start          *widget.Button
	locked         []fyne.Disableable // by a run
	touched        bool               // the user has set something here
}

func newQueueSettings(w *window) *queueSettings {
	q, p := w.queue, &queueSettings{w: w, folder: newText("", valueText), parent: newText("", helpText)}
	configure := func(change func(*batch.Request)) {
		p.touched = true
		q.Configure(change)
	}
	p.method = w.newSelect([]string{"DeepDeWedge", "WBP", "SIRT"}, func(index int) {
		configure(func(request *batch.Request) { request.Settings.Method = recon.Methods()[index] })
	})
	p.preset = w.newSegmented(presetNames(), true, func(index int) {
		configure(func(request *batch.Request) {
			request.Settings.Preset, request.Settings.Steps = recon.Presets()[index], 0
		})
	})
	p.thickness = w.newNumberSetting("thickness", func(value int) {
		configure(func(request *batch.Request) { request.Settings.Thickness = value })
	})
	p.thickness.PlaceHolder = automatic
	setModel := func(path string) { configure(func(request *batch.Request) { request.ModelPath = path }) }
	p.model = w.newChip(func() { setModel("") })
	button := func(label string, icon fyne.Resource, change func()) *widget.Button {
		made := w.newButton(label, icon, change)
		p.locked = append(p.locked, made)
		return made
	}
	add := button("Add a folder…", theme.FolderOpenIcon(), func() {
		w.chooseFolder("Add a folder of tilt series", w.prefs.Folder, func(path string) { q.Add(path) })
	})
	prepare := button("Prepare…", nil, func() {
		options := q.Request.Options
		w.showForm("Prepare every series", "Each series' sidecars are found beside its stack.", "Apply", func() error {
			configure(func(request *batch.Request) { request.Options = options })
			return options.Check()
		}, newPreparation(&options).pages()...)
	})
	advanced := button("Advanced…", nil, func() {
		w.showAdvanced(q.Request.Settings, func(settings recon.Settings) { configure(func(request *batch.Request) { request.Settings = settings }) })
	})
	model := button("Model…", nil, func() { w.chooseFile("Open a model to apply", w.prefs.Folder, setModel) })
	folder := button("", theme.FolderOpenIcon(), func() {
		w.chooseFolder("Put the results in", filepath.Dir(q.Request.Folder), func(path string) {
			q.Configure(func(request *batch.Request) { request.Folder = path })
		})
	})
	p.start = w.newButton("", nil, p.startOrStop)
	column := container.New(layout.NewCustomPaddedVBoxLayout(sectionGap),
		newSection("Series", container.NewGridWithRows(1, add, button("Clear", theme.ContentClearIcon(), q.Clear))),
		newSection("Method", p.method, p.preset.content, labelled("Thickness", p.thickness.field),
			container.NewGridWithRows(1, prepare, model, advanced), p.model.content,
			newText("Without a model, one is fitted on three series.", helpText)),
		newSection("Results", container.NewBorder(nil, nil, nil, container.NewVBox(folder), container.New(tight(), p.folder, p.parent)), sized(p.start, 0, 34)),
	)
	p.locked = append(p.locked, p.thickness, p.model.remove, p.method)
	p.content = newPanel(inset(column, 4, 12))
	return p
}

func (p *queueSettings) startOrStop() {
	p.w.Canvas().Unfocus() // A number that is still being typed must count.
	if p.w.queue.Running {
		p.w.queue.Stop()
	} else {
		p.w.queue.Start()
	}
}

func (p *queueSettings) sync() {
	q := p.w.queue
	settings := q.Request.Settings
	method := max(slices.Index(recon.Methods(), settings.Method), 0)
	setSelect(p.method, p.method.Options, p.method.Options[method])
	p.preset.set(presetIndex(settings))
	for _, button := range p.preset.buttons {
		setEnabled(!q.Running && method == 0 && q.Request.ModelPath == "", button)
	}
	p.thickness.set(settings.Thickness)
	setEnabled(!q.Running, p.locked...)
	var model, parent, name string
	if q.Request.ModelPath != "" {
		model = "Model: " + filepath.Base(q.Request.ModelPath)
	}
	if q.Request.Folder != "" {
		parent, name = "in "+filepath.Dir(q.Request.Folder), filepath.Base(q.Request.Folder)
	}
	p.folder.set(cmp.Or(name, "No folder yet"))
	p.parent.set(parent)
	if p.model.set(model) {
		relayout(p.content)
	}
	if q.Running {
		setButton(p.start, "Stop", theme.MediaStopIcon(), widget.MediumImportance)
	} else {
		setButton(p.start, "Start", theme.MediaPlayIcon(), widget.HighImportance)
	}
	setEnabled(q.Running || q.CanStart(), p.start)
}
