// Package record keeps the record of a tomogram: a JSON file beside it that says what made it, and holds the command that makes it
// again. A tomogram and its record are saved together, so that no record ever lies beside another volume. The paths in a saved record
// are relative to its folder, so that results can be moved and shared.
package record

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// PathFor returns the path of an output's record, which is normally the output's with the extension .json. If that is the record of
// another volume, as d.json of d.mrc is for d.rec, then .json is appended to the whole name.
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
	owners := []string{stem + ".mrc", stem + ".rec", stem + ".map"} // Format 1 doesn't name its volume.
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

// Load reads a record of any format so far, and makes its paths usable from the working folder.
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

// Describes reports whether a file holds the samples that the record was saved with. It reads the whole file.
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

// Is reports whether a file is a record, and not a file of the user's. A record is of no use without its tomogram, so it may be
// replaced.
func Is(path string) bool {
	_, err := read(path)
	return err == nil
}
