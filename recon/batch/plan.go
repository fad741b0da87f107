package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/recon/setting"
)

// ErrOtherSettings says that a request would mix its results with work that other settings made.
// [Request.Redo] does it all again.
var ErrOtherSettings = errors.New("other settings")

// listSeries fills the plan with the stacks that were found, after those that only earlier batches had.
func (b *Batch) listSeries(stacks []string, request Request, earlier *Batch) {
	known, names := map[string]entry{}, map[string]string{}
	moved := b.followMoves(stacks, earlier)
	var before []string
	for _, e := range earlier.plan.Series {
		stack := b.relative(b.absolute(string(e.Stack))) // Another version or user may have spelled it otherwise.
		if to, ok := moved[e.Name]; ok {
			stack = to
		}
		if exists(b.absolute(stack)) || exists(b.outcomePath(earlier.outputPath(e))) {
			e.Stack, e.Earlier = safefile.Path(stack), true
			known[stack], names[stack], before = e, string(e.Name), append(before, stack)
		}
	}
	own := map[string]Own{}
	for stack, o := range request.Own {
		own[b.relative(stack)] = o.renamed(b.relative)
	}
	names = nameAll(stacks, names)
	var found []entry
	for _, stack := range stacks {
		e := known[stack]
		e.Stack, e.Name, e.Earlier = safefile.Path(stack), safefile.Path(names[stack]), false
		if o, ok := own[stack]; ok {
			e.Own = o
		}
		found = append(found, e)
		delete(known, stack)
	}
	for _, stack := range before {
		if e, ok := known[stack]; ok {
			b.plan.Series = append(b.plan.Series, e)
		}
	}
	b.plan.Series = append(b.plan.Series, found...)
}

// followMoves gives, by name, where a finished series' stack lies now that it or the results have moved.
func (b *Batch) followMoves(stacks []string, earlier *Batch) map[safefile.Path]string {
	known, lost := map[string]bool{}, map[string][]Item{}
	for _, item := range slices.Concat(earlier.Earlier, earlier.Items) {
		known[item.Stack] = true
		if item.stored.Made != nil {
			lost[filepath.Base(item.Stack)] = append(lost[filepath.Base(item.Stack)], item)
		}
	}
	moved := map[safefile.Path]string{}
	for _, stack := range stacks {
		path := b.absolute(stack)
		if known[path] {
			continue
		}
		for _, item := range lost[filepath.Base(path)] {
			if _, taken := moved[safefile.Path(item.Name)]; !taken && isSameStack(path, item) {
				moved[safefile.Path(item.Name)] = stack
				break
			}
		}
	}
	return moved
}

func isSameStack(path string, item Item) bool {
	if exists(item.Stack) {
		return safefile.Resolve(item.Stack) == safefile.Resolve(path)
	}
	made := item.stored.Made.Provenance.Inputs
	if len(made.Files) == 0 || made.Files[0].Bytes != sizeOf(path) {
		return false
	}
	return made.Files[0].Digest == "" || made.Files[0].Matches(path)
}

// listSkipped adds what earlier batches passed over, as far as it is still there and still not taken.
func (b *Batch) listSkipped(earlier []storedSkip) {
	listed := map[safefile.Path]bool{}
	for _, e := range b.plan.Series {
		listed[e.Stack] = !e.Earlier || exists(b.outcomePath(b.outputPath(e)))
	}
	var found []storedSkip
	for _, skipped := range b.Skipped {
		found = append(found, storedSkip{safefile.Path(b.relative(skipped.Stack)), b.shareable(skipped.Stack)(skipped.Reason)})
	}
	b.plan.Skipped, b.Skipped = nil, nil
	for _, skip := range slices.Concat(found, earlier) {
		if stack := b.absolute(string(skip.Stack)); !listed[skip.Stack] && exists(stack) {
			listed[skip.Stack] = true
			b.plan.Skipped, b.Skipped = append(b.plan.Skipped, skip), append(b.Skipped, Skipped{stack, skip.Reason})
		}
	}
}

// order notes what the request wants done again. Nothing is removed for that: a result stays,
// and is only due, until its successor is whole.
func (b *Batch) order(request Request, earlier *Batch) {
	p := &b.plan
	otherSettings := len(earlier.shared().Changes(b.shared())) > 0 || p.Model != earlier.plan.Model
	// An order lapses if it was refused before any work, or if its settings are no longer wanted.
	if begun := earlier.hasBegunRound(); otherSettings || !begun {
		lapse := func(round *int) {
			if otherSettings || *round == p.Round {
				*round = 0
			}
		}
		lapse(&p.Refit)
		for i := range p.Series {
			lapse(&p.Series[i].Round)
		}
	}
	if !request.Redo && len(request.Again) == 0 {
		return
	}
	p.Round++
	if request.Redo && b.fitsModel() {
		p.Refit = p.Round
	}
	again := map[safefile.Path]bool{}
	for _, stack := range request.Again {
		again[safefile.Path(b.relative(stack))] = true
	}
	// The earlier batches' series are done again too where they would no longer match the rest.
	allAgain := request.Redo && (b.fitsModel() || b.firstMismatch(earlier, true) != nil)
	for i := range p.Series {
		e := &p.Series[i]
		if allAgain || !e.Earlier && (request.Redo || again[e.Stack]) {
			e.Round, e.Earlier = p.Round, e.Earlier && !exists(b.absolute(string(e.Stack)))
		}
	}
}

// hasBegunRound tells whether any work has come of the last order.
func (b *Batch) hasBegunRound() bool {
	return b.fit.Begun != nil && b.fit.Begun.Round == b.plan.Round || b.fit.Done != nil && b.fit.Done.Round == b.plan.Round ||
		slices.ContainsFunc(b.Items, func(item Item) bool { return item.stored.Round == b.plan.Round && item.stored.Status != Failed })
}

// checkSettings refuses to mix what the plan would make with finished work that would stay.
func (b *Batch) checkSettings(earlier *Batch) error {
	changes := b.firstMismatch(earlier, false)
	if changes == nil {
		changes = b.firstMismatch(b, false)
	}
	if changes == nil {
		changes = b.fitMismatch()
	}
	if changes != nil {
		return fmt.Errorf("%s: it holds work that was done with %w (%s); give those again, or choose another output folder", b.Folder, ErrOtherSettings, changes)
	}
	return nil
}

// firstMismatch says how the plan's settings differ from those of one of a batch's tomograms.
func (b *Batch) firstMismatch(of *Batch, evenIfDue bool) setting.Changes {
	entries := map[string]entry{}
	for _, e := range b.plan.Series {
		entries[string(e.Name)] = e
	}
	shared := b.shared()
	for _, item := range slices.Concat(of.Earlier, of.Items) {
		made, e := item.stored.Made, entries[item.Name]
		if made == nil || made.Round < e.Round && !evenIfDue || !exists(item.Output) {
			continue
		}
		changes := made.Shared.Changes(shared)
		if len(changes) == 0 {
			continue
		}
		// A default that is typed out, or that the series overrules, changes nothing.
		now := made.Provenance
		now.Inputs.Options, now.Settings = b.request().For(e.Own)
		now.Inputs.Bin, now.Inputs.Tomograms = now.Inputs.Options.Bin, shared.Inputs.Tomograms
		for _, path := range recon.Table(&now.Inputs.Options, nil).Files() {
			*path = ""
		}
		if !b.fitsModel() || made.Shared.Model != "" {
			now.Model = shared.Model
		}
		if len(made.Provenance.Changes(now)) > 0 {
			return changes
		}
	}
	return nil
}

// checkOutputs refuses to replace an input, or unasked a file that no batch wrote.
func (b *Batch) checkOutputs(replace bool) error {
	var foreign, inputs []string
	if !exists(b.planPath()) {
		foreign = []string{b.TablePath(), b.SheetPath()}
	}
	if b.fitsModel() && b.fit.Done == nil && b.fit.Begun == nil && b.plan.Refit == 0 || b.fitsModel() && replace {
		foreign = append(foreign, b.fittedPath())
	}
	for _, item := range b.Items {
		inputs = append(inputs, item.Stack)
		if item.stored.Version == 0 && (item.round == 0 || replace) {
			foreign = append(foreign, item.Output, record.PathFor(item.Output))
		}
	}
	for _, path := range foreign {
		if !exists(path) {
			continue
		}
		if !replace {
			return fmt.Errorf("%s: %w, and no batch made it; move it, or choose another output folder", path, fs.ErrExist)
		}
		if err := safefile.Check(path, inputs...); err != nil {
			return err
		}
	}
	return nil
}

// keepPlan stores the plan last, since the state of version 1 is understood only beside its own.
func (b *Batch) keepPlan() error {
	if b.fit.Version == 0 && (b.fit.Done != nil || b.fit.Begun != nil) {
		if err := b.storeFit(); err != nil {
			return err
		}
	}
	for _, items := range [][]Item{b.Earlier, b.Items} {
		for i := range items {
			if !items[i].unkept {
				continue
			}
			if err := b.store(&items[i]); err != nil {
				return err
			}
		}
	}
	return safefile.WriteJSON(b.planPath(), b.plan)
}
