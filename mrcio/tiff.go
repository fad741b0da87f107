package mrcio

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// tiffEntry is a field of a page. A value of more than four bytes is an offset in the file.
type tiffEntry struct {
	Tag, Type    uint16
	Count, Value uint32
}

// writeTIFF writes a page for each z, with y up and ImageJ's description of a stack. Go's TIFF libraries write only one page, and no
// floats.
func writeTIFF(path string, volume *Volume, label string, e sampleEncoding) error {
	const (
		ascii, short, long, rational   = 2, 3, 4, 5
		resolutionAt, descriptionAt    = 8, 16
		unsignedSamples, floatSamples  = 1, 3
		entries, pixelsInTheResolution = 14, 100_000
	)
	description := fmt.Sprintf("ImageJ=1.11a\nimages=%d\nslices=%d\n", volume.NZ, volume.NZ)
	nanometres := cmp.Or(volume.VoxelSize/10, 1)
	if volume.VoxelSize > 0 {
		description += fmt.Sprintf("unit=nm\nspacing=%g\n", nanometres)
	}
	description += "label=" + printable([]byte(label)) + "\n\x00"
	sampleBytes := sampleFormats[e.SampleType].bytes
	format := uint32(unsignedSamples)
	if e.SampleType == Float32 {
		format = floatSamples
	}
	// ImageJ expects the samples of all pages in one block. The pages' fields follow that, at even offsets.
	pageBytes := int64(volume.NX * volume.NY * sampleBytes)
	samplesAt := int64(descriptionAt + len(description))
	samplesEnd := samplesAt + pageBytes*int64(volume.NZ)
	fieldBytes := int64(2 + 12*entries + 4)
	fieldsAt := samplesEnd + samplesEnd%2
	if size := fieldsAt + fieldBytes*int64(volume.NZ); size > math.MaxUint32 {
		return fmt.Errorf("%s: not written: TIFF holds 4 GiB, and this would take %.1f; choose MRC or fewer bits, or crop or bin it",
			path, float64(size)/(1<<30))
	}
	return safefile.Write(path, func(file io.Writer) (err error) {
		put := func(parts ...any) {
			for i := 0; i < len(parts) && err == nil; i++ {
				err = binary.Write(file, binary.LittleEndian, parts[i])
			}
		}
		nanometresInTheResolution := uint32(max(1, math.Round(min(pixelsInTheResolution*nanometres, math.MaxUint32))))
		put([]byte("II*\x00"), [3]uint32{uint32(fieldsAt), pixelsInTheResolution, nanometresInTheResolution}, []byte(description))
		var page []byte
		for z := range volume.NZ {
			page = page[:0]
			for y := volume.NY - 1; y >= 0; y-- {
				page = e.appendSamples(page, volume.Section(z)[y*volume.NX:][:volume.NX])
			}
			put(page)
		}
		put(make([]byte, fieldsAt-samplesEnd))
		for z := range int64(volume.NZ) {
			next := uint32(fieldsAt + (z+1)*fieldBytes)
			if z == int64(volume.NZ-1) {
				next = 0
			}
			put(uint16(entries), [entries]tiffEntry{
				{256, long, 1, uint32(volume.NX)}, {257, long, 1, uint32(volume.NY)}, {258, short, 1, uint32(8 * sampleBytes)},
				{259, short, 1, 1}, {262, short, 1, 1}, // not compressed; 0 is black
				{270, ascii, uint32(len(description)), descriptionAt}, {273, long, 1, uint32(samplesAt + z*pageBytes)},
				{277, short, 1, 1}, {278, long, 1, uint32(volume.NY)}, {279, long, 1, uint32(pageBytes)}, // one channel, in one strip
				{282, rational, 1, resolutionAt}, {283, rational, 1, resolutionAt}, {296, short, 1, 1}, // in the description's unit
				{339, short, 1, format},
			}, next)
		}
		return err
	})
}
