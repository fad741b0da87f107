package movie

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// patch replaces a bad pixel by a good one near it. A copy has the right noise, where a mean would leave a smooth line.
type patch struct{ bad, good int32 }

// markListed marks the defects of SerialEM's list among the frames' pixels.
func (s *Series) markListed(bad []bool) error {
	defects, err := mrcio.ReadDefects(s.Defects)
	if err != nil {
		return err
	}
	back := defects.Orientation.Inverse()
	cameraWidth, cameraHeight := back.Size(defects.Width, defects.Height)
	listWidth, listHeight := s.applied.Size(cameraWidth, cameraHeight)
	width, height := s.frame.NX, s.frame.NY
	if listWidth*height != listHeight*width || max(listWidth, width)%min(listWidth, width) != 0 {
		return fmt.Errorf("%s: it is for a camera of %d x %d, and the frames are %d x %d", s.Defects, listWidth, listHeight, width, height)
	}
	side := max(1, width/listWidth)
	for index := range defects.Pixels() {
		x, y := back.Move(index%defects.Width, index/defects.Width, defects.Width, defects.Height)
		x, y = s.applied.Move(x, y, cameraWidth, cameraHeight)
		corner := y*height/listHeight*width + x*width/listWidth
		for i := range side * side {
			bad[corner+i/side*width+i%side] = true
		}
	}
	return nil
}

// markFound marks the pixels, rows and columns that stand out alike in two sums of different views, which no specimen does.
func markFound(bad []bool, first, second image) {
	strayPixels, strayColumns, strayRows := strays(first)
	otherPixels, otherColumns, otherRows := strays(second)
	for index := range strayPixels {
		bad[index] = bad[index] || otherPixels[index]
	}
	for x := range strayColumns {
		for y := 0; otherColumns[x] && y < first.Height; y++ {
			bad[y*first.Width+x] = true
		}
	}
	for y := range strayRows {
		for x := 0; otherRows[y] && x < first.Width; x++ {
			bad[y*first.Width+x] = true
		}
	}
}

// strays returns the sets of pixels, columns and rows that lie far from their neighbours.
func strays(m image) (pixels, columns, rows map[int]bool) {
	const deviations, reach = 6, 2
	mean, deviation := clippedMoments(sampleOf(m))
	margin := deviations * deviation
	pixels = map[int]bool{}
	columnTotals, rowTotals := make([]float64, m.Width), make([]float64, m.Height)
	var near []float64
	for y := range m.Height {
		for x, pixel := range m.Row(y) {
			value := float64(pixel)
			if math.Abs(value-mean) > margin {
				near = near[:0]
				for i := range (2*reach + 1) * (2*reach + 1) {
					row := m.Row(imageops.Mirrored(y+i/(2*reach+1)-reach, m.Height))
					near = append(near, float64(row[imageops.Mirrored(x+i%(2*reach+1)-reach, m.Width)]))
				}
				if math.Abs(value-median(near)) > margin {
					pixels[y*m.Width+x] = true
				}
				value = mean + math.Copysign(margin, value-mean) // One hot pixel mustn't condemn its row.
			}
			columnTotals[x] += value
			rowTotals[y] += value
		}
	}
	return pixels, strayLines(columnTotals, margin*math.Sqrt(float64(m.Height))), strayLines(rowTotals, margin*math.Sqrt(float64(m.Width)))
}

// strayLines returns the lines whose totals differ from their neighbours' by more than the noise, and than a gain explains.
func strayLines(totals []float64, noise float64) map[int]bool {
	const reach, share = 8, 0.3
	lines := map[int]bool{}
	for i, total := range totals {
		usual := median(append([]float64(nil), totals[max(0, i-reach):min(len(totals), i+reach+1)]...))
		if math.Abs(total-usual) > max(noise, share*math.Abs(usual)) {
			lines[i] = true
		}
	}
	return lines
}

// patchesFor draws a good pixel for each bad one, from as near as it can. Most pixels must be good.
func patchesFor(bad []bool, width, height int) (patches []patch) {
	random := rand.New(rand.NewPCG(1, 1))
	for index, isBad := range bad {
		for reach := 2; isBad; reach += 1 + reach/4 {
			reach = min(reach, max(width, height))
			x := imageops.Mirrored(index%width+random.IntN(2*reach+1)-reach, width)
			y := imageops.Mirrored(index/width+random.IntN(2*reach+1)-reach, height)
			if good := y*width + x; !bad[good] {
				patches = append(patches, patch{int32(index), int32(good)})
				break
			}
		}
	}
	return patches
}
