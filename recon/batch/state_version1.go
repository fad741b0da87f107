package batch

import (
	"maps"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/record"
)

// planVersion1 is how version 1 listed the series.
type planVersion1 struct {
	Stacks []string          `json:"stacks,omitempty"`
	Names  map[string]string `json:"names,omitempty"` // by stack, for earlier plans' stacks too
}

func (p *plan) migrate() {
	for _, stack := range p.Stacks {
		p.Series = append(p.Series, entry{Stack: safefile.Path(stack), Name: safefile.Path(p.Names[stack])})
		delete(p.Names, stack)
	}
	for _, stack := range slices.Sorted(maps.Keys(p.Names)) {
		p.Series = append(p.Series, entry{Stack: safefile.Path(stack), Name: safefile.Path(p.Names[stack]), Earlier: true})
	}
	if p.Version == 1 && !p.Options.DoseWeight { // A dose alone then weighted nothing.
		p.Options.DosePerView = 0
	}
	p.planVersion1 = planVersion1{}
}

// migrateFit takes a model or a checkpoint to be the plan's own.
func (b *Batch) migrateFit() {
	if !b.fitsModel() {
		return
	}
	run := &fitRun{Shared: b.shared(), FitCount: b.plan.FitCount}
	if model, err := recon.LoadModel(b.fittedPath()); err == nil {
		run.Model, b.fit.Done = model.Digest(), run
	} else if exists(b.checkpointPath()) {
		current := slices.DeleteFunc(slices.Clone(b.plan.Series), func(e entry) bool { return e.Earlier })
		for _, index := range spread(len(current), b.plan.FitCount) {
			run.Names = append(run.Names, current[index].Name)
		}
		b.fit.Begun = run
	}
}

// migrateOutcome takes a tomogram that version 1 finished to be made from its files as they are
// now, unless something shows that they have changed.
func (b *Batch) migrateOutcome(item *Item) {
	old, file := item.stored, safefile.IDOf(item.Output)
	item.stored, item.unkept = storedOutcome{Version: stateVersion, Outcome: b.shareableOutcome(&Item{Stack: item.Stack, Outcome: old.Outcome})}, true
	if old.Status != Done || !exists(item.Output) {
		item.stored.Replaceable = []safefile.ID{file}
		return
	}
	if b.model == "" {
		_ = b.identifyModel() // A model that has gone is another than any that is given now.
	}
	header, _ := mrcio.ReadHeader(item.Output)
	m := &made{
		Shared: b.shared(), Provenance: b.provenance(item, recon.Inputs{}), File: file,
		Size: [3]int{header.NX, header.NY, header.NZ}, VoxelSize: header.VoxelSize[0], Seconds: old.Seconds,
	}
	for _, warning := range old.Warnings {
		m.Warnings = append(m.Warnings, b.shareable(item.Stack)(warning))
	}
	// Version 1 let the settings change under finished work.
	if record, err := record.Load(record.PathFor(item.Output)); err == nil {
		for _, s := range []*recon.Settings{&m.Shared.Settings, &m.Provenance.Settings} {
			was := record.Settings
			s.FlipAngles, s.Filter, s.Exclude, s.Region, s.HoldOut = was.FlipAngles, was.Filter, was.Exclude, was.Region, was.HoldOut
			if s.Thickness != 0 {
				s.Thickness = was.Thickness
			}
		}
	}
	m.Provenance = b.kept(m.Provenance)
	files := m.Provenance.Inputs.Files
	isNewer := func(s locate.Stamp) bool { return s.Modified.UnixNano() > file.Modified }
	// If every file is newer than the tomogram, they were copied.
	wereCopied := !slices.ContainsFunc(files, func(s locate.Stamp) bool { return !isNewer(s) })
	for i := range files {
		if isNewer(files[i]) && !wereCopied || i == 0 && files[i].Bytes != old.StackBytes {
			files[i].Digest = ""
		}
	}
	if len(files) > 0 {
		files[0].Bytes = old.StackBytes
	}
	item.stored.Made = m
}
