package align

import (
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Matter says where a volume holds sharp peaks of density. It is the sum of the cubes along y within each strip.
// Streaks and noise have as many dips as peaks, so their cubes cancel. Its lengths are in the stack's pixels.
type Matter struct {
	NX, NZ int
	Voxel  float64
	Bottom float64         // the first layer's z
	Ys     [Strips]float64 // of the strips' middles
	Cubes  []float64       // [strip][z][x], positive for bright matter
}

// FindMatter makes a volume that is thicker than the field is wide, about the model's Depth. It takes only fine
// detail, which frost has little of.
func (v *Views) FindMatter(model *Model) Matter {
	const side = 170
	at := v.softLevel(side)
	v.pool.For(len(at.views), func(_, index int) {
		if view := at.views[index]; view.Pixels != nil {
			view.Subtract(blurred(view, 1))
		}
	})
	f := v.newFocus(at, model, 1.3*max(model.Field[0], model.Field[1]))
	g := f.projector.Geometry()
	m := Matter{NX: g.NX, NZ: g.NZ, Voxel: f.Binning(), Cubes: make([]float64, Strips*g.NZ*g.NX)}
	m.Bottom = model.Depth - float64(g.NZ-1)/2*m.Voxel
	for strip := range m.Ys {
		_, y := f.inCell(strip*cellsAcross, 0.5, 0.5)
		m.Ys[strip] = y * m.Voxel
	}
	for y := range f.backProject(model) {
		v.pool.For(Strips, func(_, strip int) {
			from, to := max(0, f.cellEdge(1, strip)-y), min(imageops.BandHeight, f.cellEdge(1, strip+1)-y)
			cubes := m.Cubes[strip*len(f.volume):]
			for voxel := 0; voxel < len(f.volume) && from < to; voxel++ {
				var sum float32
				for _, value := range f.volume[voxel][from:to] {
					sum += value * value * value
				}
				cubes[voxel] += float64(sum)
			}
		})
	}
	return m
}
