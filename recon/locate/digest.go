package locate

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Digest is a CRC-32C and a CRC-32 side by side. It detects changes, but not forgeries.
// A processor computes both sums faster than a disk delivers a stack.
type Digest struct{ castagnoli, ieee uint32 }

// Write adds bytes to the digest. It never fails.
func (d *Digest) Write(data []byte) (int, error) {
	d.castagnoli = crc32.Update(d.castagnoli, crc32.MakeTable(crc32.Castagnoli), data)
	d.ieee = crc32.Update(d.ieee, crc32.IEEETable, data)
	return len(data), nil
}

// AddSamples adds samples as an MRC file holds them.
func (d *Digest) AddSamples(samples []float32) {
	for piece := range slices.Chunk(samples, 1<<14) { // A small piece is still in the cache for the second sum.
		_ = mrcio.WriteSamples(d, piece) // Writing to a digest never fails.
	}
}

func (d *Digest) String() string { return fmt.Sprintf("%08x%08x", d.castagnoli, d.ieee) }

// DigestOfVolumes returns the digest of the volumes' samples as an MRC file holds them, or "" if the first volume is nil.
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

// DigestOfText returns the digest of a text, followed by any samples.
func DigestOfText(text string, samples ...float32) string {
	var sum Digest
	fmt.Fprint(&sum, text)
	sum.AddSamples(samples)
	return sum.String()
}

// VolumeSamples returns a digest of a volume's middle section. A new reconstruction changes the digest, but an edit of the header doesn't.
func VolumeSamples(volume *mrcio.Volume) string {
	return DigestOfText(fmt.Sprint(volume.NX, volume.NY, volume.NZ), volume.Section(volume.NZ/2)...)
}

// StackSamples returns a digest of a stack's first two views, as its file holds them. It takes two since one may be blank.
func StackSamples(path string) (string, error) {
	reader, err := mrcio.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = reader.Close() }() // The file is only read.
	views := mrcio.NewVolume(reader.Header.NX, reader.Header.NY, 2)
	if err := errors.Join(reader.ReadSection(views.Section(0)), reader.ReadSection(views.Section(1))); err != nil {
		return "", err
	}
	return DigestOfText(fmt.Sprint(views.NX, views.NY, reader.Header.NZ), views.Data...), nil
}
