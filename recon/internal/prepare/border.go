package prepare

import (
	"math"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// border is the part of a view that an alignment moved out of the frame. The rest of the view is
// convex, so each row has its data in one stretch.
type border struct {
	start, end []int // of each row's data; equal if it has none
	mean       float32
}

// findBorder returns the runs of one value that line a view's edges, or nil if they are no border. The data meet a border
// at their full level, whereas ray sums of a lone specimen fall smoothly to zero, and sparse counts have zeros all over.
func findBorder(m imageops.Image, zero float32) *border {
	last := len(m.Pixels) - 1
	if m.Pixels[0] != zero && m.Pixels[m.Width-1] != zero && m.Pixels[last] != zero && m.Pixels[last+1-m.Width] != zero {
		return nil
	}
	b := &border{start: make([]int, m.Height), end: make([]int, m.Height)}
	var inside, sides, ends average
	innerZeros := 0.0
	for y := range m.Height {
		row := m.Row(y)
		start, end := 0, m.Width
		for start < end && row[start] == zero {
			start++
		}
		for start < end && row[end-1] == zero {
			end--
		}
		b.start[y], b.end[y] = start, end
		for _, value := range row[start:end] {
			inside.add(float64(value - zero))
			if value == zero {
				innerZeros++
			}
		}
		// The outermost pixel may be mixed with the border, so the next one is sampled.
		if start > 0 && end-start > 2 {
			sides.add(float64(row[start+1] - zero))
		}
		if end < m.Width && end-start > 2 {
			sides.add(float64(row[end-2] - zero))
		}
	}
	for y := 2; y < m.Height-2; y++ {
		if b.isEmpty(y-2) && !b.isEmpty(y-1) || b.isEmpty(y+2) && !b.isEmpty(y+1) {
			for _, value := range m.Row(y)[b.start[y]:b.end[y]] {
				ends.add(float64(value - zero))
			}
		}
	}
	level := inside.mean()
	area := float64(len(m.Pixels)) - inside.count
	byChance := 2 * float64(m.Height) * innerZeros / max(inside.count-innerZeros, 1)
	meets := func(edge average) bool { return edge.count == 0 || edge.mean()/level > 0.5 }
	if inside.count == 0 || area < 8+3*byChance || math.Abs(level) < 0.5*inside.deviation() || !meets(sides) || !meets(ends) {
		return nil
	}
	b.mean = zero + float32(level)
	return b
}

func (b *border) isEmpty(y int) bool { return b.start[y] == b.end[y] }

// fill sets the border, and the pixels next to it, to the mean of the data.
func (b *border) fill(m imageops.Image) {
	for y := range m.Height {
		start, end := 0, m.Width
		for near := max(0, y-1); near <= min(m.Height-1, y+1); near++ {
			if b.start[near] > 0 {
				start = max(start, b.start[near]+1)
			}
			if b.end[near] < m.Width {
				end = min(end, b.end[near]-1)
			}
		}
		for x := range m.Width {
			if x < start || x >= end {
				m.Row(y)[x] = b.mean
			}
		}
	}
}
