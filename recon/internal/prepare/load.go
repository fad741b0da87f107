package prepare

import (
	"runtime"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/locate"
)

// Load returns a series' views, repaired, binned and linear in mass, but not aligned.
//
// It first surveys the stack, and decides everything on small copies of the views: whether the files are right, what the values
// are, and which views are unusable. Then it loads the views once. Before views are read, reserve may refuse the series for its size.
func (r Runner) Load(raw *discover.Series, reserve func(*discover.Series) error) (*Views, error) {
	if err := reserve(raw); err != nil {
		return nil, err
	}
	s, err := r.Part(0, 0.2).survey(raw)
	if err != nil {
		return nil, err
	}
	views, err := r.Part(0.2, 0.2).settle(raw, s)
	if err == nil && views.Raw.Bin != raw.Bin { // A stack that proves to be raw, or aligned, has another default binning.
		err = reserve(views.Raw)
	}
	if err != nil {
		return nil, err
	}
	repairs := chooseRepairs(views, s)
	views.Repair = func(view *mrcio.Volume) { repairs.apply(imageops.ViewOf(view, 0), raw.Header) }
	runtime.GC() // The survey's full-size views would otherwise come on top of those that loading holds.
	if err := r.Part(0.2, 0.9).loadStacks(views, repairs); err != nil || !views.FromCounts {
		return views, err
	}
	views.Did("took the logarithm of the counts, and set each view's mean to 0")
	logarithm := func(r Runner, stack *mrcio.Volume) error { return r.Logarithm(stack, views.countOffset) }
	return views, views.eachStack(r.Part(0.9, 1), logarithm)
}

// chooseRepairs returns the repairs that the views get when they are loaded.
func chooseRepairs(views *Views, s *survey) repairs {
	raw := views.Raw
	// Zeros around counts are never data. In other stacks they may be the empty space around a simulated specimen.
	hasBorders := 4*countBordered(s.findings) > len(s.findings) && (raw.FromMicroscope() || locate.NamedAligned(raw.Files.Stack))
	return repairs{unwrap: s.isWrapped, fillBorders: views.FromCounts || hasBorders, outliers: chooseOutliers(raw, views.FromCounts)}
}

// chooseOutliers says which hot and dead pixels to replace. Only in counts is it sure that an outlier is not the specimen's.
func chooseOutliers(raw *discover.Series, areCounts bool) outliers {
	isRaw := raw.IsRaw() || raw.Options.Counts == discover.GuessYes && !raw.Aligned
	switch {
	case raw.Options.HotPixels.Or(areCounts || isRaw && (raw.Header.IsInteger() || isLarge(raw.Header))):
		return allOutliers
	case raw.Options.HotPixels.Or(raw.FromMicroscope()):
		return loneOutliers
	}
	return noOutliers
}

// isLarge reports whether a stack's views have the size of a detector's, and not of a quick simulation's.
func isLarge(header mrcio.Header) bool { return min(header.NX, header.NY) >= 512 }

// loadStacks reads the pixels into the views. It drops unsound halves if a stack from all frames can stand in for them.
func (r Runner) loadStacks(views *Views, repairs repairs) error {
	raw := views.Raw
	paths := raw.StackPaths()
	share := float64(len(raw.FullDosePaths())) / float64(len(paths))
	how := reading{factor: raw.Bin, repairs: repairs}
	stacks, found, err := r.Part(0, share).readStacks(raw, raw.FullDosePaths(), how, &views.Report)
	if err != nil {
		return err
	}
	noteRepairs(&views.Report, repairs, found)
	if raw.Bin > 1 {
		views.Did("binned by %d, to views of %d x %d", raw.Bin, stacks[0].NX, stacks[0].NY)
	}
	if len(paths) == 2 {
		views.Halves = stacks
		views.Took(raw.Files.Odd, "the same views, from the odd frames")
		return r.checkKinship(views, stacks, raw.Bin)
	}
	views.Whole = stacks[0]
	if len(paths) == 1 {
		return nil
	}
	halves, _, err := r.Part(share, 1).readStacks(raw, paths[1:], how, &views.Report)
	if err == nil {
		err = r.checkHalvesOfWhole(views, halves)
	}
	if err != nil {
		views.Warn(raw.Files.Stack, "it is used without its halves (%s)", causeOf(err))
		return r.interruption()
	}
	views.Halves = halves
	views.Took(raw.Files.Even, "the same views, from the even frames")
	views.Took(raw.Files.Odd, "the same views, from the odd frames")
	return nil
}

func noteRepairs(report *discover.Report, repairs repairs, found []findings) {
	if repairs.unwrap {
		report.Did("read the values as unsigned, since they wrap round")
	}
	if bordered := countBordered(found); repairs.fillBorders && bordered > 0 {
		report.Did("filled the borders of zeros in %d views with their mean", bordered)
	}
	hot := 0
	for _, view := range found {
		hot += view.hot
	}
	if hot > 0 {
		report.Did("replaced %d hot or dead pixels", hot)
	}
}

func countBordered(found []findings) int {
	return len(discover.ViewsWhere(len(found), func(view int) bool { return found[view].isBordered }))
}
