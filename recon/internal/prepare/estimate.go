package prepare

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
)

// PeakBytes returns the memory that loading and preparing a series takes at a binning.
func PeakBytes(raw *discover.Series, bin, threads int) int64 {
	header := raw.Header
	full := 4 * int64(header.NX) * int64(header.NY)
	view := 4 * int64(header.NX/bin) * int64(header.NY/bin)
	stacks := int64(len(raw.StackPaths()))
	if stacks == 2 {
		stacks = 4 // the halves, their mean, and an earlier mean that isn't yet collected
	}
	scratch := 2 * view
	if bin > 1 {
		scratch += full + full/int64(bin)
	}
	if raw.Doses != nil || raw.TiltAxis != nil {
		scratch += 4 * view
	}
	return (stacks-1)*view*int64(header.NZ) + LoadingBytes(header, view*int64(header.NZ)) + int64(min(threads, header.NZ))*scratch
}

// LoadingBytes returns the peak of memory while a file is loaded into a volume of the given size in bytes.
func LoadingBytes(header mrcio.Header, loaded int64) int64 {
	if header.Compression != "" {
		loaded += loaded / 4 // The volume grows as the data arrive.
	}
	if header.AxisOrder != [3]int{1, 2, 3} {
		loaded += 8 * SamplesOf(header)
	}
	return loaded
}

// SamplesOf returns a file's count of samples, limited so that no header can make a count of bytes overflow.
func SamplesOf(header mrcio.Header) int64 {
	return int64(min(float64(header.NX)*float64(header.NY)*float64(header.NZ), 1<<52))
}
