package locate

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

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
	for piece := range slices.Chunk(samples, 1<<14) { // The second sum finds a piece in the cache.
		_ = mrcio.WriteSamples(d, piece) // A digest takes anything.
	}
}

func (d *Digest) String() string { return fmt.Sprintf("%08x%08x", d.castagnoli, d.ieee) }

// DigestOfVolumes is the digest of the volumes' samples as an MRC file holds them, and empty for none.
func DigestOfVolumes(volumes ...*mrcio.Volume) string {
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

// DigestOfText is the digest of a text, followed by any samples.
func DigestOfText(text string, samples ...float32) string {
	var sum Digest
	sum.add([]byte(text))
	sum.AddSamples(samples)
	return sum.String()
}
