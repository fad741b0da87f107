package discover

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/locate"
)

// Standard errors of a defocus, as shares of it.
const (
	oneForAllDoubt = 0.03 // focusing varies so much from view to view
	tomogramDoubt  = 0.1  // and across the tilted views that went into a voxel
	targetDoubt    = 0.15 // Autofocus is done beside the specimen, and at another height.
	voltageDoubt   = 0.15 // The wavelength at 200 kV is 27% longer than at 300.
)

var errLonePhaseShift = errors.New("a phase shift goes with a defocus that is given, since files and rings have their own; give both or neither")

// Imaging is what the files and the options say of the contrast transfer.
type Imaging struct {
	Optics       ctf.Optics
	VoltageKnown bool
	Transfer     *ctf.Transfer // with the azimuths of the stack as it is; nil if nothing gives a defocus
	// Err is why a defocus file that was only found can't be used. It stops only a job that needs the file.
	Err       error
	Corrected string // the sign that the CTF was corrected already, if there is one
}

// optics lets the options overrule a file's comments, and those the usual values.
func (o Options) optics(file *mrcio.DefocusFile, voltage float64) Imaging {
	usual, voltage := ctf.UsualOptics(), cmp.Or(o.Voltage, *cmp.Or(file.Voltage, &voltage))
	return Imaging{VoltageKnown: voltage > 0, Optics: ctf.Optics{
		Voltage: cmp.Or(voltage, usual.Voltage), Cs: *cmp.Or(o.Cs, file.Cs, &usual.Cs),
		AmplitudeContrast: *cmp.Or(o.AmplitudeContrast, file.AmplitudeContrast, &usual.AmplitudeContrast),
	}}
}

func (o Options) uniformTransfer(optics ctf.Optics, views int, doubt float64) *ctf.Transfer {
	return ctf.Uniform(optics, mrcio.Defocus{Mean: 1e4 * o.Defocus, PhaseShift: o.PhaseShift}, views, doubt, "the settings")
}

// defocusDoubt is that of a series' defocus at a known voltage. A file's has none.
func (o Options) defocusDoubt() float64 {
	if o.Defocus > 0 {
		return oneForAllDoubt
	}
	return 0
}

// whyCorrected lets the option overrule a sign.
func (o Options) whyCorrected(sign string) string {
	if !o.CTFCorrected.Or(sign != "") {
		return ""
	}
	return cmp.Or(sign, "the settings say so")
}

// chooseDefocus takes the option, or else a file.
func (s *Series) chooseDefocus() error {
	options, path := s.Options, s.Files.Defocus
	s.Imaging = options.optics(&mrcio.DefocusFile{}, s.Voltage)
	switch {
	case options.Defocus > 0 && options.DefocusPath != "":
		return fmt.Errorf("%s: both this defocus file and a defocus are given; give one of them", options.DefocusPath)
	case options.PhaseShift > 0 && options.Defocus == 0:
		return errLonePhaseShift
	case options.Defocus > 0:
		s.Imaging.Transfer = options.uniformTransfer(s.Imaging.Optics, s.Header.NZ, options.defocusDoubt())
	case path != "":
		s.Imaging.Err = s.readDefocus(path)
	}
	s.Imaging.Corrected = options.whyCorrected(locate.WhyCTFCorrected(s.Files.Stack, s.Header.Labels))
	if t := s.Imaging.Transfer; t != nil && !s.Imaging.VoltageKnown {
		t.Doubt = voltageDoubt
	}
	if options.DefocusPath != "" {
		return s.Imaging.Err
	}
	return nil
}

// targetDefocus is what the microscope aimed for, in Å, or 0 if that is unknown.
func (s *Series) targetDefocus() float64 {
	if s.Mdoc == nil || !(s.Mdoc.TargetDefocus <= mrcio.MaxDefocus) {
		return 0
	}
	return s.Mdoc.TargetDefocus
}

// targetTransfer is that which the microscope aimed for, or nil. Near focus there may have been a
// phase plate or a stain, which no .mdoc tells of, and with those the coarse contrast needs no restoring.
func (s *Series) targetTransfer() *ctf.Transfer {
	const least = 1.5e4 // Å
	if s.targetDefocus() < least {
		return nil
	}
	return ctf.Uniform(s.Imaging.Optics, mrcio.Defocus{Mean: s.targetDefocus()}, s.Header.NZ, targetDoubt,
		"the .mdoc's target, as the views show no rings")
}

// chooseDefocus takes the option.
func (t *Tomograms) chooseDefocus() error {
	t.Imaging = t.Options.optics(&mrcio.DefocusFile{}, 0)
	t.Imaging.Corrected = t.Options.whyCorrected(locate.WhyCTFCorrected(t.EvenPath, t.Header.Labels))
	if t.Options.Defocus > 0 {
		t.Imaging.Transfer = t.Options.uniformTransfer(t.Imaging.Optics, 1, tomogramDoubt)
	} else if t.Options.PhaseShift > 0 {
		return errLonePhaseShift
	}
	return nil
}
