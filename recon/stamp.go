package recon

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

// Stamp identifies what a file held.
type Stamp struct {
	Role     string        `json:"role"` // "stack", "sidecar", or what the user named it as
	Path     safefile.Path `json:"path"`
	Bytes    int64         `json:"bytes"`
	Modified time.Time     `json:"modified,omitzero"`
	Digest   string        `json:"digest"` // empty if it couldn't be read
}

// name is what of a path can change a result: programs say by it what a file holds.
func (s Stamp) name() string { return filepath.Base(string(s.Path)) }

// Matches tells whether a file holds what was stamped.
func (s Stamp) Matches(path string) bool {
	return stampFile(s.Role, path, []Stamp{s}).Digest == s.Digest
}

// stampFile reads a file, unless it is large and an earlier stamp has its name, size and time.
func stampFile(role, path string, earlier []Stamp) Stamp {
	stamp := Stamp{Role: role, Path: safefile.Path(path)}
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
	var sum digest
	if _, err := io.CopyBuffer(&sum, struct{ io.Reader }{file}, make([]byte, min(stamp.Bytes+1, 1<<18))); err == nil {
		stamp.Digest = sum.String()
	}
	return stamp
}

// digest is a CRC-32C and a CRC-32 side by side. It tells changes, not forgeries, and
// processors work out both faster than a disk delivers a stack.
type digest struct{ castagnoli, ieee uint32 }

func (d *digest) Write(data []byte) (int, error) {
	d.add(data)
	return len(data), nil
}

func (d *digest) add(data []byte) {
	d.castagnoli = crc32.Update(d.castagnoli, crc32.MakeTable(crc32.Castagnoli), data)
	d.ieee = crc32.Update(d.ieee, crc32.IEEETable, data)
}

func (d *digest) addSamples(samples []float32) {
	data := make([]byte, 0, 4*min(len(samples), 1<<14))
	for piece := range slices.Chunk(samples, 1<<14) {
		data, _ = binary.Append(data[:0], binary.LittleEndian, piece) // It takes any floats.
		d.add(data)
	}
}

func (d *digest) String() string { return fmt.Sprintf("%08x%08x", d.castagnoli, d.ieee) }

// volumeDigest is that of the volumes' samples as an MRC file holds them, and empty for none.
func volumeDigest(volumes ...*mrcio.Volume) string {
	var sum digest
	if volumes[0] == nil {
		return ""
	}
	for _, volume := range volumes {
		if volume != nil {
			sum.addSamples(volume.Data)
		}
	}
	return sum.String()
}

// Digest identifies a model by its network and its weights. It is empty for none.
func (m *Model) Digest() string {
	if m == nil {
		return ""
	}
	var sum digest
	d := m.header.Network
	sum.add(fmt.Appendln(nil, d.Kind, d.Channels, d.Depth, d.Passes, d.Patch, d.Published))
	sum.addSamples(m.weights)
	return sum.String()
}
