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

// ErrOtherSettings means that a request would mix its results with work that was done with other settings. Set [Request.Redo] to do all
// the work again.
var ErrOtherSettings = errors.New("other settings")

// listSeries fills the plan with the series that only earlier batches had, and then the stacks that were found now.
func (p *plan) listSeries(stacks []string, request Request, earlier *Batch) {
	known := map[string]entry{}
	names := map[string]string{}
	moved := p.followMoves(stacks, earlier.allItems())
	var before []string
	for _, e := range earlier.plan.Series {
		stack := p.folder.relative(p.folder.absolute(string(e.Stack))) // Another version or user may have spelled it otherwise.
		if to, ok := moved[e.Name]; ok {
			stack = to
		}
		if exists(p.folder.absolute(stack)) || exists(p.folder.outcomePath(earlier.plan.outputPath(e))) {
			e.Stack = safefile.Path(stack)
			e.Earlier = true
			known[stack] = e
			names[stack] = string(e.Name)
			before = append(before, stack)
		}
	}
	own := map[string]Own{}
	for stack, o := range request.Own {
		own[p.folder.relative(stack)] = o.renamed(p.folder.relative)
	}
	names = p.folder.nameAll(stacks, names)
	var found []entry
	for _, stack := range stacks {
		e := known[stack]
		e.Stack, e.Name = safefile.Path(stack), safefile.Path(names[stack])
		e.Earlier = false
		if o, ok := own[stack]; ok {
			e.Own = o
		}
		found = append(found, e)
		delete(known, stack)
	}
	for _, stack := range before {
		if e, ok := known[stack]; ok {
			p.Series = append(p.Series, e)
		}
	}
	p.Series = append(p.Series, found...)
}

// followMoves returns, by series name, the new path of each finished series whose stack or output folder has moved.
func (p *plan) followMoves(stacks []string, earlier []Item) map[safefile.Path]string {
	known := map[string]bool{}
	lost := map[string][]Item{} // the finished series, by their stack's file name
	for _, item := range earlier {
		known[item.Stack] = true
		if item.stored.Made != nil {
			lost[filepath.Base(item.Stack)] = append(lost[filepath.Base(item.Stack)], item)
		}
	}
	moved := map[safefile.Path]string{}
	for _, stack := range stacks {
		path := p.folder.absolute(stack)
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
	if len(made.Files) == 0 || made.Files[0].Bytes != safefile.IDOf(path).Bytes {
		return false
	}
	return made.Files[0].Digest == "" || made.Files[0].Matches(path)
}

// listSkipped stores and returns the files that this batch or an earlier one left out, if they still exist and are no series now.
func (p *plan) listSkipped(found []Skipped, earlier []storedSkip) (skipped []Skipped) {
	listed := map[safefile.Path]bool{}
	for _, e := range p.Series {
		listed[e.Stack] = !e.Earlier || exists(p.folder.outcomePath(p.outputPath(e)))
	}
	var all []storedSkip
	for _, skip := range found {
		reason := p.shareableOutcome(skip.Stack, Outcome{Problem: skip.Reason}).Problem
		all = append(all, storedSkip{safefile.Path(p.folder.relative(skip.Stack)), reason})
	}
	p.Skipped = nil
	for _, skip := range append(all, earlier...) {
		if stack := p.folder.absolute(string(skip.Stack)); !listed[skip.Stack] && exists(stack) {
			listed[skip.Stack] = true
			p.Skipped = append(p.Skipped, skip)
			skipped = append(skipped, Skipped{stack, skip.Reason})
		}
	}
	return skipped
}

// orderRedo marks the work that the request wants done again, by asking a new round of it. It removes nothing:
// an old result stays on disk until its replacement is complete.
func (b *Batch) orderRedo(request Request, earlier *Batch) {
	p := b.plan
	otherSettings := len(earlier.model.shared().Changes(b.model.shared())) > 0 || p.Model != earlier.plan.Model
	// An earlier order to redo is dropped if no work came of it, or if the settings have changed since.
	if otherSettings || !earlier.hasBegunRound() {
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
	if request.Redo && b.plan.fitsModel() {
		p.Refit = p.Round
	}
	again := map[safefile.Path]bool{}
	for _, stack := range request.Again {
		again[safefile.Path(b.plan.folder.relative(stack))] = true
	}
	// The earlier batches' series are done again too where they would no longer match the rest.
	allAgain := request.Redo && (b.plan.fitsModel() || b.firstMismatch(earlier.allItems(), true) != nil)
	for i := range p.Series {
		e := &p.Series[i]
		if allAgain || !e.Earlier && (request.Redo || again[e.Stack]) {
			e.Round = p.Round
			e.Earlier = e.Earlier && !exists(p.folder.absolute(string(e.Stack)))
		}
	}
}

// hasBegunRound reports whether any work was done in the plan's latest round.
func (b *Batch) hasBegunRound() bool {
	fit, round := b.model.fit, b.plan.Round
	return fit.Begun != nil && fit.Begun.Round == round || fit.Done != nil && fit.Done.Round == round ||
		slices.ContainsFunc(b.Items, func(item Item) bool { return item.stored.Round == round && item.stored.Status != Failed })
}

// checkSettings refuses a plan whose results would lie beside finished work that was done with other settings.
func (b *Batch) checkSettings(earlier *Batch) error {
	changes := b.firstMismatch(append(earlier.allItems(), b.allItems()...), false)
	if changes == nil {
		changes = b.model.fitMismatch()
	}
	if changes != nil {
		return fmt.Errorf("%s: it holds work that was done with %w (%s); give those again, or choose another output folder",
			b.Folder, ErrOtherSettings, changes)
	}
	return nil
}

// firstMismatch finds the first of the items' tomograms that was made with other settings than the plan's, and returns the differences.
// It ignores tomograms that are due to be redone, unless evenIfDue is set.
func (b *Batch) firstMismatch(items []Item, evenIfDue bool) setting.Changes {
	entries := map[string]entry{}
	for _, e := range b.plan.Series {
		entries[string(e.Name)] = e
	}
	shared := b.model.shared()
	for _, item := range items {
		made := item.stored.Made
		e := entries[item.Name]
		if made == nil || made.Round < e.Round && !evenIfDue || !exists(item.Output) {
			continue
		}
		changes := made.Shared.Changes(shared)
		if len(changes) == 0 {
			continue
		}
		// A difference doesn't count if it only spells out a default, or if the series' own settings override it.
		now := made.Provenance
		now.Inputs.Options, now.Settings = b.plan.request().For(e.Own)
		now.Inputs.Bin = now.Inputs.Options.Bin
		now.Inputs.Tomograms = shared.Inputs.Tomograms
		for _, path := range recon.Table(&now.Inputs.Options, nil).Files() {
			*path = ""
		}
		if !b.plan.fitsModel() || made.Shared.Model != "" {
			now.Model = shared.Model
		}
		if len(made.Provenance.Changes(made.inKind(now))) > 0 {
			return changes
		}
	}
	return nil
}

// checkOutputs refuses to replace a file that no batch wrote, unless replace is set. It never lets an input be replaced.
func (b *Batch) checkOutputs(replace bool) error {
	var foreign, inputs []string
	if !exists(b.plan.folder.planPath()) {
		foreign = []string{b.TablePath(), b.SheetPath()}
	}
	neverFitted := b.model.fit.Done == nil && b.model.fit.Begun == nil && b.plan.Refit == 0
	if b.plan.fitsModel() && (neverFitted || replace) {
		foreign = append(foreign, b.plan.folder.fittedPath())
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
