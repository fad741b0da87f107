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
func (o *opening) prepareViews(reader *mrcio.Reader) error {
	pool := parallel.New(min(cmp.Or(o.options.Threads, runtime.GOMAXPROCS(0)), max(1, scratchPixels/(o.header.NX*o.header.NY))))
	defer pool.Close()
	stacks, err := o.loadStacks(pool, reader)
	if err != nil {
		return err
	}
	if err := o.judgeValues(o.runner(pool, 0.6, 0.62), meanOf(stacks)); err != nil {
		return err
	}
	// each does one step to both halves, or to the one stack.
	each := func(from, to float64, step func(prepare.Runner, *mrcio.Volume) error) error {
		share := (to - from) / float64(len(stacks))
		for i, stack := range stacks {
			if err := step(o.runner(pool, from+float64(i)*share, from+float64(i+1)*share), stack); err != nil {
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
	transforms, err := o.finalTransforms(o.runner(pool, 0.7, 0.8), stacks)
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
	for _, stack := range stacks {
		stack.Origin = prepare.Origin(o.header, o.pixelSize, o.bin, prepare.SwapsSides(transforms))
	}
	if o.series.Views = meanOf(stacks); len(stacks) == 2 {
		o.series.FrameHalves = [2]*mrcio.Volume(stacks)
	}
	if o.options.OnProgress != nil {
		o.options.OnProgress(1)
	}
	return o.placeTomogram(transforms)
}

// runner reports a step's progress as a part of the whole.
func (o *opening) runner(pool *parallel.Pool, from, to float64) prepare.Runner {
	runner := prepare.Runner{Pool: pool, Interrupted: o.options.Interrupted}
	if o.options.OnProgress != nil {
		runner.OnProgress = func(fraction float64) { o.options.OnProgress(min(to, from+fraction*(to-from))) }
	}
	return runner
}

// loadStacks returns the repaired and binned stack, or the even and the odd one.
func (o *opening) loadStacks(pool *parallel.Pool, reader *mrcio.Reader) ([]*mrcio.Volume, error) {
	paths, readers := []string{o.files.Stack}, []*mrcio.Reader{reader}
	if path := o.options.OddPath; path != "" {
		odd, err := mrcio.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = odd.Close() }() // It was only read.
		if err := checkSameSize(o.files.Stack, o.header, path, odd.Header); err != nil {
			return nil, err
		}
		o.took(path, "the same views, from the odd frames")
		paths, readers = append(paths, path), append(readers, odd)
	}
	isRaw := o.isRaw() || o.options.Counts == GuessYes && !o.aligned
	loading := prepare.Loading{Bin: o.bin, HotPixels: o.options.HotPixels.or(isRaw && (prepare.IsInteger(o.header) || o.isLarge()))}
	var stacks []*mrcio.Volume
	hot, share := 0, 0.6/float64(len(readers))
	for i, reader := range readers {
		stack, repairs, err := o.runner(pool, float64(i)*share, float64(i+1)*share).Load(reader, loading)
		if err != nil {
			return nil, err
		}
		if repairs.NonFinite/o.header.NZ == o.header.NX*o.header.NY {
			return nil, fmt.Errorf("%s: every pixel is NaN or infinite; make the stack again", paths[i])
		}
		if repairs.NonFinite > 0 {
			o.warn(paths[i], "%d NaN or infinite pixels were replaced by their neighbours' median", repairs.NonFinite)
		}
		stack.VoxelSize = o.pixelSize * float64(o.bin)
		stacks, hot = append(stacks, stack), hot+repairs.Hot
	}
	if hot > 0 {
		o.did("replaced %d hot or dead pixels", hot)
	}
	if o.bin > 1 {
		o.did("binned by %d, to views of %d x %d", o.bin, stacks[0].NX, stacks[0].NY)
	}
	if len(stacks) == 2 && slices.Equal(stacks[0].Data, stacks[1].Data) {
		o.warn(paths[1], identicalHalves, paths[0])
	}
	return stacks, nil
}

// isLarge tells views of a detector's size from those of a quick simulation.
func (o *opening) isLarge() bool { return min(o.header.NX, o.header.NY) >= 512 }

// judgeCounts decides whether the views are counts, and returns their levels as counts.
func (o *opening) judgeCounts(levels []prepare.Level) []prepare.Level {
	series, source := o.series, o.files.TiltCom
	if o.tiltCom != nil && o.tiltCom.Log != nil {
		o.countOffset = *o.tiltCom.Log
	}
	if o.countOffset == 0 && o.fromMicroscope() {
		o.countOffset, source = prepare.SignedOffset(o.header, levels, series.Angles), o.files.Stack
	}
	levels = prepare.WithOffset(levels, o.countOffset)
	// A simulation may be positive, or stored as integers, or large, and must keep
	// its values. So counts need two signs, one of them from outside the values.
	integers, dims := prepare.IsInteger(o.header), prepare.DimWithTilt(levels, series.Angles)
	guess := prepare.AreBright(levels) && (o.tiltCom != nil && o.tiltCom.Log != nil || o.fromMicroscope() && (dims || o.isLarge()) || integers && (dims || o.isRaw()))
	series.FromCounts = o.options.Counts.or(guess)
	if series.FromCounts && o.countOffset != 0 {
		o.took(source, "an offset of %g for the counts", o.countOffset)
	}
	return levels
}

// judgeValues decides what the views' values are, and which views are unusable.
func (o *opening) judgeValues(runner prepare.Runner, views *mrcio.Volume) error {
	levels, err := runner.Levels(views)
	if err != nil {
		return err
	}
	levels = o.judgeCounts(levels)
	series, stack := o.series, o.files.Stack
	var unusable []int
	if o.options.DarkViews.or(series.FromCounts) {
		unusable = prepare.DarkViews(levels, series.Angles)
		if 2*len(unusable) > len(levels) {
			return fmt.Errorf("%s: most views are dark or have no positive mean, so they can't be counts; leave counts and dark views to be guessed", stack)
		}
	}
	for view, level := range levels {
		if level.Blank && o.options.DarkViews != GuessNo && !slices.Contains(unusable, view) {
			unusable = append(unusable, view)
		}
	}
	if len(unusable) == len(levels) {
		return fmt.Errorf("%s: every view is blank, all its pixels being equal; check that it is the right file", stack)
	}
	unusable = slices.DeleteFunc(unusable, func(view int) bool { return slices.Contains(series.Excluded, view) })
	if len(unusable) > 0 {
		slices.Sort(unusable)
		o.exclude(unusable)
		o.warn(stack, "left out dark or blank %s", viewNumbers(unusable))
	}
	if len(levels)-len(series.Excluded) < 2 {
		return fmt.Errorf("%s: fewer than two of its %d views are left after the dark and excluded ones; a tomogram needs more", stack, len(levels))
	}
	return nil
}

// finalTransforms gives the alignment in binned pixels, or nil for none.
func (o *opening) finalTransforms(runner prepare.Runner, stacks []*mrcio.Volume) ([]mrcio.Transform, error) {
	if o.needsCoarseAlignment() {
		o.did("made a coarse alignment about a tilt axis at %g°", *o.tiltAxis)
		o.warn(o.files.Stack, "it got a coarse alignment, good for a first look; for the best result, align it in IMOD or AreTomo")
		return runner.CoarseAlignment(meanOf(stacks), o.series.Angles, *o.tiltAxis, o.series.Excluded)
	}
	if o.transforms != nil {
		o.did("aligned the views")
	}
	return scaleShifts(o.transforms, 1/float64(o.bin)), nil
}

// meanOf returns the only stack itself, or the mean of two.
func meanOf(stacks []*mrcio.Volume) *mrcio.Volume {
	if len(stacks) == 1 {
		return stacks[0]
	}
	mean := *stacks[0]
	mean.Data = make([]float32, len(mean.Data))
	for i, odd := range stacks[1].Data {
		mean.Data[i] = stacks[0].Data[i]/2 + odd/2
	}
	return &mean
}
