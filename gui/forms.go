package gui

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/viewer"
)

// forms asks the user for files and settings, and gives the answers to the session.
type forms struct {
	dialogs *dialogs
	session *session.Session
	view    *viewer.State
	prefs   *preferences
}

func (f *forms) chooseData() {
	open := func(path string) { f.session.Open.Paths(path) }
	f.dialogs.chooseFile("Open a tilt series, a volume or a project", f.prefs.Folder, open, dataFiles)
}

func (f *forms) chooseDataFolder() {
	f.dialogs.chooseFolder("Open the folder of a tilt series", f.prefs.Folder, func(path string) { f.session.Open.Paths(path) })
}

func (f *forms) chooseVolume() {
	f.dialogs.chooseFile("Open a volume to view", f.prefs.Folder, f.session.Open.Volume, volumeFiles)
}

func (f *forms) chooseTruth() {
	f.dialogs.chooseFile("Open the truth to score against", f.prefs.Folder, f.session.Open.Truth, volumeFiles)
}

func (f *forms) chooseMask() {
	f.dialogs.chooseFile("Open a mask of where to train", f.prefs.Folder, f.session.Open.Mask, volumeFiles)
}

func (f *forms) chooseModel() {
	f.dialogs.chooseFile("Open a model, or a checkpoint of ddw", f.prefs.Folder, f.session.Open.Model, modelFiles)
}

func (f *forms) choosePoints() {
	f.dialogs.chooseFile("Open points", f.prefs.Folder, func(path string) { f.session.Points.Import(path) }, pointFiles)
}

const halvesLine = "Halves are two tomograms of one specimen, made from even and odd frames or views."

// These are the tabs of the two large forms. The files are apart, since only a single series can have them named.
var (
	preparationTabs = []tab{
		{"Views", []string{"bin", "pixel-size", "counts", "hot-pixels", "dark-views", "dose-weight", "dose"}},
		{"Geometry", []string{"align", "tilt-axis", "position", "tilt-offset", "x-axis-tilt", "z-shift", "angle-unit", "insist"}},
		{"CTF", []string{"defocus", "voltage", "cs", "amplitude-contrast", "phase-shift", "ctf-corrected"}},
	}
	filesTab     = tab{"Files", []string{"angles", "align-file", "mdoc", "tilt-com", "defocus-file", "odd", "gain", "defects"}}
	advancedTabs = []tab{
		{"Run", []string{"steps", "from-scratch", "seed", "origin", "threads", "memory"}},
		{"Method", []string{"recipe", "network", "channels", "depth", "patch", "batch-size", "learning-rate"}},
		{"CTF and gold", []string{"ctf", "deconv-strength", "deconv-falloff", "deconv-highpass", "erase-gold"}},
	}
)

// preparation returns the pages with all options of a tilt series except those that name a file.
func (f settingsForm) preparation() []page { return f.pages(preparationTabs...) }

// formOf returns a form that edits an origin's options. For the open input, it also shows the values that were found in the data.
func (f *forms) formOf(origin *session.Origin) settingsForm {
	form := settingsForm{dialogs: f.dialogs, table: recon.Table(&origin.Options, nil), folder: filepath.Dir(origin.Path)}
	if input := f.session.Input; input != nil && input.Origin.Path == origin.Path {
		form.found = input.Found()
	}
	return form
}

// showPreparation lets the user overrule how an input is read.
func (f *forms) showPreparation(origin session.Origin) {
	if origin.Tomograms != nil {
		f.showTomogramForm(origin, halvesLine)
		return
	}
	form := f.formOf(&origin)
	intro := "The values in grey were found in the data. Type over one to overrule it. Your files are read again, and never changed."
	f.showOpenForm("Prepare "+origin.Name(), intro, &origin, append(form.preparation(), form.pages(filesTab)...)...)
}

func (f *forms) showOpenForm(title, intro string, origin *session.Origin, pages ...page) {
	f.dialogs.showForm(title, intro, "Open", func() error {
		err := recon.Check(origin.Options, recon.Settings{})
		if err == nil {
			f.session.Open.Input(*origin)
		}
		return err
	}, pages...)
}

func (f *forms) showTomogramForm(origin session.Origin, intro string) {
	folder := filepath.Dir(origin.Path)
	options := *origin.Tomograms
	origin.Tomograms = &options
	if options.Wedge == 0 && options.AnglesPath == "" {
		options.Wedge = 60
	}
	form := settingsForm{dialogs: f.dialogs, table: recon.Table(&options, nil), folder: folder}
	rows := form.page("", "wedge", "angles", "angle-unit", "pixel-size", "defocus", "voltage", "ctf-corrected", "insist").options
	readAngles := rows[1].read
	rows[1].read = func() error {
		err := readAngles()
		if options.AnglesPath != "" { // The angles take the place of the wedge's width.
			options.Wedge = 0
		}
		return err
	}
	other := setting.Setting{
		Value: setting.File(&origin.Options.OddPath), Unset: "none", Help: "without it, only a saved model can be applied",
	}
	rows = slices.Insert(rows, 2, f.dialogs.fileOption("Other half", other, "", folder))
	f.showOpenForm("Refine "+origin.Name(), intro, &origin, page{options: rows})
}

// offerRemedy asks for the options that would overcome a failure to open, and reports whether there are any.
func (f *forms) offerRemedy(err error) (offered bool) {
	obstacle, isObstacle := errors.AsType[*session.Obstacle](err)
	if !isObstacle {
		return false
	}
	origin := obstacle.Origin
	intro := sentence(err.Error())
	if errors.Is(err, recon.ErrContradicted) {
		f.offerInsisting(origin, intro)
		return true
	}
	if origin.Tomograms != nil {
		if errors.Is(err, recon.ErrNoWedge) {
			intro = halvesLine + " Say how wide their missing wedge is."
		}
		f.showTomogramForm(origin, intro)
		return true
	}
	var names []string
	switch {
	case errors.Is(err, recon.ErrNoAngles), errors.Is(err, recon.ErrAngleCount), errors.Is(err, recon.ErrAngleConflict):
		names = []string{"angles"}
	case errors.Is(err, recon.ErrRadians):
		origin.Options.AngleUnit = recon.Radians
		names = []string{"angle-unit"}
	case errors.Is(err, recon.ErrAngleRange):
		names = []string{"tilt-offset", "angle-unit"}
	case errors.Is(err, recon.ErrNoTiltAxis):
		names = []string{"tilt-axis", "align"}
	case errors.Is(err, recon.ErrPixelSize):
		names = []string{"pixel-size"}
	case errors.Is(err, recon.ErrNoGain):
		names = []string{"gain", "insist"}
	case errors.Is(err, recon.ErrNoDose):
		names = []string{"dose", "dose-weight"}
	default:
		return false
	}
	f.showOpenForm(origin.Name()+" needs more information", intro, &origin, f.formOf(&origin).page("", names...))
	return true
}

// offerInsisting lets the user correct the file or setting that the data contradict, or open the data anyway.
func (f *forms) offerInsisting(origin session.Origin, cause string) {
	f.dialogs.show("The data contradict a file or a setting", paragraph(cause), func(m *modal) []*button {
		m.accept = func() {
			m.close()
			f.showPreparation(origin)
		}
		insist := m.button("Open anyway", widget.MediumImportance, func() {
			if origin.Tomograms == nil {
				origin.Options.Insist = true
			} else {
				origin.Tomograms = new(*origin.Tomograms)
				origin.Tomograms.Insist = true
			}
			f.session.Open.Input(origin)
		})
		return append([]*button{insist}, m.acceptButtons("Prepare…")...)
	})
}

func (f *forms) refineTomogram(path string) {
	f.showPreparation(session.Origin{Path: path, Tomograms: &recon.OpenOptions{}})
}

// trialSide is the size of the region that is suggested while the whole field is in view.
const trialSide = 256

// showAdvanced asks for the settings that few need.
func (f *forms) showAdvanced(settings recon.Settings, store func(recon.Settings)) {
	form := settingsForm{dialogs: f.dialogs, table: recon.Table(nil, &settings)}
	f.dialogs.showForm("Advanced settings", "The defaults suit nearly all data.", "Apply", func() error {
		err := settings.Check()
		if err == nil {
			store(settings)
		}
		return err
	}, form.pages(advancedTabs...)...)
}

// showRegion asks for a part of the field, and suggests the part in view.
func (f *forms) showRegion() {
	s := f.session
	width, height := s.Input.Series.FieldSize()
	region := f.regionInView()
	left, bottom := region.X+1, region.Y+1
	intro := "A part of the field is refined sooner than the whole. If you zoom in first, the part in view is suggested here."
	f.dialogs.showForm("Try a region", intro, "Apply", func() error {
		region.X, region.Y = cmp.Or(left, 1)-1, cmp.Or(bottom, 1)-1
		if max(region.Width, 1) > width-region.X || max(region.Height, 1) > height-region.Y {
			return fmt.Errorf("the region reaches outside the field of %d × %d; give one within it", width, height)
		}
		f.setRegion(region)
		return nil
	}, page{options: []option{
		wholeOption("First x", "counted from 1, as in the status bar", "1", &left), wholeOption("First y", "counted from 1", "1", &bottom),
		wholeOption("Width", "in voxels", "To the edge", &region.Width), wholeOption("Height", "in voxels", "To the edge", &region.Height),
	}})
}

func (f *forms) setRegion(region recon.Region) {
	f.view.ShowAll()
	f.session.Configure(func(settings *recon.Settings) { settings.Region = region })
}

func (f *forms) regionInView() recon.Region {
	current := f.session.Settings.Region
	wbp := f.session.Layers.Get(session.LayerWBP)
	if wbp == nil || f.view.Zoom <= 1 && current != (recon.Region{}) {
		return current
	}
	grid := f.view.GridOf(wbp.Viewed())
	shape := grid.Shape
	point := grid.Voxel(f.view.Point)
	var start, size [2]int
	for axis := range 2 {
		size[axis] = min(trialSide, shape[axis]/2)
		if f.view.Zoom > 1 {
			size[axis] = min(int(float64(max(shape[0], shape[1]))/f.view.Zoom), shape[axis])
			point[axis] = grid.Voxel(f.view.Centre)[axis]
		}
		start[axis] = max(min(point[axis]-size[axis]/2, shape[axis]-size[axis]), 0)
	}
	return recon.Region{X: current.X + start[0], Y: current.Y + start[1], Width: size[0], Height: size[1]}
}

func (f *forms) showSessionAdvanced() {
	f.showAdvanced(f.session.Settings, func(chosen recon.Settings) {
		f.session.Configure(func(settings *recon.Settings) { *settings = chosen })
	})
}

// offerRestoring follows a refused export with an offer to restore the result's settings. It reports whether that is possible.
func (f *forms) offerRestoring(err error) (offered bool) {
	outdated, isOutdated := errors.AsType[*session.Outdated](err)
	if !isOutdated || outdated.Layer != f.session.Training.Result() || !f.session.Training.CanRestore() {
		return false
	}
	f.dialogs.show("This result is out of date", paragraph(sentence(err.Error())), func(m *modal) []*button {
		return append([]*button{m.button(restoreLabel, widget.MediumImportance, f.session.Restore)}, m.closeButton()...)
	})
	return true
}
