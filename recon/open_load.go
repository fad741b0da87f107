package recon

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// loaded is the repaired and binned stacks of a series.
type loaded struct {
	whole    *mrcio.Volume   // from all frames; nil if there are only halves
	halves   []*mrcio.Volume // none, or the even and the odd one
	findings []prepare.Findings
}

// all lists the stacks that each step must treat.
func (l loaded) all() []*mrcio.Volume {
	if l.whole == nil {
		return l.halves
	}
	return append([]*mrcio.Volume{l.whole}, l.halves...)
}

// views gives the stack from all frames, which is new if there are only halves.
func (l loaded) views() *mrcio.Volume {
	if l.whole != nil {
		return l.whole
	}
	mean := *l.halves[0]
	mean.Data = make([]float32, len(mean.Data))
	for i, odd := range l.halves[1].Data {
		mean.Data[i] = l.halves[0].Data[i]/2 + odd/2
	}
	return &mean
}

// stackPaths lists the stacks to load: the whole one if there is one, and then the halves.
func (o *opening) stackPaths() []string {
	switch files := o.files; {
	case files.Even == "" || o.learnt.badHalves != "":
		return []string{files.Stack}
	case files.Even == files.Stack:
		return []string{files.Even, files.Odd}
	default:
		return []string{files.Stack, files.Even, files.Odd}
	}
}

// loading says how to repair the views. Outliers that may be a specimen's are kept until the values prove to be counts.
func (o *opening) loading() prepare.Loading {
	loading := prepare.Loading{Bin: o.bin, Unwrap: o.learnt.wrapped, FillBorders: o.learnt.borders == GuessYes}
	isRaw := o.isRaw() || o.options.Counts == GuessYes && !o.aligned
	switch {
	case o.options.HotPixels.or(o.learnt.outliers || isRaw && (prepare.IsInteger(o.header) || o.isLarge())):
		loading.Outliers = prepare.AllOutliers
	case o.options.HotPixels.or(o.fromMicroscope()):
		loading.Outliers = prepare.LoneOutliers
	}
	return loading
}

// loadStacks reads the pixels.
func (o *opening) loadStacks(from, to float64) (l loaded, err error) {
	paths := o.stackPaths()
	share := (to - from) / float64(len(paths))
	for i, path := range paths {
		stack, findings, err := o.loadStack(o.runner(from+float64(i)*share, from+float64(i+1)*share), path)
		if err != nil && i > 0 {
			return l, o.refuseHalves(err)
		}
		if err != nil {
			return l, err
		}
		if i == 0 && len(paths) != 2 {
			l.whole = stack
		} else {
			l.halves = append(l.halves, stack)
		}
		if i == 0 || l.whole == nil {
			l.findings = append(l.findings, findings...)
		}
	}
	if len(paths) > 2 {
		o.took(o.files.Even, "the same views, from the even frames")
	}
	if len(paths) > 1 {
		o.took(o.files.Odd, "the same views, from the odd frames")
	}
	if o.learnt.badHalves != "" {
		o.series.Warnings = append(o.series.Warnings, fmt.Sprintf("%s: it is used without its halves (%s)", o.files.Stack, o.learnt.badHalves))
	}
	return l, o.reviewLoading(l)
}

func (o *opening) loadStack(runner prepare.Runner, path string) (*mrcio.Volume, []prepare.Findings, error) {
	reader, err := mrcio.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	if err := checkSameSize(o.files.Stack, o.header, path, reader.Header); err != nil {
		return nil, nil, err
	}
	stack, findings, err := runner.Load(reader, o.loading())
	if err != nil {
		return nil, nil, err
	}
	stack.VoxelSize = o.pixelSize * float64(o.bin)
	replaced, lost := 0, 0
	for _, view := range findings {
		if 2*view.NonFinite > o.header.NX*o.header.NY {
			lost++
		} else {
			replaced += view.NonFinite
		}
	}
	if 2*lost > len(findings) {
		return nil, nil, fmt.Errorf("%s: %d of its %d views are NaN or infinite in most pixels; make the stack again", path, lost, len(findings))
	}
	if replaced > 0 {
		o.warn(path, "%d NaN or infinite pixels were replaced by their neighbours' median", replaced)
	}
	return stack, findings, nil
}

// reviewLoading asks for the repairs that only all views together can justify, and notes those that were made.
func (o *opening) reviewLoading(l loaded) error {
	hot, bordered := 0, 0
	for _, view := range l.findings {
		hot += view.Hot
		if view.Bordered {
			bordered++
		}
	}
	switch {
	case !o.learnt.wrapped && prepare.AreWrapped(o.header, l.findings):
		o.learnt.wrapped = true
		return errLearnt
	case o.learnt.borders == "" && 4*bordered > len(l.findings):
		o.learnt.borders = GuessYes
		return errLearnt
	}
	if o.learnt.wrapped {
		o.did("read the values as unsigned, since they wrap round")
	}
	if o.learnt.borders == GuessYes {
		o.did("filled the borders of zeros in %d views with their mean", bordered)
	}
	if hot > 0 {
		o.did("replaced %d hot or dead pixels", hot)
	}
	if o.bin > 1 {
		o.did("binned by %d, to views of %d x %d", o.bin, l.all()[0].NX, l.all()[0].NY)
	}
	return nil
}

// reviewRepairs is asked once the values have shown whether they are counts, in which no zero and no spike is data.
func (o *opening) reviewRepairs(l loaded) error {
	before := o.learnt
	switch {
	case o.series.FromCounts:
		if o.learnt.borders == "" && slices.ContainsFunc(l.findings, func(view prepare.Findings) bool { return view.Bordered }) {
			o.learnt.borders = GuessYes
		}
		if o.options.HotPixels != GuessNo && slices.ContainsFunc(l.findings, func(view prepare.Findings) bool { return view.HasOutliers }) {
			o.learnt.outliers = true
		}
	case o.learnt.borders == GuessYes && !o.fromMicroscope() && !locate.NamedAligned(o.files.Stack):
		o.learnt.borders = GuessNo // They may be the empty space around a simulated specimen.
	}
	if o.learnt != before {
		return errLearnt
	}
	return nil
}

// refuseHalves does without the halves where the whole stack can stand in for them.
func (o *opening) refuseHalves(cause error) error {
	if o.files.Even == o.files.Stack || o.options.Interrupted != nil && o.options.Interrupted() != nil {
		return cause
	}
	o.learnt.badHalves = strings.SplitN(cause.Error(), "; ", 2)[0]
	return errLearnt
}

// checkHalves leaves out the views that are blank in either half, and refuses stacks that can't be halves.
func (o *opening) checkHalves(l loaded) error {
	if l.halves == nil {
		return nil
	}
	runner, paths := o.runner(0.6, 0.6), []string{o.files.Even, o.files.Odd}
	var blank []int
	for i, half := range l.halves {
		views := blankViews(half)
		if 2*len(views) > half.NZ {
			return o.refuseHalves(fmt.Errorf("%s: %d of its %d views are blank, all their pixels being equal; make this half again, or open the stack from all frames", paths[i], len(views), half.NZ))
		}
		blank = append(blank, views...)
	}
	if l.whole != nil {
		if slices.ContainsFunc(blank, func(view int) bool {
			return !slices.Contains(blankViews(l.whole), view) && !slices.Contains(o.series.Excluded, view)
		}) {
			return o.refuseHalves(errors.New("they have blank views"))
		}
		if !prepare.AddUpTo(l.halves[0], l.halves[1], l.whole) {
			return o.refuseHalves(fmt.Errorf("%s and %s don't add up to it", filepath.Base(paths[0]), filepath.Base(paths[1])))
		}
	}
	o.leaveOut("dark or blank", blank)
	views := o.notExcluded(prepare.ByAngle(o.series.Angles))
	if o.options.Insist || len(views) < 2 {
		return nil
	}
	kinship, err := runner.CompareStacks(l.halves[0], l.halves[1], views)
	if err != nil {
		return err
	}
	kinship.Apart *= float64(o.bin)
	if err := checkKinship(kinship, paths[0], paths[1]); err != nil {
		return o.refuseHalves(err)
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
