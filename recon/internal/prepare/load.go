package prepare

import (
	"sync"

	"github.com/unwedge/unwedge/mrcio"
)

// Loading says what to do to each view at its full size.
type Loading struct {
	Bin       int // at least 1, and no more than the shorter side
	HotPixels bool
}

// Repairs counts the pixels that were replaced.
type Repairs struct{ NonFinite, Hot int }

// Load reads, repairs and bins a stack, holding one full-size view for each worker.
// A view with no finite pixel becomes blank. Rows come in the order in which IMOD reads them.
func (r Runner) Load(reader *mrcio.Reader, loading Loading) (*mrcio.Volume, Repairs, error) {
	header := reader.Header
	stack := mrcio.NewVolume(header.NX/loading.Bin, header.NY/loading.Bin, header.NZ)
	fullSize, binners := make([]image, r.Pool.Workers()), make([]*binner, r.Pool.Workers())
	var mutex sync.Mutex
	var repairs Repairs
	next := 0
	// The file is read in order, so a worker takes whichever view comes next.
	readNext := func(worker int) (full, binned image, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		binned = viewOf(stack, next)
		next++
		if full = binned; loading.Bin > 1 {
			full = fullSize[worker]
		}
		return full, binned, reader.ReadSection(full.pixels)
	}
	err := r.each(header.NZ, func(worker, _ int) error {
		if loading.Bin > 1 && binners[worker] == nil {
			fullSize[worker], binners[worker] = newImage(header.NX, header.NY), newBinner(header.NX, header.NY, loading.Bin)
		}
		full, binned, err := readNext(worker)
		if err != nil {
			return err
		}
		if header.UpsideDown {
			full.flip()
		}
		found := full.repair(IsInteger(header), loading.HotPixels)
		if loading.Bin > 1 {
			binners[worker].bin(binned, full)
		}
		mutex.Lock()
		defer mutex.Unlock()
		repairs.NonFinite += found.NonFinite
		repairs.Hot += found.Hot
		return nil
	})
	return stack, repairs, err
}

// flip reverses the order of the rows.
func (m image) flip() {
	for y := range m.height / 2 {
		upper, lower := m.row(y), m.row(m.height-1-y)
		for x := range upper {
			upper[x], lower[x] = lower[x], upper[x]
		}
	}
}

func (m image) repair(integers, hotPixels bool) (found Repairs) {
	if !integers {
		found.NonFinite = RepairNonFinite(&mrcio.Volume{NX: m.width, NY: m.height, NZ: 1, Data: m.pixels})
	}
	if hotPixels {
		found.Hot = m.removeHotPixels(integers)
	}
	return found
}

// IsInteger tells whether a file stores whole numbers.
func IsInteger(header mrcio.Header) bool { return header.Mode != 2 && header.Mode != 12 }

// Origin is where the first voxel of a tomogram lies, in Å, if its views are binned
// and, for swapped, turned by a right angle. Then Origin + index x voxel size is the
// same place at every binning.
func Origin(header mrcio.Header, pixelSize float64, bin int, swapped bool) [3]float64 {
	width, height := header.NX, header.NY
	if swapped {
		width, height = height, width
	}
	return [3]float64{
		header.Origin[0] + firstCentre(width, bin)*pixelSize,
		header.Origin[1] + firstCentre(height, bin)*pixelSize,
		firstCentre(bin, bin) * pixelSize,
	}
}
