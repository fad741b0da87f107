package render

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// pieces holds the connected pieces of a field's positive voxels, which are joined by their faces.
type pieces struct {
	field *mrcio.Volume
	all   []piece  // the smallest first
	runs  [][2]int // ranges of indices along x, piece by piece
	seen  []bool
}

type piece struct{ firstRun, endRun, voxels int }

// diameter returns that of a ball of the piece's volume, in voxels.
func (p piece) diameter() float64 { return math.Cbrt(6 / math.Pi * float64(p.voxels)) }

func findPieces(field *mrcio.Volume) *pieces {
	p := &pieces{field: field, seen: make([]bool, len(field.Data))}
	for index, value := range field.Data {
		if value > 0 && !p.seen[index] {
			p.all = append(p.all, p.fill(index))
		}
	}
	slices.SortFunc(p.all, func(a, b piece) int { return a.voxels - b.voxels })
	return p
}

// fill finds the piece that holds a voxel.
func (p *pieces) fill(index int) piece {
	width, area := p.field.NX, p.field.NX*p.field.NY
	found := piece{firstRun: len(p.runs)}
	p.addRuns(index, index+1)
	for found.endRun = found.firstRun; found.endRun < len(p.runs); found.endRun++ {
		first, end := p.runs[found.endRun][0], p.runs[found.endRun][1]
		found.voxels += end - first
		if first%area >= width {
			p.addRuns(first-width, end-width)
		}
		if first%area < area-width {
			p.addRuns(first+width, end+width)
		}
		if first >= area {
			p.addRuns(first-area, end-area)
		}
		if first+area < len(p.seen) {
			p.addRuns(first+area, end+area)
		}
	}
	return found
}

// addRuns adds the new runs that touch a range of one row.
func (p *pieces) addRuns(from, to int) {
	data := p.field.Data
	for at := from; at < to; at++ {
		if p.seen[at] || data[at] <= 0 {
			continue
		}
		row := from - from%p.field.NX
		for at > row && data[at-1] > 0 {
			at--
		}
		first := at
		for ; at < row+p.field.NX && data[at] > 0; at++ {
			p.seen[at] = true
		}
		p.runs = append(p.runs, [2]int{first, at})
	}
}

// diameterAt returns the diameter of the largest piece that, with all smaller ones, is needed to make up a share of the voxels.
func (p *pieces) diameterAt(share float64) float64 {
	var left float64
	for _, one := range p.all {
		left += share * float64(one.voxels)
	}
	for _, one := range p.all {
		if left -= float64(one.voxels); left <= 0 {
			return one.diameter()
		}
	}
	return 0
}

// remove turns the voxels of the pieces under a diameter negative.
func (p *pieces) remove(diameter float64) {
	for _, one := range p.all {
		if one.diameter() >= diameter {
			return
		}
		for _, run := range p.runs[one.firstRun:one.endRun] {
			for i := run[0]; i < run[1]; i++ {
				p.field.Data[i] = -p.field.Data[i]
			}
		}
	}
}
