package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// These types describe the contrast transfer function.
type (
	// CTF holds a series' optics and the defocus of each view.
	CTF = ctf.Transfer
	// Optics holds the microscope's constants, which all views of a series share.
	Optics = ctf.Optics
	// CTFEstimate is the result of fitting the Thon rings of a series.
	CTFEstimate = ctf.Estimate
)

// ErrNoRings says that the views don't show their defocus.
var ErrNoRings = ctf.ErrNoRings

// ErrNoVoltage refuses work that a guess of the voltage would make wrong.
var ErrNoVoltage = errors.New("the voltage is unknown")

// CTFMode says what is done about the contrast transfer.
type CTFMode string

// In every mode but CTFOff, DeepDeWedge corrects the CTF if that is known. The last three correct the WBP too.
const (
	CTFAuto   CTFMode = "auto"
	CTFOff    CTFMode = "off"
	CTFFlip   CTFMode = "flip"
	CTFWarp   CTFMode = "deconv-warp"
	CTFIsoNet CTFMode = "deconv-isonet"
)

// CTFModes lists the modes, the default first.
func CTFModes() []CTFMode { return []CTFMode{CTFAuto, CTFOff, CTFFlip, CTFWarp, CTFIsoNet} }

func (m CTFMode) deconvolves() bool { return m == CTFWarp || m == CTFIsoNet }

func (m CTFMode) correctsWBP() bool { return m == CTFFlip || m.deconvolves() }

// OpenForCTF is [Open] for [MeasureCTF] alone. It also takes images that are no tilt series.
func OpenForCTF(path string, options OpenOptions) (*RawSeries, error) {
	if err := Check(options, Settings{}); err != nil {
		return nil, err
	}
	series, err := discover.OpenForRings(path, options)
	if err != nil {
		return nil, err
	}
	return &RawSeries{Series: series}, nil
}

// MeasureCTF fits the Thon rings of a series' unbinned views. Its error is [ErrNoRings] if they have none.
func MeasureCTF(ctx context.Context, raw *RawSeries, work Work) (*CTFEstimate, error) {
	if err := CheckMemory(raw.Files.Stack, ringBytes(raw.Header)); err != nil {
		return nil, err
	}
	raw, work, err := sumMovies(ctx, raw, work)
	if err != nil {
		return nil, err
	}
	pool := parallel.New(work.Threads)
	defer pool.Close()
	estimate, err := raw.MeasureRings(ctx, pool, raw.Angles, raw.AxisTransforms(), work.OnProgress)
	if err == nil && !raw.KnowsVoltage(estimate) {
		return nil, fmt.Errorf("%s: %w, and the same rings mean a defocus that is 27%% greater at 300 kV than at 200; give it",
			raw.Files.Stack, ErrNoVoltage)
	}
	return estimate, err
}

// imaging returns what opening learned of the optics and the defocus. An input that was made in memory has only its CTF.
func (j Job) imaging() (imaging discover.Imaging) {
	if t := j.Tomograms; t != nil {
		return discover.Imaging{Transfer: t.CTF, Corrected: t.CTFCorrected, VoltageKnown: true}
	}
	imaging.VoltageKnown = true
	if raw := j.Series.Raw; raw != nil {
		imaging = raw.Imaging
	}
	imaging.Transfer = j.Series.CTF
	return imaging
}

// restoresCTF reports whether the network gets data with their CTF undone, provided that the CTF is known.
// Tomograms whose phases were flipped are still corrected, since their amplitudes haven't been restored.
func (p plan) restoresCTF() bool {
	return p.Settings.CTF != CTFOff && p.reconciles() && (p.Model == nil || p.Model.knowsRestoredCTF()) &&
		(p.Tomograms != nil || p.imaging().Corrected == "")
}

// checkCTF refuses a correction that can't be made, before any work.
func (p plan) checkCTF() error {
	mode := p.Settings.CTF
	imaging := p.imaging()
	views := 1
	if p.Series != nil {
		views = len(p.Series.Angles)
	}
	switch {
	case !mode.correctsWBP() && !p.restoresCTF():
		return nil
	case mode.deconvolves() && p.Settings.DeconvHighPass > 0 && (p.Settings.DeconvHighPass > 1) != (mode == CTFWarp):
		return errors.New("--deconv-highpass: give Å for --ctf deconv-warp, as in 300, " +
			"and a share of the Nyquist frequency for --ctf deconv-isonet, as in 0.02")
	case imaging.Err != nil:
		return fmt.Errorf("%w. Or, to go without it, set --ctf to off", imaging.Err)
	case mode.correctsWBP() && p.method() == MethodSIRT:
		return fmt.Errorf("--ctf %s is for a WBP; leave it out, or choose --method wbp", mode)
	case p.Series == nil && imaging.Transfer != nil && p.Tomograms.Deconvolved:
		return p.errorf("it was deconvolved already, and would be twice; leave out the defocus, or give the tomogram as it was before")
	case mode == CTFFlip && p.Series == nil:
		return errors.New("phases are flipped in views, and this is a tomogram; set --ctf to auto, or open the tilt series")
	case imaging.Transfer != nil && p.layout.VoxelSize == 0:
		return p.errorf("correcting the CTF needs the pixel size, which is unknown; give it (--pixel-size), or set --ctf to off")
	}
	return p.named(imaging.Transfer.Check(views))
}

// ctfCorrections says how a job corrects the contrast transfer. Each field is nil if the job has no use for it.
type ctfCorrections struct {
	transfer  *CTF
	restoring *ctf.Correction // of the views that DeepDeWedge takes
	flipping  *ctf.Correction // of the views that the WBP takes
}

// findCTF returns the corrections that a job asks for. If no file gives the defocus, it measures that from the Thon rings.
func findCTF(ctx context.Context, pool *parallel.Pool, p plan, r *report) (c ctfCorrections, err error) {
	mode := p.Settings.CTF
	imaging := p.imaging()
	restores := p.restoresCTF()
	flips := mode == CTFFlip && imaging.Corrected == ""
	if imaging.Corrected != "" && p.Series != nil && (mode == CTFFlip || mode != CTFOff && p.reconciles() && imaging.Transfer != nil) {
		r.warnOf(p, "its CTF was corrected already (%s), and isn't again; if that is wrong, set --ctf-corrected to no", imaging.Corrected)
	}
	if !restores && p.wbpCorrection() == "" {
		return c, nil
	}
	c.transfer = imaging.Transfer
	var estimate *CTFEstimate
	if s := p.Series; s != nil && s.Raw != nil {
		c.transfer, estimate, err = s.Raw.CompleteTransfer(ctx, pool, c.transfer, s.Angles, s.Transforms)
		if err != nil {
			return c, err
		}
		imaging.VoltageKnown = s.Raw.KnowsVoltage(estimate)
	}
	// At a wrong voltage, a correction of the signs does good up to the third zero, and harm beyond it.
	const safeZeros = 2
	switch {
	case c.transfer == nil && mode.correctsWBP():
		return c, p.errorf("--ctf %s needs the defocus, which no file gives and no rings show; "+
			"give it (--defocus), or a defocus file", mode)
	case c.transfer == nil && p.Model != nil && p.Model.header.CTFRestored:
		r.warnOf(p, "its defocus is unknown, so its CTF stays uncorrected, unlike in the model's data; "+
			"give the defocus (--defocus) for more detail")
		return c, nil
	case c.transfer == nil:
		return c, nil
	case !imaging.VoltageKnown && p.wbpCorrection() != "" && c.transfer.Zeros(p.layout.VoxelSize) > safeZeros:
		return c, p.errorf("%w, and no rings tell it, but --ctf %s needs it for voxels this small; give it", ErrNoVoltage, mode)
	case !imaging.VoltageKnown:
		r.warnOf(p, "the voltage is unknown, so the CTF is corrected roughly, as at 300 kV; give the voltage (--voltage) for more detail")
	}
	if restores && p.Series != nil {
		c.restoring = c.transfer.Correction(p.Series.Angles, p.layout.VoxelSize, p.IsMirrored())
	}
	if flips {
		c.flipping = c.transfer.Correction(p.Series.Angles, p.layout.VoxelSize, p.IsMirrored())
	}
	r.record.CTF = cmp.Or(r.record.CTF, c.evidence(p, estimate)) // Of several series, the first is recorded.
	return c, nil
}

// evidence describes the corrections for the record. The estimate is nil unless the rings were measured.
func (c ctfCorrections) evidence(p plan, estimate *CTFEstimate) *evidence.CTF {
	found := c.transfer.Evidence()
	if estimate != nil {
		found.Rings = &estimate.Rings
		found.Slope = evidence.SlopeOf(estimate.Hand, p.IsMirrored())
	}
	if p.restoresCTF() {
		found.Corrections = append(found.Corrections, "undone for DeepDeWedge")
	}
	if correction := p.wbpCorrection(); correction != "" {
		found.Corrections = append(found.Corrections, correction+" in the WBP")
	}
	if layers := len(c.flipping.Layers(p.layout.Geometry.NZ)); layers > 1 {
		found.Layers = layers
	}
	return found
}

// wbpCorrection returns a word for the correction of the WBP, or "" if there is none.
func (p plan) wbpCorrection() string {
	switch mode := p.Settings.CTF; {
	case mode.deconvolves():
		return "deconvolved"
	case mode == CTFFlip && p.imaging().Corrected == "":
		return "phase-flipped"
	}
	return ""
}

// deconvolve filters the working volume's WBP in place, if the job asks for that.
func deconvolve(ctx context.Context, pool *parallel.Pool, p plan, transfer *CTF, volume *mrcio.Volume) error {
	s := p.Settings
	if !s.CTF.deconvolves() {
		return nil
	}
	d := ctf.WarpDeconvolution()
	if s.CTF == CTFIsoNet {
		d = ctf.IsoNetDeconvolution()
	}
	d.Strength = *cmp.Or(s.DeconvStrength, &d.Strength)
	d.Falloff = *cmp.Or(s.DeconvFalloff, &d.Falloff)
	d.HighPass = cmp.Or(s.DeconvHighPass, d.HighPass)
	volume.VoxelSize = p.layout.VoxelSize
	return d.Apply(ctx, pool, volume, transfer.Optics, transfer.Median(), p.imaging().Corrected != "")
}
