package recon

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// scratchPixels bounds the full-size views that are worked on at one time, to 1 GiB.
const scratchPixels = 1 << 28

// prepareViews does the work on the pixels.
func (o *opening) prepareViews() error {
	o.pool = parallel.New(min(cmp.Or(o.options.Threads, runtime.GOMAXPROCS(0)), max(1, scratchPixels/(o.header.NX*o.header.NY))))
	defer o.pool.Close()
	stacks, err := o.loadStacks(0, 0.6)
	if err != nil {
		return err
	}
	if err := o.examine(stacks); err != nil {
		return err
	}
	// each does one step to all the stacks.
	each := func(from, to float64, step func(prepare.Runner, *mrcio.Volume) error) error {
		share := (to - from) / float64(len(stacks.all()))
		for i, stack := range stacks.all() {
			if err := step(o.runner(from+float64(i)*share, from+float64(i+1)*share), stack); err != nil {
				return err
			}
		}
		return nil
	}
	if o.series.FromCounts {
		o.did("took the logarithm of the counts, and set each view's mean to 0")
		if err := each(0.62, 0.7, func(r prepare.Runner, stack *mrcio.Volume) error { return r.Logarithm(stack, o.countOffset) }); err != nil {
			return err
		}
	}
	transforms, err := o.finalTransforms(o.runner(0.7, 0.8), stacks)
	if err == nil && transforms != nil {
		err = each(0.8, 0.9, func(r prepare.Runner, stack *mrcio.Volume) error { return o.align(r, stack, transforms) })
	}
	if err == nil && o.doses != nil {
		o.did("weighted the views by their dose, up to %.4g e/Å²", slices.Max(o.doses))
		voltage := cmp.Or(cmp.Or(o.mdoc, &mrcio.Mdoc{}).Voltage, o.header.Voltage)
		err = each(0.9, 1, func(r prepare.Runner, stack *mrcio.Volume) error { return r.WeighByDose(stack, o.doses, voltage) })
	}
	if err != nil {
		return err
	}
	for _, stack := range stacks.all() {
		stack.Origin = prepare.Origin(o.header, o.pixelSize, o.bin, prepare.SwapsSides(transforms))
	}
	o.series.Views = stacks.views()
	if stacks.halves != nil {
		o.series.FrameHalves = [2]*mrcio.Volume(stacks.halves)
	}
	if stacks.halves != nil && stacks.whole != nil {
		prepare.CentreHalves(stacks.halves[0], stacks.halves[1], stacks.whole)
	}
	if o.options.OnProgress != nil {
		o.options.OnProgress(1)
	}
	return o.placeTomogram(transforms)
}

// examine decides what the values are, and tests what the files say against the views.
func (o *opening) examine(stacks loaded) error {
	if err := o.checkHalves(stacks); err != nil {
		return err
	}
	views, runner := stacks.views(), o.runner(0.6, 0.62)
	levels, err := runner.Levels(views)
	if err != nil {
		return err
	}
	counts := o.judgeCounts(levels, stacks.findings)
	if err := o.reviewRepairs(stacks); err != nil {
		return err
	}
	if err := o.leaveOutUnusable(views, counts); err != nil || o.options.Insist {
		return err
	}
	probe, err := runner.NewProbe(views)
	if err != nil {
		return err
	}
	chain, err := o.checkAngles(probe, counts)
	if err != nil || chain == nil {
		return err
	}
	if chain.IsStill() {
		return contradiction("%s: its views show the same picture at every tilt, but for their noise; export the tilt series again", o.files.Stack)
	}
	return o.checkAlignment(chain)
}

// runner reports a step's progress as a part of the whole.
func (o *opening) runner(from, to float64) prepare.Runner {
	runner := prepare.Runner{Pool: o.pool, Interrupted: o.options.Interrupted}
	if o.options.OnProgress != nil {
		runner.OnProgress = func(fraction float64) { o.options.OnProgress(min(to, from+fraction*(to-from))) }
	}
	return runner
}

// isLarge tells views of a detector's size from those of a quick simulation.
func (o *opening) isLarge() bool { return min(o.header.NX, o.header.NY) >= 512 }

// judgeCounts decides whether the views are counts, and returns their levels as counts.
func (o *opening) judgeCounts(levels []prepare.Level, findings []prepare.Findings) []prepare.Level {
	series, source := o.series, o.files.TiltCom
	takesLog := o.tiltCom != nil && o.tiltCom.Log != nil
	if takesLog {
		o.countOffset = *o.tiltCom.Log
	}
	if o.countOffset == 0 && !o.learnt.wrapped {
		o.countOffset, source = prepare.SignedOffset(o.header, levels, series.Angles), o.files.Stack
	}
	levels = prepare.WithOffset(levels, o.countOffset)
	// A simulation may be positive, or stored as integers, or large, and must keep its values.
	// So bright views need a second sign, from their physics or from their files.
	byPhysics := prepare.DimWithTilt(levels, series.Angles) || prepare.Flicker(levels, series.Angles) ||
		prepare.AreFaint(levels) && prepare.HaveShotNoise(findings)
	byFiles := takesLog || o.fromMicroscope() && o.isLarge() || prepare.AreWhole(findings) && o.isRaw()
	series.FromCounts = o.options.Counts.or(prepare.AreBright(levels) && (byPhysics || byFiles) && (takesLog || !prepare.AreForDisplay(findings)))
	if series.FromCounts && o.countOffset != 0 {
		o.took(source, "an offset of %g for the counts", o.countOffset)
	}
	return levels
}

// leaveOutUnusable excludes dark, blank and repeated views, and refuses a stack that is mostly those.
func (o *opening) leaveOutUnusable(views *mrcio.Volume, levels []prepare.Level) error {
	series, stack := o.series, o.files.Stack
	blank := blankViews(views)
	repeated := slices.DeleteFunc(prepare.RepeatedViews(views, series.Angles), func(view int) bool { return slices.Contains(blank, view) })
	var unusable []int
	if o.options.DarkViews.or(series.FromCounts) {
		unusable = prepare.DarkViews(levels, series.Angles)
	}
	switch {
	case len(blank) == views.NZ:
		return fmt.Errorf("%s: every view is blank, all its pixels being equal; check that it is the right file", stack)
	case o.options.Insist:
		repeated = nil
	case 2*len(o.notExcluded(blank)) > views.NZ:
		return contradiction("%s: %d of its %d views are blank, all their pixels being equal; make the stack again", stack, len(blank), views.NZ)
	case 2*(len(blank)+len(repeated)) > views.NZ && len(repeated) > 0:
		return contradiction("%s: %d of its %d views repeat one image; export the tilt series again", stack, len(repeated), views.NZ)
	}
	if 2*len(unusable) > len(levels) {
		return fmt.Errorf("%s: most views are dark or have no positive mean, so they can't be counts; leave counts and dark views to be guessed", stack)
	}
	if o.options.DarkViews != GuessNo {
		unusable = append(unusable, blank...)
	}
	o.leaveOut("dark or blank", unusable)
	o.leaveOut("the copies of one image,", repeated)
	if len(levels)-len(series.Excluded) < 2 {
		return fmt.Errorf("%s: fewer than two of its %d views are left after the dark and excluded ones; a tomogram needs more", stack, len(levels))
	}
	return nil
}

// leaveOut warns of the views that weren't excluded yet.
func (o *opening) leaveOut(kind string, views []int) {
	views = o.notExcluded(slices.Compact(slices.Sorted(slices.Values(views))))
	if len(views) > 0 {
		o.exclude(views)
		o.warn(o.files.Stack, "left out %s %s", kind, viewNumbers(views))
	}
}

func (o *opening) notExcluded(views []int) []int {
	return slices.DeleteFunc(slices.Clone(views), func(view int) bool { return slices.Contains(o.series.Excluded, view) })
}

// finalTransforms gives the alignment in binned pixels, or nil for none.
func (o *opening) finalTransforms(runner prepare.Runner, stacks loaded) ([]mrcio.Transform, error) {
	if o.needsCoarseAlignment() {
		if o.axisPath != "" {
			o.took(o.axisPath, "the tilt axis, at %g°", *o.tiltAxis)
		}
		o.did("made a coarse alignment about a tilt axis at %g°", *o.tiltAxis)
		o.warn(o.files.Stack, "it got a coarse alignment, good for a first look; for the best result, align it in IMOD or AreTomo")
		return runner.CoarseAlignment(stacks.views(), o.series.Angles, *o.tiltAxis, o.series.Excluded)
	}
	if o.transforms != nil {
		o.did("aligned the views")
	}
	return o.binned(o.transforms), nil
}

// binned scales an alignment of the stack to the binned views.
func (o *opening) binned(transforms []mrcio.Transform) []mrcio.Transform {
	return scaleShifts(transforms, 1/float64(o.bin))
}
