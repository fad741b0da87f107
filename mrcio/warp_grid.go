package mrcio

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// storedWarpGrid is a grid as the XML has it. Only the volume's grids have a fourth axis, and only the others have margins.
type storedWarpGrid struct {
	Width    int     `xml:",attr"`
	Height   int     `xml:",attr"`
	Depth    int     `xml:",attr"`
	Duration int     `xml:",attr"`
	MarginX  float64 `xml:",attr"`
	MarginY  float64 `xml:",attr"`
	MarginZ  float64 `xml:",attr"`
	Nodes    []struct {
		X     int     `xml:",attr"`
		Y     int     `xml:",attr"`
		Z     int     `xml:",attr"`
		W     int     `xml:",attr"`
		Value float64 `xml:",attr"`
	} `xml:"Node"`
}

// warpGrid is a function on the unit cube of four axes. It is linear between its nodes, or else a natural cubic spline.
type warpGrid struct {
	size    [4]int
	margins [4]float64 // from each end of an axis to its nearest node
	values  []float64  // the first axis fastest; for a spline, the coefficients of its B-splines
	isCubic bool
}

// parse takes a grid that is absent for 0 everywhere.
func (s storedWarpGrid) parse() (*warpGrid, error) {
	const mostValue = 1e6
	g := &warpGrid{
		size:    [4]int{max(s.Width, 1), max(s.Height, 1), max(s.Depth, 1), max(s.Duration, 1)},
		margins: [4]float64{s.MarginX, s.MarginY, s.MarginZ},
		values:  make([]float64, max(len(s.Nodes), 1)),
	}
	claimed := 1.0
	for axis, size := range g.size {
		claimed *= float64(size)
		if margin := g.margins[axis]; !(margin >= 0 && (margin < 0.5 || size == 1)) {
			return nil, errors.New("has a margin that is out of range")
		}
	}
	if claimed != float64(len(g.values)) {
		return nil, fmt.Errorf("claims %g nodes, and has %d", claimed, len(s.Nodes))
	}
	isSet := make([]bool, len(g.values))
	for _, node := range s.Nodes {
		index := 0
		for axis, place := range [4]int{node.X, node.Y, node.Z, node.W} {
			if place < 0 || place >= g.size[axis] {
				return nil, errors.New("has a node outside it")
			}
			index += place * g.stride(axis)
		}
		if isSet[index] || !(math.Abs(node.Value) <= mostValue) {
			return nil, errors.New("has a node twice, or one whose value is out of range")
		}
		g.values[index] = node.Value
		isSet[index] = true
	}
	return g, nil
}

func (g *warpGrid) stride(axis int) int {
	stride := 1
	for _, size := range g.size[:axis] {
		stride *= size
	}
	return stride
}

func (g *warpGrid) isZero() bool {
	return !slices.ContainsFunc(g.values, func(value float64) bool { return value != 0 })
}

// smoothed turns the grid into the spline through its nodes, and returns it. Along each axis the coefficients c solve
// (c[i-1] + 4 c[i] + c[i+1]) / 6 = value[i]. With no curvature at the ends, the outermost ones are the values themselves.
func (g *warpGrid) smoothed() *warpGrid {
	g.isCubic = true
	for axis, size := range g.size {
		stride := g.stride(axis)
		factors := make([]float64, size)
		for first := range g.values {
			if first/stride%size != 0 {
				continue
			}
			line := g.values[first:]
			for i := 1; i < size-1; i++ {
				factors[i] = 1 / (4 - factors[i-1])
				line[i*stride] = (6*line[i*stride] - line[(i-1)*stride]) * factors[i]
			}
			for i := size - 2; i > 0; i-- {
				line[i*stride] -= factors[i] * line[(i+1)*stride]
			}
		}
	}
	return g
}

// at returns the value at a place. Outside the unit cube it is that of the nearest place within.
func (g *warpGrid) at(place [4]float64) float64 { return g.blend(place, len(place)-1, 0) }

// blend interpolates along one axis and all before it, among the nodes from an offset on.
func (g *warpGrid) blend(place [4]float64, axis, offset int) float64 {
	switch {
	case axis < 0:
		return g.values[offset]
	case g.size[axis] == 1:
		return g.blend(place, axis-1, offset)
	}
	last := g.size[axis] - 1
	position := (min(max(place[axis], 0), 1) - g.margins[axis]) / (1 - 2*g.margins[axis]) * float64(last)
	cell := min(max(int(position), 0), last-1)
	t := position - float64(cell)
	s := 1 - t
	node := func(index int) float64 { return g.blend(place, axis-1, offset+index*g.stride(axis)) }
	lower := node(cell)
	upper := node(cell + 1)
	if !g.isCubic {
		return s*lower + t*upper
	}
	// Past an end, the coefficients go on in a straight line.
	before := 2*lower - upper
	if cell > 0 {
		before = node(cell - 1)
	}
	after := 2*upper - lower
	if cell+1 < last {
		after = node(cell + 2)
	}
	return (s*s*s*before + (4-3*t*t*(1+s))*lower + (4-3*s*s*(1+t))*upper + t*t*t*after) / 6
}
