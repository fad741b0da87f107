package record

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// save writes a record, with the command that makes its volume again. The record must already name its volume.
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

// SaveTomogram writes a volume and its record, which may be nil. Even if it fails or is killed, no record is left beside a volume that
// it doesn't describe.
func SaveTomogram(path string, volume *mrcio.Volume, label string, record *recon.Record) error {
	staged, err := StageTomogram(path, volume, label, record)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// StageTomogram does the slow part of [SaveTomogram], and changes neither file yet.
func StageTomogram(path string, volume *mrcio.Volume, label string, record *recon.Record) (*StagedTomogram, error) {
	var digesting sync.WaitGroup // The digest is computed while the write waits for the disk.
	if record != nil {
		record = new(*record)
		record.Format = recon.RecordFormat
		record.Volume = &recon.VolumeStamp{Name: safefile.Path(filepath.Base(path))}
		digesting.Go(func() { record.Volume.Digest = locate.DigestOfVolumes(volume) })
	}
	staged, err := safefile.Stage(path, func(temporary string) error { return mrcio.Write(temporary, volume, label) })
	digesting.Wait()
	if err != nil {
		return nil, err
	}
	return &StagedTomogram{staged, path, record}, nil
}

// Digest returns the digest of the volume's samples, which its record holds.
func (s *StagedTomogram) Digest() string { return s.record.Volume.Digest }

// Commit gives both files their names. If it fails, the new volume is kept and the error says where.
func (s *StagedTomogram) Commit() error {
	defer safefile.AwaitLock(shortPath(s.path))() // Runs that make d.mrc and d.rec may end at the same moment, and compete for d.json.
	recordPath := PathFor(s.path)
	var text, old safefile.Staged
	var recordErr error
	if s.record != nil {
		text, recordErr = safefile.Stage(recordPath, func(temporary string) error { return save(s.record, temporary) })
	}
	// The old record is set aside first, and is put back if the old volume can't be replaced.
	if Is(recordPath) {
		var err error
		if old, err = safefile.SetAside(recordPath); err != nil {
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

// SaveConverted writes a volume for another program. Such a volume has no record, so the record of a volume that it replaces is
// removed.
func SaveConverted(path string, volume *mrcio.Volume, label string, conversion mrcio.Conversion) error {
	if mrcio.IsTIFF(path) || mrcio.IsZarr(path) {
		return mrcio.WriteConverted(path, volume, label, conversion)
	}
	staged, err := safefile.Stage(path, func(temporary string) error { return mrcio.WriteConverted(temporary, volume, label, conversion) })
	if err != nil {
		return err
	}
	return (&StagedTomogram{Staged: staged, path: path}).Commit()
}
