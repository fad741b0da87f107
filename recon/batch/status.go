package batch

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/record"
)

// storedOutcome is the state of one item. Each item has a file of its own, so that no two processes write to one file.
type storedOutcome struct {
	Version int `json:"version"`
	Outcome     // of the last attempt
	Round   int `json:"round,omitempty"`
	// Made is the last tomogram that was finished. It stays if a later attempt fails.
	Made *made `json:"made,omitempty"`
	// Replaceable lists the tomograms that attempts were about to put in place. If an attempt is killed
	// just then, the next one knows the file as the batch's own.
	Replaceable []safefile.ID `json:"replaceable,omitempty"`

	StackBytes int64 `json:"stackBytes,omitempty"` // only in version 1
}

// made describes a finished tomogram.
type made struct {
	Round      int              `json:"round,omitempty"`
	Shared     recon.Provenance `json:"shared"` // the settings and the model that all series of its batch shared
	Provenance recon.Provenance `json:"provenance"`
	File       safefile.ID      `json:"file"`
	Digest     string           `json:"digest,omitempty"` // of its samples; version 1 kept none
	Size       [3]int           `json:"size"`
	VoxelSize  float64          `json:"voxelSize,omitempty"`
	Warnings   []string         `json:"warnings,omitempty"`
	Seconds    float64          `json:"seconds,omitempty"`
	findings
}

// readItems makes an item of each series in the plan, with its stored outcome but no status yet.
// It takes the outcome from known where it can, instead of reading the file again.
func (b *Batch) readItems(known []Item) error {
	read := map[string]Item{}
	for _, item := range known {
		read[item.Output] = item
	}
	b.Items, b.Earlier = nil, nil
	for _, e := range b.plan.Series {
		item := b.plan.newItem(e)
		if earlier, ok := read[item.Output]; ok {
			item.stored, item.unsaved = earlier.stored, earlier.unsaved
		} else if err := b.model.readOutcome(&item); err != nil {
			return err
		}
		if e.Earlier {
			b.Earlier = append(b.Earlier, item)
		} else {
			b.Items = append(b.Items, item)
		}
	}
	return nil
}

func (p *plan) newItem(e entry) Item {
	item := Item{Name: string(e.Name), Stack: p.folder.absolute(string(e.Stack)), Output: p.outputPath(e), round: e.Round}
	item.Own = e.Own.renamed(p.folder.absolute)
	item.Options, item.Settings = p.request().For(item.Own)
	return item
}

func (m *batchModel) readOutcome(item *Item) error {
	err := readState(m.folder.outcomePath(item.Output), &item.stored)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && item.stored.Version < stateVersion {
		m.migrateOutcome(item)
	}
	return err
}

// shared returns the provenance that all series have in common. It leaves out a model that the batch fits, which follows from the rest.
func (m *batchModel) shared() recon.Provenance {
	p := recon.Provenance{Inputs: recon.Inputs{Options: m.plan.Options, Tomograms: m.plan.Options.Wedge > 0}, Settings: m.plan.Settings}
	if m.plan.Model != "" {
		p.Model = m.digest
	}
	return p
}

// provenance returns the provenance that an item's tomogram would have if it were made now.
func (m *batchModel) provenance(item *Item, earlier recon.Inputs) recon.Provenance {
	return recon.Provenance{Inputs: m.plan.stamp(item, earlier), Settings: item.Settings, Model: m.digest}
}

// judgeItems gives each item its status.
func (b *Batch) judgeItems() {
	b.judgeAll()
	// Deleting the fitted model outdates the tomograms only once a new model has to be fitted.
	if b.NeedsFit() && b.model.digest != "" {
		b.model.digest = ""
		b.judgeAll()
	}
}

func (b *Batch) judgeAll() {
	for _, item := range b.itemPointers() {
		item.Outcome = b.model.judge(item)
	}
}

// itemPointers returns the earlier batches' items and the batch's own, for changing them in place.
func (b *Batch) itemPointers() (pointers []*Item) {
	for _, items := range [][]Item{b.Earlier, b.Items} {
		for i := range items {
			pointers = append(pointers, &items[i])
		}
	}
	return pointers
}

func (m *batchModel) judge(item *Item) Outcome {
	stored := item.stored
	outcome := Outcome{Status: Waiting}
	if made := stored.Made; made != nil && made.Round >= item.round && exists(item.Output) {
		outcome = Outcome{Status: Outdated, Problem: m.whyOutdated(item)}
		if outcome.Problem == "" {
			outcome = Outcome{Status: Done, Warnings: made.Warnings, Seconds: made.Seconds, Instant: made.isInstant() && m.plan.refines()}
			if outcome.Instant {
				outcome.Problem = stored.Problem // Its refinement may have failed.
			}
			return outcome
		}
	}
	if (stored.Status == Failed || stored.Status == Interrupted) && stored.Round >= item.round {
		return stored.Outcome
	}
	return outcome
}

// whyOutdated returns the reason why an item's tomogram is outdated, or "" if it is current.
func (m *batchModel) whyOutdated(item *Item) string {
	made := item.stored.Made
	if !isIntact(item) {
		return "its tomogram has changed since it was made"
	}
	if made.Digest != "" {
		record, err := record.Load(record.PathFor(item.Output))
		if err != nil || record.Volume == nil || record.Volume.Digest != made.Digest {
			return "its record is missing, or is another volume's"
		}
	}
	// Raw data are often archived. A missing stack doesn't outdate its tomogram, but another model does.
	if !exists(item.Stack) {
		now := made.Provenance
		now.Model = m.digest
		return made.Provenance.Changes(made.inKind(now)).String()
	}
	now := made.inKind(m.provenance(item, made.Provenance.Inputs))
	changes := made.Provenance.Changes(now)
	// The new times of files that were only copied or touched are stored, so that the files needn't be read next time.
	sameTime := func(a, b locate.Stamp) bool { return a.Modified.Equal(b.Modified) }
	if len(changes) == 0 && !slices.EqualFunc(now.Inputs.Files, made.Provenance.Inputs.Files, sameTime) {
		made.Provenance.Inputs.Files = now.Renamed(m.folder.shareable).Inputs.Files
		item.unsaved = true
	}
	return changes.String()
}

// isIntact reports whether an item's output still holds the tomogram that was last finished.
func isIntact(item *Item) bool {
	made := item.stored.Made
	file := safefile.IDOf(item.Output)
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
	same, _ := record.Describes(&itsRecord, item.Output) // A file that can't be read is not the same.
	if same {
		made.File = file
		item.unsaved = true
	}
	return same
}

// mayReplace reports whether an item's output may be overwritten: it is missing, it is the batch's own work or a damaged copy of that,
// or the user asked for the series to be redone.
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
