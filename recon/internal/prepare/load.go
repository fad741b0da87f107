package prepare

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/locate"
)

// errRevised ends an attempt at loading in which the views showed a better way. It never leaves [Runner.Load].
var errRevised = errors.New("the series must be loaded again")

// repairs are those that only all views together can justify.
type repairs struct {
	wrapped  bool           // signed integers hold unsigned values
	borders  discover.Guess // whether to fill borders of zeros; empty until there are any
	outliers bool           // counts have hot pixels that were kept
}

// loader is one attempt at loading.
type loader struct {
	Views
	runner      Runner
	revision    discover.Revision // with what this attempt has shown
	repairs     repairs
	findings    []Findings
	countOffset float64 // added to the values to make them counts
}

// Load reads a series' views, and tests its files against them. It leaves raw as it was, and the
// views unaligned. Admit may refuse the series before its views are read at some binning.
func (r Runner) Load(raw *discover.Series, admit func(*discover.Series) error) (*Views, error) {
	var known repairs
	// Each thing is learnt once, so a sound series takes one attempt and others a few.
	for admitted := 0; ; runtime.GC() { // Or an attempt's views would come on top of the last one's.
		if raw.Bin != admitted {
			if err := admit(raw); err != nil {
				return nil, err
			}
		}
		l := loader{Views: Views{Raw: raw.Clone()}, runner: r.Part(0.85, 0.85), revision: raw.Revision, repairs: known}
		err := l.load(r)
		if !errors.Is(err, errRevised) || l.revision == raw.Revision && l.repairs == known {
			return &l.Views, err
		}
		known, admitted = l.repairs, raw.Bin
		raw, err = raw.Revised(l.revision)
		if err != nil {
			return nil, err
		}
	}
}

func (l *loader) load(r Runner) error {
	if err := l.loadStacks(r.Part(0, 0.85)); err != nil {
		return err
	}
	if err := l.examine(); err != nil || !l.FromCounts {
		return err
	}
	l.Raw.Did("took the logarithm of the counts, and set each view's mean to 0")
	return l.EachStack(r.Part(0.85, 1), func(r Runner, stack *mrcio.Volume) error { return r.Logarithm(stack, l.countOffset) })
}

// loading says how to repair the views. Outliers that may be a specimen's are kept until the values prove to be counts.
func (l *loader) loading() Loading {
	loading := Loading{Bin: l.Raw.Bin, Unwrap: l.repairs.wrapped, FillBorders: l.repairs.borders == discover.GuessYes}
	isRaw := l.Raw.IsRaw() || l.Raw.Options.Counts == discover.GuessYes && !l.Raw.Aligned
	switch {
	case l.Raw.Options.HotPixels.Or(l.repairs.outliers || isRaw && (l.Raw.Header.IsInteger() || l.isLarge())):
		loading.Outliers = AllOutliers
	case l.Raw.Options.HotPixels.Or(l.Raw.FromMicroscope()):
		loading.Outliers = LoneOutliers
	}
	return loading
}

// loadStacks reads the pixels.
func (l *loader) loadStacks(runner Runner) error {
	paths := l.Raw.StackPaths()
	share := 1 / float64(len(paths))
	for i, path := range paths {
		stack, findings, err := l.loadStack(runner.Part(float64(i)*share, float64(i+1)*share), path)
		if err != nil && i > 0 {
			return l.refuseHalves(err)
		}
		if err != nil {
			return err
		}
		if i == 0 && len(paths) != 2 {
			l.Whole = stack
		} else {
			l.Halves = append(l.Halves, stack)
		}
		if i == 0 || l.Whole == nil {
			l.findings = append(l.findings, findings...)
		}
	}
	if len(paths) > 2 {
		l.Raw.Took(l.Raw.Files.Even, "the same views, from the even frames")
	}
	if len(paths) > 1 {
		l.Raw.Took(l.Raw.Files.Odd, "the same views, from the odd frames")
	}
	if l.revision.BadHalves != "" {
		l.Raw.Warn(l.Raw.Files.Stack, "it is used without its halves (%s)", l.revision.BadHalves)
	}
	return l.reviewLoading()
}

func (l *loader) loadStack(runner Runner, path string) (*mrcio.Volume, []Findings, error) {
	reader, err := l.Raw.OpenStack(path)
	if err != nil {
		return nil, nil, err
	}
	stack, findings, err := runner.read(reader, l.loading())
	if err := cmp.Or(err, reader.Close()); err != nil {
		return nil, nil, err
	}
	stack.VoxelSize = l.Raw.PixelSize * float64(l.Raw.Bin)
	replaced, lost := 0, 0
	for _, view := range findings {
		if 2*view.NonFinite > l.Raw.Header.NX*l.Raw.Header.NY {
			lost++
		} else {
			replaced += view.NonFinite
		}
	}
	if 2*lost > len(findings) {
		return nil, nil, fmt.Errorf("%s: %d of its %d views are NaN or infinite in most pixels; make the stack again", path, lost, len(findings))
	}
	if replaced > 0 {
		l.Raw.Warn(path, "%d NaN or infinite pixels were replaced by their neighbours' median", replaced)
	}
	return stack, findings, nil
}

// reviewLoading asks for the repairs that only all views together can justify, and notes those that were made.
func (l *loader) reviewLoading() error {
	hot, bordered := 0, 0
	for _, view := range l.findings {
		hot += view.Hot
		if view.Bordered {
			bordered++
		}
	}
	switch {
	case !l.repairs.wrapped && AreWrapped(l.Raw.Header, l.findings):
		l.repairs.wrapped = true
		return errRevised
	case l.repairs.borders == "" && 4*bordered > len(l.findings):
		l.repairs.borders = discover.GuessYes
		return errRevised
	}
	if l.repairs.wrapped {
		l.Raw.Did("read the values as unsigned, since they wrap round")
	}
	if l.repairs.borders == discover.GuessYes {
		l.Raw.Did("filled the borders of zeros in %d views with their mean", bordered)
	}
	if hot > 0 {
		l.Raw.Did("replaced %d hot or dead pixels", hot)
	}
	if l.Raw.Bin > 1 {
		l.Raw.Did("binned by %d, to views of %d x %d", l.Raw.Bin, l.all()[0].NX, l.all()[0].NY)
	}
	return nil
}

// reviewRepairs is asked once the values have shown whether they are counts, in which no zero and no spike is data.
func (l *loader) reviewRepairs() error {
	before := l.repairs
	switch {
	case l.FromCounts:
		if l.repairs.borders == "" && slices.ContainsFunc(l.findings, func(view Findings) bool { return view.Bordered }) {
			l.repairs.borders = discover.GuessYes
		}
		if l.Raw.Options.HotPixels != discover.GuessNo && slices.ContainsFunc(l.findings, func(view Findings) bool { return view.HasOutliers }) {
			l.repairs.outliers = true
		}
	case l.repairs.borders == discover.GuessYes && !l.Raw.FromMicroscope() && !locate.NamedAligned(l.Raw.Files.Stack):
		l.repairs.borders = discover.GuessNo // They may be the empty space around a simulated specimen.
	}
	if l.repairs != before {
		return errRevised
	}
	return nil
}

func blankViews(stack *mrcio.Volume) (blank []int) {
	for view := range stack.NZ {
		if isBlank(stack.Section(view)) {
			blank = append(blank, view)
		}
	}
	return blank
}

func isBlank(values []float32) bool {
	return !slices.ContainsFunc(values, func(value float32) bool { return value != values[0] })
}
