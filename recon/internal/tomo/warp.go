package tomo

// Warp is a smooth pair of values for each pixel of an image, such as the place
// that it is read from. It is stored at a grid of nodes, and is bilinear between them.
type Warp struct {
	step, columns int
	nodes         [][2]float64 // [y][x]
}

// NewWarp samples a function at nodes that lie step pixels apart, from pixel 0 to a little past the image's end.
func NewWarp(width, height, step int, at func(x, y float64) (float64, float64)) *Warp {
	w := &Warp{step: step, columns: (width-1)/step + 2}
	w.nodes = make([][2]float64, w.columns*((height-1)/step+2))
	for i := range w.nodes {
		w.nodes[i][0], w.nodes[i][1] = at(float64(i%w.columns*step), float64(i/w.columns*step))
	}
	return w
}

// Line fills values for the pixels from (x, y) on.
func (w *Warp) Line(values [][2]float64, x, y int) {
	perPixel := 1 / float64(w.step)
	column, skipped := x/w.step, x%w.step
	start := w.onLine(column, y)
	for len(values) > 0 {
		column++
		end := w.onLine(column, y)
		slopeX, slopeY := (end[0]-start[0])*perPixel, (end[1]-start[1])*perPixel
		run := values[:min(len(values), w.step-skipped)]
		for i := range run {
			along := float64(skipped + i)
			run[i] = [2]float64{start[0] + along*slopeX, start[1] + along*slopeY}
		}
		values = values[len(run):]
		start = end
		skipped = 0
	}
}

// onLine returns the values where a column of nodes crosses a line of pixels.
func (w *Warp) onLine(column, y int) [2]float64 {
	node := y/w.step*w.columns + column
	share := float64(y%w.step) / float64(w.step)
	upper, lower := w.nodes[node], w.nodes[node+w.columns]
	return [2]float64{upper[0] + share*(lower[0]-upper[0]), upper[1] + share*(lower[1]-upper[1])}
}
