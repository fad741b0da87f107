package gui

import (
	"errors"
	"path/filepath"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

const (
	automatic = "Automatic"
	found     = "Beside the stack"

	halvesLine = "Halves are two tomograms of one specimen, made from even and odd frames or views."
)

// preparation has a row for each option of a tilt series that names no file.
type preparation struct {
	bin, pixelSize, counts, hotPixels, darkViews, doseWeight, dose option
	alignment, axis, unit, offset, xTilt, zShift, insist           option
}

func newPreparation(o *recon.OpenOptions) preparation {
	guess := func(name, help string, value *recon.Guess) option {
		return choiceOption(name, help, value, []recon.Guess{"", recon.GuessYes, recon.GuessNo}, automatic, "Yes", "No")
	}
	return preparation{
		bin:        wholeOption("Binning", "A large raw stack is binned to 10 to 15 Å a pixel.", automatic, &o.Bin),
		pixelSize:  pixelSizeOption(&o.PixelSize),
		counts:     guess("Counts", "Take the logarithm, and normalise each view.", &o.Counts),
		hotPixels:  guess("Hot pixels", "Replace hot and dead pixels.", &o.HotPixels),
		darkViews:  guess("Dark views", "Leave them out.", &o.DarkViews),
		doseWeight: switchOption("Dose weighting", "Dampen the fine detail of the later views.", &o.DoseWeight),
		dose:       numberOption("Dose a view", "In e/Å², for dose weighting.", "From the sidecars", &o.DosePerView),
		alignment: choiceOption("Alignment", "A stack that is aligned already is left as it is.", &o.Alignment,
			[]recon.Alignment{"", recon.AlignmentNone, recon.AlignmentFile, recon.AlignmentCoarse}, automatic, "None", "From the file", "Coarse"),
		axis:   optionalOption("Tilt axis", "Degrees from y in the raw views, for a coarse alignment.", "From the mdoc", &o.TiltAxis),
		unit:   unitOption(&o.AngleUnit),
		offset: optionalOption("Tilt offset", "Degrees to add to each angle.", "From tilt.com", &o.TiltOffset),
		xTilt:  optionalOption("X-axis tilt", "Degrees that level the specimen: minus IMOD's XAXISTILT.", "From tilt.com", &o.XAxisTilt),
		zShift: optionalOption("Z shift", "Voxels from the tilt axis up to the volume's centre.", "From tilt.com", &o.ZShift),
		insist: insistOption(&o.Insist),
	}
}

func pixelSizeOption(size *float64) option {
	return numberOption("Pixel size", "In Å, before binning.", "From the header", size)
}

func insistOption(insist *bool) option {
	return switchOption("Insist", "Go on even where the data contradict a file or a setting.", insist)
}

func unitOption(unit *recon.AngleUnit) option {
	return choiceOption("Angles are in", "A choice takes the angles as they are written.", unit,
		[]recon.AngleUnit{"", recon.Degrees, recon.Radians}, automatic, "Degrees", "Radians")
}

func (p preparation) pages() []page {
	return []page{
		{"Views", []option{p.bin, p.pixelSize, p.counts, p.hotPixels, p.darkViews, p.doseWeight, p.dose}},
		{"Geometry", []option{p.alignment, p.axis, p.unit, p.offset, p.xTilt, p.zShift, p.insist}},
	}
}

func (w *window) anglesOption(origin *session.Origin) option {
	return w.fileOption("Tilt angles", "A list of angles, an mdoc or an aln file.", found, filepath.Dir(origin.Path), &origin.Options.AnglesPath)
}

// showPreparation lets the user overrule how an input is read.
func (w *window) showPreparation(origin session.Origin) {
	if origin.Tomograms != nil {
		w.showTomogramForm(origin, halvesLine)
		return
	}
	folder, options := filepath.Dir(origin.Path), &origin.Options
	files := page{"Files", []option{
		w.anglesOption(&origin),
		w.fileOption("Alignment file", "IMOD's xf or AreTomo's aln.", found, folder, &options.AlignmentPath),
		w.fileOption("Mdoc", "For the pixel size, the axis and the doses.", found, folder, &options.MdocPath),
		w.fileOption("tilt.com", "For the thickness, the offsets and excluded views.", found, folder, &options.TiltComPath),
		w.fileOption("Odd frames", "A second stack, from the other half of each movie.", "None", folder, &options.OddPath),
	}}
	w.showOpenForm("Prepare "+origin.Name(), "The file is read again, and never changed. The CTF is not corrected.", &origin, append(newPreparation(options).pages(), files)...)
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
	angles := w.fileOption("Tilt angles", "A file of them takes the place of the wedge.", "None", folder, &options.AnglesPath)
	readAngles := angles.read
	angles.read = func() error {
		err := readAngles()
		if options.AnglesPath != "" {
			options.Wedge = 0
		}
		return err
	}
	w.showOpenForm("Refine "+origin.Name(), intro, &origin, page{options: []option{
		numberOption("Missing wedge", "Its full width in degrees: 60 for tilts of ±60°.", "", &options.Wedge), angles,
		w.fileOption("Other half", "Without it, only a saved model can be applied.", "None", folder, &origin.Options.OddPath),
		unitOption(&options.AngleUnit), pixelSizeOption(&options.PixelSize), insistOption(&options.Insist),
	}})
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
	var options []option
	switch p := newPreparation(&origin.Options); {
	case errors.Is(err, recon.ErrNoAngles), errors.Is(err, recon.ErrAngleCount), errors.Is(err, recon.ErrAngleConflict):
		options = []option{w.anglesOption(&origin)}
	case errors.Is(err, recon.ErrRadians):
		origin.Options.AngleUnit = recon.Radians
		options = []option{unitOption(&origin.Options.AngleUnit)}
	case errors.Is(err, recon.ErrAngleRange):
		options = []option{p.offset, p.unit}
	case errors.Is(err, recon.ErrNoTiltAxis):
		options = []option{p.axis, p.alignment}
	case errors.Is(err, recon.ErrPixelSize):
		options = []option{p.pixelSize}
	case errors.Is(err, recon.ErrNoDose):
		options = []option{p.dose, p.doseWeight}
	default:
		return false
	}
	w.showOpenForm(origin.Name()+" needs an answer", intro, &origin, page{options: options})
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
