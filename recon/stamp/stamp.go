// Package stamp identifies what files and volumes hold, to tell later whether they have changed.
package stamp

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// alwaysReadBytes is the size up to which a file is read again even though its size and time are as they were.
const alwaysReadBytes = 8 << 20

// File identifies what a file held.
type File struct {
	Role     string        `json:"role"` // "stack", "sidecar", or the setting that named it
	Path     safefile.Path `json:"path"`
	Bytes    int64         `json:"bytes"`
	Modified time.Time     `json:"modified,omitzero"`
	Digest   string        `json:"digest"` // empty if it couldn't be read
}

// name is what of a path can change a result: programs say by it what a file holds.
func (s File) name() string { return filepath.Base(string(s.Path)) }

// Matches tells whether a file holds what was stamped.
func (s File) Matches(path string) bool {
	return Of(s.Role, path, []File{s}).Digest == s.Digest
}

// Of stamps a file. It reads it, unless it is large and an earlier stamp has its name, size and time.
func Of(role, path string, earlier []File) File {
	stamp := File{Role: role, Path: safefile.Path(path)}
	file, _, err := safefile.Open(path)
	var info os.FileInfo
	if err == nil {
		defer file.Close()
		info, err = file.Stat()
	}
	if err != nil {
		return stamp // Opening it says why.
	}
	stamp.Bytes, stamp.Modified = info.Size(), info.ModTime().UTC()
	for _, old := range earlier {
		if stamp.Bytes > alwaysReadBytes && old.Digest != "" && old.name() == stamp.name() && old.Bytes == stamp.Bytes && old.Modified.Equal(stamp.Modified) {
			stamp.Digest = old.Digest
			return stamp
		}
	}
	var sum Digest
	if _, err := io.CopyBuffer(&sum, struct{ io.Reader }{file}, make([]byte, min(stamp.Bytes+1, 1<<18))); err == nil {
		stamp.Digest = sum.String()
	}
	return stamp
}

// Digest is a CRC-32C and a CRC-32 side by side. It tells changes, not forgeries, and
// processors work out both faster than a disk delivers a stack.
type Digest struct{ castagnoli, ieee uint32 }

func (d *Digest) Write(data []byte) (int, error) {
	d.add(data)
	return len(data), nil
}

func (d *Digest) add(data []byte) {
	d.castagnoli = crc32.Update(d.castagnoli, crc32.MakeTable(crc32.Castagnoli), data)
	d.ieee = crc32.Update(d.ieee, crc32.IEEETable, data)
}

// AddSamples takes samples as an MRC file holds them.
func (d *Digest) AddSamples(samples []float32) {
	data := make([]byte, 0, 4*min(len(samples), 1<<14))
	for piece := range slices.Chunk(samples, 1<<14) {
		data, _ = binary.Append(data[:0], binary.LittleEndian, piece) // It takes any floats.
		d.add(data)
	}
}

func (d *Digest) String() string { return fmt.Sprintf("%08x%08x", d.castagnoli, d.ieee) }

// Volumes is the digest of the volumes' samples as an MRC file holds them, and empty for none.
func Volumes(volumes ...*mrcio.Volume) string {
	var sum Digest
	if volumes[0] == nil {
		return ""
	}
	for _, volume := range volumes {
		if volume != nil {
			sum.AddSamples(volume.Data)
		}
	}
	return sum.String()
}

// Text is the digest of a text, followed by any samples.
func Text(text string, samples ...float32) string {
	var sum Digest
	sum.add([]byte(text))
	sum.AddSamples(samples)
	return sum.String()
}

// Changes says in words how two sets of files differ. They are compared by name and contents, wherever they lie.
func Changes(before, after []File) (changes []string) {
	counterpart := func(among []File, file File) int {
		return slices.IndexFunc(among, func(other File) bool { return other.Role == file.Role && other.name() == file.name() })
	}
	for _, file := range after {
		if i := counterpart(before, file); i < 0 {
			changes = append(changes, file.name()+" is new")
		} else if before[i].Digest != file.Digest {
			changes = append(changes, file.name()+" has changed")
		}
	}
	for _, file := range before {
		if counterpart(after, file) < 0 {
			changes = append(changes, file.name()+" is no longer used")
		}
	}
	return changes
}
