// Package record keeps a tomogram and its record together on disk.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// PathFor is where the record of an output belongs: beside it, with .json for its extension.
// Where that is another volume's, as d.mrc's is for d.rec, .json is added to the whole name.
func PathFor(output string) string {
	short, long := shortPath(output), output+".json"
	if record, err := read(long); err == nil && record.Volume != nil && string(record.Volume.Name) == filepath.Base(output) {
		return long
	}
	record, err := read(short)
	if err != nil {
		return short
	}
	stem := strings.TrimSuffix(short, ".json")
	owners := []string{stem + ".mrc", stem + ".rec", stem + ".map"} // Format 1 doesn't say.
	if record.Volume != nil {
		owners = []string{filepath.Join(filepath.Dir(output), filepath.Base(string(record.Volume.Name)))}
	}
	for _, owner := range owners {
		if _, err := os.Stat(owner); err != nil || filepath.Base(shortPath(owner)) != filepath.Base(short) {
			continue
		}
		if filepath.Base(owner) == filepath.Base(output) {
			break
		}
		if long == short { // The output has no extension.
			return output + ".record.json"
		}
		return long
	}
	return short
}

func shortPath(output string) string {
	if strings.EqualFold(filepath.Ext(output), ".json") {
		return output + ".json"
	}
	return strings.TrimSuffix(output, filepath.Ext(output)) + ".json"
}

// Load reads a record of any format so far. Its paths then lead from the working folder.
func Load(path string) (*recon.Record, error) {
	record, err := read(path)
	switch {
	case err != nil:
		return nil, err
	case record.Format > recon.RecordFormat:
		return nil, fmt.Errorf("%s: a newer Unwedge wrote this record, in format %d; upgrade", path, record.Format)
	}
	return ResolvedFrom(record, filepath.Dir(path)), nil
}

func read(path string) (*recon.Record, error) {
	const largestRecord = 1 << 24
	text, err := safefile.Read(path, largestRecord)
	if err != nil {
		return nil, err
	}
	var record recon.Record
	if json.Unmarshal(text, &record) != nil || record.Format < 1 || len(record.StageSeconds) == 0 {
		return nil, fmt.Errorf("%s: this is no record of Unwedge, or it is damaged; check that it is the right file", path)
	}
	return &record, nil
}

// Describes tells whether a file holds the samples that the record was saved with. It reads them all.
func Describes(r *recon.Record, path string) (bool, error) {
	reader, err := mrcio.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	header := reader.Header
	if sized := r.Size == [3]int{header.NX, header.NY, header.NZ}; !sized || r.Volume == nil {
		return sized, nil
	}
	var sum locate.Digest
	section := make([]float32, header.NX*header.NY)
	for range header.NZ {
		if err := reader.ReadSection(section); err != nil {
			return false, err
		}
		sum.AddSamples(section)
	}
	return sum.String() == r.Volume.Digest, nil
}

// save writes a record that has its volume's stamp, with the command that makes that again.
func save(record *recon.Record, path string) error {
	record = RelativeTo(record, filepath.Dir(path))
	record.Command = ""
	if made := record.Provenance; made != nil && !wasStopped(made) {
		record.Command = CommandLine(*made, CommandOutputs{Volume: string(record.Volume.Name)}, LocalShell())
	}
	return safefile.WriteJSON(path, record)
}

func wasStopped(made *recon.Provenance) bool {
	return made != nil && (made.Stopped || wasStopped(made.Earlier))
}

// StagedTomogram is a volume and its record, on disk but not yet under their names.
type StagedTomogram struct {
	safefile.Staged
	path   string
	record *recon.Record
}

// SaveTomogram writes a volume and its record, which may be nil. However it ends, no record lies
// beside a volume that it doesn't describe.
func SaveTomogram(path string, volume *mrcio.Volume, label string, record *recon.Record) error {
	staged, err := StageTomogram(path, volume, label, record)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// StageTomogram is the slow part of [SaveTomogram], which changes neither file.
func StageTomogram(path string, volume *mrcio.Volume, label string, record *recon.Record) (*StagedTomogram, error) {
	var digesting sync.WaitGroup // while the write waits for the disk
	if record != nil {
		record = new(*record)
		record.Format, record.Volume = recon.RecordFormat, &recon.VolumeStamp{Name: safefile.Path(filepath.Base(path))}
		digesting.Go(func() { record.Volume.Digest = locate.DigestOfVolumes(volume) })
	}
	staged, err := safefile.Stage(path, func(temporary string) error { return mrcio.Write(temporary, volume, label) })
	digesting.Wait()
	if err != nil {
		return nil, err
	}
	return &StagedTomogram{staged, path, record}, nil
}

// Digest is that of the volume's samples, as its record holds it.
func (s *StagedTomogram) Digest() string { return s.record.Volume.Digest }

// Commit gives both files their names. If it fails, the new volume is kept and the error says where.
func (s *StagedTomogram) Commit() error {
	defer awaitLock(shortPath(s.path))() // d.mrc and d.rec may end at the same moment.
	recordPath := PathFor(s.path)
	var text, old safefile.Staged
	var recordErr error
	if s.record != nil {
		text, recordErr = safefile.Stage(recordPath, func(temporary string) error { return save(s.record, temporary) })
	}
	// The old record steps aside first, and comes back if its volume stays.
	if _, err := read(recordPath); err == nil {
		old, err = safefile.SetAside(recordPath)
		if err != nil {
			text.Discard()
			return fmt.Errorf("%w; the finished volume is kept as %s", err, s.Keep())
		}
	}
	if err := s.Staged.Commit(); err != nil {
		text.Discard()
		if old.Temporary != "" {
			err = errors.Join(err, old.Commit())
		}
		return err
	}
	old.Discard()
	if recordErr != nil {
		return fmt.Errorf("%s is written, but not its record: %w", s.path, recordErr)
	}
	if s.record == nil {
		return nil
	}
	return text.Commit()
}

// awaitLock takes a lock that others hold only for a moment, and goes on without it after some seconds.
func awaitLock(path string) (unlock func()) {
	for range 200 {
		if unlock, err := safefile.Lock(path); err == nil {
			return unlock
		}
		time.Sleep(50 * time.Millisecond)
	}
	return func() {}
}

// Is tells an earlier run's record, which is of no use without its tomogram, from a user's file.
func Is(path string) bool {
	_, err := read(path)
	return err == nil
}
