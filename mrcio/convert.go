package mrcio

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// SampleType is how a file stores each voxel.
type SampleType string

// The types. Integers are signed in MRC, and unsigned in TIFF.
const (
	Float32 SampleType = "float32"
	Float16 SampleType = "float16"
	Bits16  SampleType = "16"
	Bits8   SampleType = "8"
)

// SampleTypes lists the types, the default first.
func SampleTypes() []SampleType { return []SampleType{Float32, Float16, Bits16, Bits8} }

// sampleFormats gives each type's bytes and its MRC mode.
var sampleFormats = map[SampleType]struct{ bytes, mode int }{Float32: {4, 2}, Float16: {2, 12}, Bits16: {2, 1}, Bits8: {1, 0}}

// Conversion says how to write a volume for another program. The zero value changes nothing.
type Conversion struct {
	Ranges [3][2]int // along x, y and z: the first voxel and the one after the last; an end of 0 is the volume's end
	Bin    int
	Invert bool
	Type   SampleType
}

// IsTIFF reports whether a file's name asks for TIFF.
func IsTIFF(path string) bool {
	return slices.Contains([]string{".tif", ".tiff"}, extensionOf(path))
}

// Check refuses a sample type that the file's format can't usefully hold.
func (c Conversion) Check(path string) error {
	if c.Type == Float16 && IsTIFF(path) {
		return fmt.Errorf("%s: not written: ImageJ and most other programs can't open a TIFF of float16; "+
			"choose the type 16 or float32, or MRC", path)
	}
	if IsZarr(path) && cmp.Or(c.Type, Float32) != Float32 {
		return fmt.Errorf("%s: not written: a Zarr volume is written as float32, as the CryoET Data Portal has them; "+
			"choose that type, or MRC", path)
	}
	return nil
}

// Cut crops and bins a volume. It may return the volume itself.
func (c Conversion) Cut(volume *Volume) (*Volume, error) {
	shape := [3]int{volume.NX, volume.NY, volume.NZ}
	bin := max(c.Bin, 1)
	var corner, size [3]int
	for axis, span := range c.Ranges {
		corner[axis] = span[0]
		size[axis] = cmp.Or(span[1], shape[axis]) - span[0]
		switch name := "xyz"[axis]; {
		case span[0] < 0 || size[axis] < 1 || span[1] > shape[axis]:
			return nil, fmt.Errorf("the volume has no %c from %d to %d; give a rising range within 1 to %d",
				name, span[0]+1, span[0]+size[axis], shape[axis])
		case size[axis] < bin && size[axis] > 1:
			return nil, fmt.Errorf("%d voxels along %c can't be binned by %d; choose a lower binning", size[axis], name, bin)
		}
	}
	if size == shape && bin == 1 {
		return volume, nil
	}
	return volume.Crop(corner, size, bin), nil
}

// WriteConverted saves a volume as TIFF or OME-Zarr if the path ends so, and otherwise as MRC. If the values are
// rescaled, the label says how to get them back.
func WriteConverted(path string, volume *Volume, label string, c Conversion) error {
	if err := c.Check(path); err != nil {
		return err
	}
	volume, err := c.Cut(volume)
	if err != nil {
		return fmt.Errorf("%s: not written: %w", path, err)
	}
	stats, err := writableStats(path, volume)
	if err != nil {
		return err
	}
	e, err := newEncoding(volume, stats, cmp.Or(c.Type, Float32), c.Invert, IsTIFF(path))
	if err != nil {
		return fmt.Errorf("%s: not written: %w", path, err)
	}
	if e.gain != 1 || e.offset != 0 {
		label = fmt.Sprintf("value = %.7g * stored %+.9g; %s", 1/e.gain, -e.offset/e.gain, label)
	}
	if IsTIFF(path) {
		return writeTIFF(path, volume, label, e)
	}
	if IsZarr(path) {
		return writeZarr(path, volume, label, float32(e.gain))
	}
	return writeEncoded(path, volume, newStoredHeader(volume, e.statsOf(volume), label), e)
}

// WriteView saves one view with its values as they are: as 16-bit integers if those hold them, and otherwise as float32.
func WriteView(path string, view *Volume, label string) error {
	e := sampleEncoding{SampleType: Bits16, gain: 1, low: math.MinInt16, high: math.MaxInt16}
	stats, err := writableStats(path, view)
	if err != nil || slices.ContainsFunc(view.Data, func(value float32) bool { return e.stored(value) != value }) {
		return WriteStack(path, view, label)
	}
	header := newStoredHeader(view, stats, label)
	header.SpaceGroup = 0
	return writeEncoded(path, view, header, e)
}

func writeEncoded(path string, volume *Volume, header storedHeader, e sampleEncoding) error {
	header.Mode = int32(sampleFormats[e.SampleType].mode)
	return safefile.Write(path, func(file io.Writer) error {
		err := binary.Write(file, binary.LittleEndian, &header)
		var stored []byte
		for z := 0; z < volume.NZ && err == nil; z++ {
			stored = e.appendSamples(stored[:0], volume.Section(z))
			_, err = file.Write(stored)
		}
		return err
	})
}

// sampleEncoding stores each value as gain × value + offset. Integers are clipped to the range from low to high.
type sampleEncoding struct {
	SampleType
	gain, offset, low, high float64
}

func newEncoding(volume *Volume, stats Stats, kind SampleType, invert, unsigned bool) (sampleEncoding, error) {
	const clippedDeviations = 5 // With only 256 levels, a few gold beads would take most of them.
	e := sampleEncoding{SampleType: kind, gain: 1}
	sign := 1.0
	if invert {
		sign = -1
	}
	switch kind {
	case Float16:
		gain, centre, err := fitFloat16(volume, stats)
		if err != nil {
			return e, err
		}
		e.gain, e.offset = gain, -sign*gain*centre
	case Bits8, Bits16:
		levels := math.Exp2(float64(8 * sampleFormats[kind].bytes))
		black, white := stats.Min, stats.Max
		if kind == Bits8 {
			black = max(black, stats.Mean-clippedDeviations*stats.Deviation)
			white = min(white, stats.Mean+clippedDeviations*stats.Deviation)
		}
		if !unsigned {
			e.low = -levels / 2
		}
		e.high = e.low + levels - 1
		e.gain = (levels - 1) / cmp.Or(white-black, levels-1)
		e.offset = (e.low+e.high)/2 - sign*e.gain*(black+white)/2
	}
	e.gain *= sign
	return e, nil
}

// stored returns the value that a reader of the file will get.
func (e sampleEncoding) stored(value float32) float32 {
	switch scaled := e.gain*float64(value) + e.offset; e.SampleType {
	case Float32:
		return float32(scaled)
	case Float16:
		return float16.Fromfloat32(float32(scaled)).Float32()
	default:
		return float32(max(e.low, min(math.Round(scaled), e.high)))
	}
}

func (e sampleEncoding) appendSamples(file []byte, samples []float32) []byte {
	for _, sample := range samples {
		switch value := e.stored(sample); e.SampleType {
		case Float32:
			file = binary.LittleEndian.AppendUint32(file, math.Float32bits(value))
		case Float16:
			file = binary.LittleEndian.AppendUint16(file, float16.Fromfloat32(value).Bits())
		case Bits16:
			file = binary.LittleEndian.AppendUint16(file, uint16(int32(value)))
		case Bits8:
			file = append(file, byte(int32(value)))
		}
	}
	return file
}

func (e sampleEncoding) statsOf(volume *Volume) Stats {
	var all moments
	stored := make([]float32, volume.NX*volume.NY)
	for z := range volume.NZ {
		for i, value := range volume.Section(z) {
			stored[i] = e.stored(value)
		}
		all = all.join(measure(stored))
	}
	return all.stats(len(volume.Data))
}
