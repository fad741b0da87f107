package discover

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/locate"
)

// These are the standard errors of a defocus, as shares of it.
const (
	oneForAllDoubt = 0.03 // The focus varies this much from view to view.
	tomogramDoubt  = 0.1  // The defocus varies this much among the tilted views that went into a voxel.
	targetDoubt    = 0.15 // Autofocus is done beside the specimen, and at another height.
	voltageDoubt   = 0.15 // The wavelength at 200 kV is 27% longer than at 300.
)

var errLonePhaseShift = errors.New(
	"a phase shift goes with a defocus that is given, since files and rings have their own; give both or neither")

// Imaging is what the files and the options say of the contrast transfer.
type Imaging struct {
	Optics       ctf.Optics
	VoltageKnown bool
	Transfer     *ctf.Transfer // with the azimuths of the stack as it is; nil if nothing gives a defocus
	// Err says why a defocus file that was found, and not named, can't be used. It stops only a job that needs the file.
	Err       error
	Corrected string // the sign that the CTF was corrected already, if there is one
}

// imaging returns the optics of the options, or else of a defocus file, or else the usual ones. The voltage is the stack's, or 0.
func (o Options) imaging(file *mrcio.DefocusFile, voltage float64) Imaging {
	usual := ctf.UsualOptics()
	voltage = cmp.Or(o.Voltage, *cmp.Or(file.Voltage, &voltage))
	return Imaging{VoltageKnown: voltage > 0, Optics: ctf.Optics{
		Voltage: cmp.Or(voltage, usual.Voltage), Cs: *cmp.Or(o.Cs, file.Cs, &usual.Cs),
		AmplitudeContrast: *cmp.Or(o.AmplitudeContrast, file.AmplitudeContrast, &usual.AmplitudeContrast),
	}}
}

// givenImaging returns what the options and a file's header say, with one defocus for a count of views if the options give one.
func (o Options) givenImaging(path string, labels []string, voltage float64, views int, doubt float64) (Imaging, error) {
	imaging := o.imaging(&mrcio.DefocusFile{}, voltage)
	if sign := locate.WhyCTFCorrected(path, labels); o.CTFCorrected.Or(sign != "") {
		imaging.Corrected = cmp.Or(sign, "the settings say so")
	}
	if o.Defocus > 0 {
		defocus := mrcio.Defocus{Mean: 1e4 * o.Defocus, PhaseShift: o.PhaseShift}
		imaging.Transfer = ctf.Uniform(imaging.Optics, defocus, views, doubt, "the settings")
	} else if o.PhaseShift > 0 {
		return imaging, errLonePhaseShift
	}
	return imaging, nil
}

// chooseImaging takes the defocus from the options, or else from a file.
func chooseImaging(s *Series, report *Report) (Imaging, error) {
	options := s.Options
	imaging, err := options.givenImaging(s.Files.Stack, s.Header.Labels, s.Voltage, s.Header.NZ, oneForAllDoubt)
	switch {
	case err != nil:
		return imaging, err
	case options.Defocus > 0 && options.DefocusPath != "":
		return imaging, fmt.Errorf("%s: both this defocus file and a defocus are given; give one of them", options.DefocusPath)
	case options.Defocus == 0 && s.Files.Defocus != "":
		if fromFile, err := readDefocus(s, report); err == nil {
			fromFile.Corrected = imaging.Corrected
			imaging = fromFile
		} else {
			imaging.Err = err
		}
	case options.Defocus == 0 && s.Project != nil && s.Project.Defoci != nil:
		corrected := imaging.Corrected
		imaging = projectImaging(s, report)
		imaging.Corrected = corrected
	}
	if imaging.Transfer != nil && !imaging.VoltageKnown {
		imaging.Transfer.Doubt = voltageDoubt
	}
	if options.DefocusPath != "" {
		return imaging, imaging.Err
	}
	return imaging, nil
}

// targetDefocus returns the defocus that the microscope aimed for, in Å, or 0 if that is unknown.
func targetDefocus(s *Series) float64 {
	if s.Mdoc == nil || !(s.Mdoc.TargetDefocus <= mrcio.MaxDefocus) {
		return 0
	}
	return s.Mdoc.TargetDefocus
}

// targetTransfer returns the CTF at the target defocus, or nil if the target is unknown or near focus. A series near focus may have
// had a phase plate or a stain, which no .mdoc records, and its coarse contrast then needs no restoring.
func targetTransfer(s *Series) *ctf.Transfer {
	const least = 1.5e4 // Å
	if targetDefocus(s) < least {
		return nil
	}
	return ctf.Uniform(s.Imaging.Optics, mrcio.Defocus{Mean: targetDefocus(s)}, s.Header.NZ, targetDoubt,
		"the .mdoc's target, as the views show no rings")
}
