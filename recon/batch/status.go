package batch

import (
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/record"
)

// shared is what the plan gives every series. A model that the batch fits follows from it, and isn't named.
func (b *Batch) shared() recon.Provenance {
	p := recon.Provenance{Inputs: recon.Inputs{Options: b.plan.Options, Tomograms: b.plan.Options.Wedge > 0}, Settings: b.plan.Settings}
	if b.plan.Model != "" {
		p.Model = b.model
	}
	return p
}

// provenance is what an item's tomogram would be made from now.
func (b *Batch) provenance(item *Item, earlier recon.Inputs) recon.Provenance {
	return recon.Provenance{Inputs: b.stamp(item, earlier), Settings: item.Settings, Model: b.model}
}

// judgeItems gives each item its status.
func (b *Batch) judgeItems() {
	b.judgeAll()
	// A model that was deleted outdates nothing, until another has to be fitted.
	if b.NeedsFit() && b.model != "" {
		b.model = ""
		b.judgeAll()
	}
}

func (b *Batch) judgeAll() {
	for _, items := range [][]Item{b.Earlier, b.Items} {
		for i := range items {
			items[i].Outcome = b.judge(&items[i])
		}
	}
}

func (b *Batch) judge(item *Item) Outcome {
	stored, outcome := item.stored, Outcome{Status: Waiting}
	if made := stored.Made; made != nil && made.Round >= item.round && exists(item.Output) {
		outcome = Outcome{Status: Outdated, Problem: b.whyOutdated(item)}
		if outcome.Problem == "" {
			return Outcome{Status: Done, Warnings: made.Warnings, Seconds: made.Seconds}
		}
	}
	if (stored.Status == Failed || stored.Status == Interrupted) && stored.Round >= item.round {
		return stored.Outcome
	}
	return outcome
}

// whyOutdated is empty for a tomogram that is current.
func (b *Batch) whyOutdated(item *Item) string {
	made := item.stored.Made
	if !isIntact(item) {
		return "its tomogram has changed since it was made"
	}
	if made.Digest != "" {
		if record, err := record.Load(record.PathFor(item.Output)); err != nil || record.Volume == nil || record.Volume.Digest != made.Digest {
			return "its record is missing, or is another volume's"
		}
	}
	// Raw data are often archived, and then there is nothing newer to make it from.
	if !exists(item.Stack) {
		now := made.Provenance
		now.Model = b.model
		return made.Provenance.Changes(now).String()
	}
	now := b.provenance(item, made.Provenance.Inputs)
	changes := made.Provenance.Changes(now)
	// Files that were only copied or touched needn't be read again next time.
	if len(changes) == 0 && !slices.EqualFunc(now.Inputs.Files, made.Provenance.Inputs.Files, func(a, b locate.Stamp) bool { return a.Modified.Equal(b.Modified) }) {
		made.Provenance.Inputs.Files, item.unkept = b.kept(now).Inputs.Files, true
	}
	return changes.String()
}

// kept is a provenance as the folder stores it.
func (b *Batch) kept(p recon.Provenance) recon.Provenance {
	return p.Renamed(func(path string) string { return safefile.Shareable(b.Folder, path) })
}

// isIntact tells whether an item's output still holds the tomogram that was last finished.
func isIntact(item *Item) bool {
	made, file := item.stored.Made, safefile.IDOf(item.Output)
	if made == nil || file == made.File {
		return made != nil
	}
	if slices.Contains(item.stored.Replaceable, file) {
		return false
	}
	itsRecord := recon.Record{Size: made.Size}
	if made.Digest != "" {
		itsRecord.Volume = &recon.VolumeStamp{Digest: made.Digest}
	}
	same, _ := record.Describes(&itsRecord, item.Output) // One that can't be read isn't.
	if same {
		made.File, item.unkept = file, true
	}
	return same
}

// mayReplace tells whether an item's output holds nothing but the batch's own work, or its wreck.
func mayReplace(item *Item) bool {
	stored := item.stored
	wasOrdered := item.round > 0 && (stored.Made == nil || stored.Made.Round < item.round)
	if wasOrdered || !exists(item.Output) || slices.Contains(stored.Replaceable, safefile.IDOf(item.Output)) || isIntact(item) {
		return true
	}
	reader, err := mrcio.Open(item.Output)
	if err == nil {
		_ = reader.Close() // It was only read.
	}
	return err != nil && stored.Made != nil
}
