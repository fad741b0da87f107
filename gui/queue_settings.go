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
	method, filter *choice
	strength       *strengthSetting
	flip, follow   *check
	filterRow      *fyne.Container
	shared         *wrapped
	preset         *segmented
	thickness      *numberSetting
	model          *chip
	folder, parent *text
	start, export  *button
	locked         []fyne.Disableable // the controls that are disabled during a run
	touched        bool               // the user has set something here
}

func newQueueSettings(w *window) *queueSettings {
	q := w.queue
	p := &queueSettings{w: w, folder: newText("", valueText), parent: newText("", helpText)}
	configure := func(change func(*batch.Request)) {
		p.touched = true
		q.Configure(change)
	}
	p.method = w.ui.choice(choiceTitles("method"), func(index int) {
		configure(func(request *batch.Request) { request.Settings.Method = recon.Methods()[index] })
	})
	p.preset = w.ui.segmented(choiceTitles("preset"), true, func(index int) {
		configure(func(request *batch.Request) {
			request.Settings.Preset, request.Settings.Steps = recon.Presets()[index], 0
		})
	})
	p.filter = w.ui.choice(choiceTitles("filter"), func(index int) {
		configure(func(request *batch.Request) { request.Settings.Filter = recon.Filters()[index] })
	})
	p.strength = w.ui.strength(func(strength *float64) {
		configure(func(request *batch.Request) { request.Settings.Strength = strength })
	})
	p.flip = w.ui.check("Flip the angles", func(on bool) { configure(func(request *batch.Request) { request.Settings.FlipAngles = on }) })
	p.follow = newFollowSwitch(w)
	p.filterRow = labelled("Filter", p.filter)
	p.shared = newWrapped(theme.ColorNameForeground)
	p.thickness = w.ui.thickness(func(value int) {
		configure(func(request *batch.Request) { request.Settings.Thickness = value })
	}, w.dialogs.showError)
	p.thickness.PlaceHolder = "Automatic"
	setModel := func(path string) { configure(func(request *batch.Request) { request.ModelPath = path }) }
	p.model = w.ui.chip(func() { setModel("") })
	locked := func(label string, icon fyne.Resource, change func()) *button {
		made := w.ui.button(label, icon, change)
		p.locked = append(p.locked, made)
		return made
	}
	add := locked("Add a folder…", theme.FolderOpenIcon(), func() {
		w.dialogs.chooseFolder("Add a folder of tilt series", w.prefs.Folder, func(path string) { q.Add(path) })
	})
	prepare := locked("Prepare…", nil, func() {
		options := q.Request.Options
		w.dialogs.showForm("Prepare every series", "Each series' sidecars are found beside its stack.", "Apply", func() error {
			err := recon.Check(options, recon.Settings{})
			if err == nil {
				configure(func(request *batch.Request) { request.Options = options })
			}
			return err
		}, settingsForm{dialogs: w.dialogs, table: recon.Table(&options, nil)}.preparation()...)
	})
	advanced := locked("Advanced…", nil, func() {
		w.forms.showAdvanced(q.Request.Settings, func(settings recon.Settings) {
			configure(func(request *batch.Request) { request.Settings = settings })
		})
	})
	model := locked("Model…", nil, func() { w.dialogs.chooseFile("Open a model to apply", w.prefs.Folder, setModel, modelFiles) })
	folder := locked("", theme.FolderOpenIcon(), func() {
		w.dialogs.chooseFolder("Put the results in", filepath.Dir(q.Request.Folder), func(path string) {
			q.Configure(func(request *batch.Request) { request.Folder = path })
		})
	})
	p.start = w.ui.button("", nil, p.startOrStop)
	p.export = w.ui.hinted(w.ui.button(everythingLabel, theme.UploadIcon(), w.exports.everything), everythingLabel)
	column := container.New(layout.NewCustomPaddedVBoxLayout(sectionGap),
		newSection("Series", container.NewGridWithRows(1, add, locked("Clear", theme.ContentClearIcon(), q.Clear)), p.follow),
		newSection("Method", p.method, p.preset.content, p.filterRow, p.strength.content, labelled("Thickness", p.thickness.field), p.flip,
			container.NewGridWithRows(1, prepare, model, advanced), p.shared.content, p.model.content,
			newText("Without a model, one is trained on three series.", helpText)),
		newSection("Results", container.NewBorder(nil, nil, nil, container.NewVBox(folder), container.New(tight(), p.folder, p.parent)),
			sized(p.start, 0, 34), p.export),
	)
	p.locked = append(p.locked, p.thickness, p.model.remove, p.method, p.filter, p.strength, p.flip, p.follow)
	p.content = newPanel(inset(column, 4, 12))
	return p
}

func (p *queueSettings) startOrStop() {
	p.w.ui.commitTyping()
	switch q := p.w.queue; {
	case q.Running:
		q.Stop()
	case q.Differs != nil:
		words := sentence(q.Differs.Error()) + "\n\nIf you do them all again, each new result replaces " +
			"any file of its name in that folder, as soon as it is complete."
		p.w.dialogs.confirm("Do every series again?", words, "Do all again", p.w.ui.act(q.StartAnew))
	default:
		q.Start()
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
	setSelect(p.filter, p.filter.Options, choiceTitle("filter", settings.Filter))
	p.strength.set(settings.Strength)
	p.flip.SetChecked(settings.FlipAngles)
	p.follow.SetChecked(q.Request.Follow)
	var shared []string
	if words := q.Request.RareWords(); words != "" {
		shared = []string{"For every series: " + words + "."}
	}
	setEnabled(!q.Running, p.locked...)
	var model, parent, name string
	if q.Request.ModelPath != "" {
		model = "Model: " + filepath.Base(q.Request.ModelPath)
	}
	if q.Request.Folder != "" {
		parent, name = "in "+fromHome(filepath.Dir(q.Request.Folder)), filepath.Base(q.Request.Folder)
	}
	p.folder.set(cmp.Or(name, "No folder yet"))
	p.parent.set(parent)
	p.model.set(model)
	p.shared.set(shared...)
	setVisible(p.filterRow, settings.Method == recon.MethodWBP)
	setVisible(p.strength.content, method == 0)
	if q.Running {
		setButton(p.start, "Stop", theme.MediaStopIcon(), widget.MediumImportance)
	} else {
		setButton(p.start, "Start", theme.MediaPlayIcon(), widget.HighImportance)
	}
	setEnabled(q.Running || q.CanStart(), p.start)
	setEnabled(p.w.exports.canExportEverything(), p.export)
}
