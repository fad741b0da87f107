package ddw

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// tile is a box that goes through the network. All tiles of a volume have one size.
type tile struct {
	imageops.Box
	shares [3][]float32 // the tile's weight at each position along each axis; over all tiles the weights add up to 1
}

// span is a tile along one axis.
type span struct {
	start  int
	shares []float32
}

func (n *Network) tiles(whole imageops.Box) []tile {
	var spans [3][]span
	counts := n.tileCounts(whole.Size)
	for axis, length := range whole.Size {
		length = roundUp(length, n.Multiple())
		if n.Kind != unet.Paper {
			spans[axis] = n.exactSpans(length, counts[axis])
		} else {
			spans[axis] = blendedSpans(length, min(length, n.Patch))
		}
	}
	var tiles []tile
	for _, z := range spans[0] {
		for _, y := range spans[1] {
			for _, x := range spans[2] {
				box := imageops.Box{Size: [3]int{len(z.shares), len(y.shares), len(x.shares)}}
				box.Min = [3]int{whole.Min[0] + z.start, whole.Min[1] + y.start, whole.Min[2] + x.start}
				tiles = append(tiles, tile{box, [3][]float32{z.shares, y.shares, x.shares}})
			}
		}
	}
	return tiles
}

// tileSide returns how long each of count tiles must be to cover a length, with halos where they meet.
func (n *Network) tileSide(length, count int) int {
	length = roundUp(length, n.Multiple())
	return min(length, roundUp((length+2*n.Halo()*(count-1)+count-1)/count, n.Multiple()))
}

// tileCounts returns the number of tiles along each axis that takes the least work, with tiles of at most TileVoxels.
// If no tiling has such small tiles, it returns the one with the smallest.
func (n *Network) tileCounts(size [3]int) (best [3]int) {
	most := func(axis int) int { return max(1, min(size[axis]/n.Halo()-1, 128)) }
	best = [3]int{most(0), most(1), most(2)}
	least := math.MaxInt
	for z := 1; z <= most(0); z++ {
		for y := 1; y <= most(1); y++ {
			for x := 1; x <= most(2); x++ {
				if voxels := n.tileSide(size[0], z) * n.tileSide(size[1], y) * n.tileSide(size[2], x); voxels <= n.TileVoxels {
					if voxels*z*y*x < least {
						best = [3]int{z, y, x}
						least = voxels * z * y * x
					}
					break
				}
			}
		}
	}
	return best
}

// exactSpans gives each position to one tile, which reaches a full halo past it.
func (n *Network) exactSpans(length, count int) (spans []span) {
	side := n.tileSide(length, count)
	for done := 0; done < length; {
		s := span{max(0, min(done-n.Halo(), length-side)), make([]float32, side)}
		end := s.start + side - n.Halo()
		if s.start+side == length {
			end = length
		}
		for ; done < end; done++ {
			s.shares[done-s.start] = 1
		}
		spans = append(spans, s)
	}
	return spans
}

// blendedSpans returns tiles that overlap by a third, with linear ramps. A network that normalises
// its features has no halo, and works best at the size that it was trained on.
func blendedSpans(length, side int) (spans []span) {
	overlap := (side + 2) / 3
	totals := make([]float32, length)
	count := 1 + (length-side+side-overlap-1)/max(1, side-overlap)
	for index := range count {
		s := span{index * (length - side) / max(1, count-1), make([]float32, side)}
		for i := range s.shares {
			s.shares[i] = float32(min(i+1, side-i, overlap))
			totals[s.start+i] += s.shares[i]
		}
		spans = append(spans, s)
	}
	for _, s := range spans {
		for i := range s.shares {
			s.shares[i] /= totals[s.start+i]
		}
	}
	return spans
}

// add adds the tile's share of its flipped output to a part of sum. That part starts where the tiles do.
func (t tile) add(pool *parallel.Pool, sum *mrcio.Volume, part imageops.Box, output []float32, f flip, weight float32) {
	addLine := func(to, from, length int) {
		line := from / t.Size[2]
		weight := weight * t.shares[0][line/t.Size[1]] * t.shares[1][line%t.Size[1]]
		if weight == 0 {
			return
		}
		from, step := f.line(from, t.Box)
		for x, share := range t.shares[2][:length] {
			sum.Data[to+x] += weight * share * output[from+x*step]
		}
	}
	pool.For(t.Size[0], func(_, z int) { imageops.EachLine(t.Section(z).Within(part), imageops.BoxOf(sum), t.Box, addLine) })
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
