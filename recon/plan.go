package recon

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/reconcile"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// plan is a job that has passed its checks, with all that can be decided before any work. Nothing changes it once it is made.
type plan struct {
	Job
	layout  tomo.Layout
	held    *reconcile.Split // the held-out views, or nil
	network ddw.Plan
}

// newPlan checks a job and plans it. It allocates nothing large.
func newPlan(job Job) (plan, error) {
	if err := job.Settings.Check(); err != nil {
		return plan{}, err
	}
	if err := job.checkInput(); err != nil {
		return plan{}, job.named(err)
	}
	p, err := planFromSizes(job)
	if err != nil {
		return p, err
	}
	return p, cmp.Or(p.named(job.checkMask(p.layout.Thickness)), p.checkCTF())
}

// planFromSizes plans a job from the sizes of its volumes, without reading or checking their data.
func planFromSizes(job Job) (p plan, err error) {
	p.Job = job
	p.network, err = job.networkPlan()
	if err != nil {
		return p, err
	}
	if t := job.Tomograms; t != nil {
		measured := tomo.TiltRange{Low: t.WedgeLow, High: t.WedgeHigh}
		p.layout, err = tomo.TomogramLayout(imageops.BoxOf(t.Even), tomo.Region(job.Settings.Region), measured)
	} else {
		p.layout, err = job.seriesLayout()
	}
	p.layout.VoxelSize = job.input().VoxelSize
	p.layout.Origin = job.origin(p.layout)
	if err == nil && job.Settings.HoldOut {
		p.held, p.layout, err = reconcile.ChooseHeldOut(p.layout)
	}
	p.network = p.network.SuitedTo(p.layout.Working(), job.Series != nil, cmp.Or(job.Model, job.Continue) == nil)
	return p, p.named(err)
}

// newFitPlans plans jobs that train one model, with a network that suits all of their inputs.
func newFitPlans(jobs []Job) ([]plan, error) {
	if len(jobs) == 0 || jobs[0].Model != nil || jobs[0].method() != MethodDeepDeWedge {
		return nil, errors.New("there is nothing to train; give a job of --method ddw, with no model to apply")
	}
	var plans []plan
	for _, job := range jobs {
		p, err := newPlan(job)
		if err != nil {
			return nil, err
		}
		plans = append(plans, p)
		plans[0].network = plans[0].network.SuitedTo(p.layout.Working(), p.Series != nil, jobs[0].Continue == nil)
	}
	for i := range plans {
		plans[i].network = plans[0].network
	}
	return plans, nil
}

func (j Job) checkInput() error {
	input := j.Tomograms
	s := j.Settings
	switch {
	case input == nil:
		return j.Series.check()
	case j.Series != nil:
		return errors.New("the job has both a series and tomograms; give one of them")
	case j.method() != MethodDeepDeWedge:
		return fmt.Errorf("--method %s needs views, and this is a tomogram; choose --method ddw, or open the tilt series", s.Method)
	case s.EraseGold:
		return errors.New("gold is erased from views, and this is a tomogram; leave out that setting, or open the tilt series")
	case s.HoldOut || s.FlipAngles || len(s.Exclude) > 0:
		return errors.New("a tomogram has no views to hold out, exclude or flip; leave out that setting, or open the tilt series")
	case !(input.WedgeLow < input.WedgeHigh && input.WedgeLow >= -180 && input.WedgeHigh <= 180):
		return fmt.Errorf("%w: the measured range is %g° to %g°; give a wedge or angles", ErrNoWedge, input.WedgeLow, input.WedgeHigh)
	}
	for _, half := range j.tomogramHalves() {
		switch {
		case half == nil || min(half.NX, half.NY, half.NZ) < 1 || len(half.Data) != half.NX*half.NY*half.NZ:
			return errors.New("a tomogram is empty, or its data don't match its size; open it with OpenTomograms")
		case imageops.BoxOf(half) != imageops.BoxOf(input.Even):
			return errors.New("the halves differ in size; give two tomograms of the same region and binning")
		case !imageops.IsFinite(half):
			return errors.New("a tomogram holds NaN or infinity; open it with OpenTomograms, which repairs that")
		}
	}
	if s.Thickness != 0 && s.Thickness != input.Even.NZ {
		return fmt.Errorf("the tomogram is %d voxels thick, and that can't change; leave out the thickness", input.Even.NZ)
	}
	return nil
}

func (j Job) checkMask(thickness int) error {
	mask := j.Mask
	width, height := j.input().NX, j.input().NY
	if j.Series != nil {
		width, height = j.Series.FieldSize()
	}
	if mask != nil && (mask.NX != width || mask.NY != height || mask.NZ != thickness || len(mask.Data) != mask.NX*mask.NY*mask.NZ) {
		return fmt.Errorf("the mask is %d x %d x %d and the tomogram %d x %d x %d; give a mask of the tomogram's size and binning",
			mask.NX, mask.NY, mask.NZ, width, height, thickness)
	}
	return nil
}

// networkPlan follows the job's model if it has one, and otherwise its settings.
func (j Job) networkPlan() (ddw.Plan, error) {
	s := j.Settings
	choices := s.choices()
	model := cmp.Or(j.Model, j.Continue)
	design := choices.Design()
	if model != nil {
		design = model.header.Network
		switch {
		case j.Model != nil && j.Continue != nil:
			return ddw.Plan{}, errors.New("the job has a model to apply and one to train further; give one of them")
		case model.weights == nil:
			return ddw.Plan{}, errors.New("the model is empty; take one from a result or from a file")
		case s.FromScratch && design.Pretrained != "":
			return ddw.Plan{}, errors.New("the model started from the pretrained network, " +
				"and the settings ask for one from scratch; leave out one of the two")
		case j.method() != MethodDeepDeWedge:
			return ddw.Plan{}, fmt.Errorf("--method %s uses no model; leave out one of the two", s.Method)
		case cmp.Or(s.Recipe, recipeOf(design)) != recipeOf(design) || cmp.Or(choices.Kind, design.Kind) != design.Kind ||
			cmp.Or(s.Channels, design.Channels) != design.Channels || cmp.Or(s.Depth, design.Depth) != design.Depth:
			return ddw.Plan{}, fmt.Errorf("the model is a %s, and the settings ask for another; "+
				"leave out the recipe, network, channels and depth", model)
		}
	}
	// A checkpoint of ddw is given the large patch of ddw's tutorial, at which training would be slow.
	if j.Continue != nil && model.Steps() == 0 && design.Published {
		design.Patch = max(32, 4*design.Multiple())
	}
	if j.Continue != nil && s.Preset == PresetInstant {
		choices.Preset = ddw.Quick
	}
	p := choices.Plan(design, j.Model == nil)
	return p, p.Check()
}

func (s Settings) choices() ddw.Choices {
	presets := map[Preset]ddw.Preset{
		PresetInstant: ddw.Instant, PresetQuick: ddw.Quick, PresetStandard: ddw.Standard, PresetBest: ddw.Best,
	}
	return ddw.Choices{
		Preset: presets[cmp.Or(s.Preset, PresetStandard)], Published: s.Recipe == RecipePaper, FromScratch: s.FromScratch,
		Kind: unet.Kind(s.Network), Channels: s.Channels, Depth: s.Depth, Patch: s.Patch,
		Batch: s.Batch, Steps: s.Steps, Rate: s.LearningRate, Seed: s.Seed,
	}
}

func recipeOf(d ddw.Design) Recipe {
	if d.Published {
		return RecipePaper
	}
	return RecipeUnwedge
}

func (j Job) seriesLayout() (tomo.Layout, error) {
	series := j.Series
	s := j.Settings
	for _, view := range s.Exclude {
		if view < 0 || view >= len(series.Angles) {
			return tomo.Layout{}, fmt.Errorf("view %d can't be excluded: the series has views 1 to %d", view+1, len(series.Angles))
		}
	}
	var kept []int
	var angles []float64
	for view, angle := range series.Angles {
		if !slices.Contains(s.Exclude, view) && !slices.Contains(series.Excluded, view) {
			kept = append(kept, view)
			angles = append(angles, angle)
		}
	}
	switch {
	case len(kept) < 2:
		return tomo.Layout{}, fmt.Errorf("the exclusions leave %d of %d views, and a tomogram needs at least 2; exclude fewer",
			len(kept), len(series.Angles))
	case math.Abs(series.ZShift) > tomo.MaxSide:
		return tomo.Layout{}, fmt.Errorf("a z shift of %g is out of range; give at most %d voxels either way", series.ZShift, tomo.MaxSide)
	}
	if err := tomo.CheckAngles(angles); err != nil {
		return tomo.Layout{}, err
	}
	return tomo.SeriesLayout(tomo.LayoutRequest{
		Width: series.Views.NX, Height: series.Views.NY, Angles: series.Angles, Kept: kept, Corrections: &series.frame.Corrections,
		Field: series.field(), Region: tomo.Region(s.Region),
		Thickness: cmp.Or(s.Thickness, series.DefaultThickness()), ZShift: series.ZShift, XAxisTilt: series.XAxisTilt,
		Mirrored: j.IsMirrored(), Slab: series.FromCounts, Layered: s.Method == MethodWBP,
	})
}

// origin returns the origin for the result's header, in Å.
func (j Job) origin(l tomo.Layout) [3]float64 {
	origin := j.input().Origin
	unit := j.input().VoxelSize
	offsets := [3]float64{float64(l.Region.X), float64(l.Region.Y)} // in voxels
	if series := j.Series; series != nil {
		field := series.field()
		offsets = [3]float64{offsets[0] + field.X, offsets[1] + float64(field.Y), l.Box.Centre[2]}
		if j.Settings.Origin == OriginIMOD { // IMOD counts z from the tilt axis, and takes an unknown pixel size as 1.
			origin = [3]float64{origin[0] + series.frame.ToIMODOrigin[0], origin[1] + series.frame.ToIMODOrigin[1]}
			offsets[2] -= float64(l.Thickness) / 2
			unit = cmp.Or(unit, 1)
		}
	}
	for axis, offset := range offsets {
		origin[axis] += offset * unit
	}
	return origin
}

// input returns the stack or the first tomogram.
func (j Job) input() *mrcio.Volume {
	if j.Tomograms != nil {
		return j.Tomograms.Even
	}
	return j.Series.Views
}

// tomogramHalves returns the even and the odd tomogram, or a single tomogram twice.
func (j Job) tomogramHalves() [2]*mrcio.Volume {
	return [2]*mrcio.Volume{j.Tomograms.Even, cmp.Or(j.Tomograms.Odd, j.Tomograms.Even)}
}

func (j Job) method() Method { return cmp.Or(j.Settings.Method, MethodDeepDeWedge) }

func (j Job) strength() float64 { return *cmp.Or(j.Settings.Strength, new(DefaultStrength)) }

// errorf returns an error that begins with the input's name.
func (j Job) errorf(format string, args ...any) error { return j.named(fmt.Errorf(format, args...)) }

// named puts the input's name before an error.
func (j Job) named(err error) error {
	path := ""
	if j.Tomograms != nil {
		path = j.Tomograms.EvenPath
	} else if j.Series != nil {
		path = j.Series.StackPath
	}
	if err == nil || path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// reconciles reports whether the job corrects a network's estimate by the data. The published recipe doesn't.
func (p plan) reconciles() bool {
	return p.method() == MethodDeepDeWedge && p.network.Method().ModelsViews()
}

// applying returns how a model is applied. Training may have settled on another contrast or fewer passes than were planned.
func (p plan) applying(model *Model) ddw.Plan {
	applied := p.network
	if p.Model == nil {
		applied.Design = model.header.Network
	}
	return applied
}

// needsWBP reports whether the job makes a WBP: as its result, beside it, or for the score of held-out views.
func (p plan) needsWBP() bool { return !p.VolumeOnly || p.method() == MethodWBP || p.Settings.HoldOut }

func (p plan) beadUse() clean.BeadUse {
	switch {
	case p.Settings.EraseGold:
		return clean.EraseBeads
	case p.reconciles():
		return clean.SetBeadsAside
	}
	return clean.IgnoreBeads
}

// workingMask returns the job's mask as it lies in the working volume, or nil if there is none.
func (p plan) workingMask() (*mrcio.Volume, error) {
	if p.Mask == nil {
		return nil, nil
	}
	mask := p.layout.WorkingMask(p.Mask)
	if !slices.ContainsFunc(mask.Data, func(value float32) bool { return value != 0 }) {
		return nil, p.errorf("the mask selects nothing in the region; give another mask or region")
	}
	return mask, nil
}

// label returns the words that say how a volume was made. An MRC label holds 80 characters.
func (p plan) label(method string) string {
	if p.Series == nil {
		return fmt.Sprintf("Unwedge %s: %s", Version, method)
	}
	return fmt.Sprintf("Unwedge %s: %s, %d views", Version, method, len(p.layout.Kept))
}
