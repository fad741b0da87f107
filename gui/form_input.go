package gui

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

const halvesLine = "Halves are two tomograms of one specimen, made from even and odd frames or views."

// preparation is the options of a tilt series that name no file.
func (f settingsForm) preparation() []page {
	return []page{
		f.page("Views", "bin", "pixel-size", "counts", "hot-pixels", "dark-views", "dose-weight", "dose"),
		f.page("Geometry", "align", "tilt-axis", "position", "tilt-offset", "x-axis-tilt", "z-shift", "angle-unit", "insist"),
		f.page("CTF", "defocus", "voltage", "cs", "amplitude-contrast", "phase-shift", "ctf-corrected"),
	}
}

// formOf edits an origin's options, and shows what was found if it is the open one.
func (w *window) formOf(origin *session.Origin) settingsForm {
	f := settingsForm{w: w, table: recon.Table(&origin.Options, nil), folder: filepath.Dir(origin.Path)}
	if input := w.session.Input; input != nil && input.Origin.Path == origin.Path {
		f.found = input.Found()
	}
	return f
}

// showPreparation lets the user overrule how an input is read.
func (w *window) showPreparation(origin session.Origin) {
	if origin.Tomograms != nil {
		w.showTomogramForm(origin, halvesLine)
		return
	}
	f := w.formOf(&origin)
	w.showOpenForm("Prepare "+origin.Name(), "Grey values are what was found, and where. Type over one to overrule it. The files are read again, and never changed.",
		&origin, append(f.preparation(), f.page("Files", "angles", "align-file", "mdoc", "tilt-com", "defocus-file", "odd"))...)
}

func (w *window) showOpenForm(title, intro string, origin *session.Origin, pages ...page) {
	w.showForm(title, intro, "Open", func() error {
		err := recon.Check(origin.Options, recon.Settings{})
		if err == nil {
			w.session.Open.Input(*origin)
		}
		return err
	}, pages...)
}

func (w *window) showTomogramForm(origin session.Origin, intro string) {
	folder, options := filepath.Dir(origin.Path), *origin.Tomograms
	origin.Tomograms = &options
	if options.Wedge == 0 && options.AnglesPath == "" {
		options.Wedge = 60
	}
	rows := settingsForm{w: w, table: recon.Table(&options, nil), folder: folder}.page("", "wedge", "angles", "angle-unit", "pixel-size", "defocus", "voltage", "ctf-corrected", "insist").options
	readAngles := rows[1].read
	rows[1].read = func() error {
		err := readAngles()
		if options.AnglesPath != "" { // They take the wedge's place.
			options.Wedge = 0
		}
		return err
	}
	other := setting.Setting{Value: setting.File(&origin.Options.OddPath), Unset: "none", Help: "without it, only a saved model can be applied"}
	w.showOpenForm("Refine "+origin.Name(), intro, &origin, page{options: slices.Insert(rows, 2, w.fileOption("Other half", other, "", folder))})
}

// offerRemedy asks for what would get past a failure to open, if anything would.
func (w *window) offerRemedy(err error) (offered bool) {
	obstacle, isObstacle := errors.AsType[*session.Obstacle](err)
	if !isObstacle {
		return false
	}
	origin, intro := obstacle.Origin, sentence(err.Error())
	if errors.Is(err, recon.ErrContradicted) {
		w.offerInsisting(origin, intro)
		return true
	}
	if origin.Tomograms != nil {
		if errors.Is(err, recon.ErrNoWedge) {
			intro = halvesLine + " Say how wide their missing wedge is."
		}
		w.showTomogramForm(origin, intro)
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
	case errors.Is(err, recon.ErrNoDose):
		names = []string{"dose", "dose-weight"}
	default:
		return false
	}
	w.showOpenForm(origin.Name()+" needs an answer", intro, &origin, w.formOf(&origin).page("", names...))
	return true
}

// offerInsisting lets the user put right what the data contradict, or overrule them.
func (w *window) offerInsisting(origin session.Origin, cause string) {
	w.showModal("The data don't fit", paragraph(cause), func(m *modal) []*button {
		m.accept = func() {
			m.close()
			w.showPreparation(origin)
		}
		insist := w.newButton("Open anyway", nil, func() {
			m.close()
			if origin.Tomograms == nil {
				origin.Options.Insist = true
			} else {
				origin.Tomograms = new(*origin.Tomograms)
				origin.Tomograms.Insist = true
			}
			w.session.Open.Input(origin)
		})
		return append([]*button{insist}, m.acceptButtons("Prepare…")...)
	})
}
