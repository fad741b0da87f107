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

// planVersion1 holds the fields in which version 1 listed the series.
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
	if p.Version == 1 && !p.Options.DoseWeight { // In version 1, a dose had no effect without dose weighting.
		p.Options.DosePerView = 0
	}
	p.planVersion1 = planVersion1{}
}

// migrateFit builds the fit's state, which version 1 didn't store. It assumes that the folder's model or checkpoint was made under the
// plan.
func (m *batchModel) migrateFit() {
	if !m.plan.fitsModel() {
		return
	}
	run := &fitRun{Shared: m.shared(), FitCount: m.plan.FitCount}
	if model, err := recon.LoadModel(m.folder.fittedPath()); err == nil {
		run.Model = model.Digest()
		m.fit.Done = run
	} else if exists(m.folder.checkpointPath()) {
		current := slices.DeleteFunc(slices.Clone(m.plan.Series), func(e entry) bool { return e.Earlier })
		for _, index := range spread(len(current), m.plan.FitCount) {
			run.Names = append(run.Names, current[index].Name)
		}
		m.fit.Begun = run
	}
}

// migrateOutcome upgrades an item's stored outcome. Version 1 kept no digests, so a finished tomogram is assumed
// to come from its files as they are now, unless their sizes or times show that they have changed.
func (m *batchModel) migrateOutcome(item *Item) {
	old := item.stored
	file := safefile.IDOf(item.Output)
	item.stored = storedOutcome{Version: stateVersion, Outcome: m.plan.shareableOutcome(item.Stack, old.Outcome)}
	item.unsaved = true
	if old.Status != Done || !exists(item.Output) {
		item.stored.Replaceable = []safefile.ID{file}
		return
	}
	if m.digest == "" {
		_ = m.identify() // A model that is missing keeps the empty digest, which differs from that of any other.
	}
	header, _ := mrcio.ReadHeader(item.Output)
	tomogram := &made{
		Shared: m.shared(), Provenance: m.provenance(item, recon.Inputs{}).Renamed(m.folder.shareable), File: file,
		Size: [3]int{header.NX, header.NY, header.NZ}, VoxelSize: header.VoxelSize[0], Seconds: old.Seconds, Warnings: item.stored.Warnings,
	}
	// Version 1 let the plan's settings change after a series was finished, so the record's settings are the true ones.
	if record, err := record.Load(record.PathFor(item.Output)); err == nil {
		for _, s := range []*recon.Settings{&tomogram.Shared.Settings, &tomogram.Provenance.Settings} {
			was := record.Settings
			s.FlipAngles, s.Filter, s.Exclude, s.Region, s.HoldOut = was.FlipAngles, was.Filter, was.Exclude, was.Region, was.HoldOut
			if s.Thickness != 0 {
				s.Thickness = was.Thickness
			}
		}
	}
	files := tomogram.Provenance.Inputs.Files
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
	item.stored.Made = tomogram
}
