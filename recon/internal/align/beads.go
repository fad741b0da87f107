package align

import (
	"cmp"
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// leastBeads is the fewest beads that can check each other.
const leastBeads = 3

// beadTrack is one bead's path through the views.
type beadTrack struct {
	radius    float64
	sightings []sighting
}

// sighting is the position of a bead in one view.
type sighting struct {
	view int        // index in the model
	raw  [2]float64 // from the raw view's centre
}

// beadFilter is a difference of two blurs, which responds to round spots of one size and sign.
type beadFilter struct {
	blur int // in binned pixels
	sign float32
}

// radius returns the radius of the ball to which the filter responds best, in binned pixels.
func (f beadFilter) radius() float64 { return 0.8 + 2.1*float64(f.blur) }

func (f beadFilter) respond(view imageops.Image) imageops.Image {
	response := blurred(view, f.blur)
	response.Subtract(blurred(view, 2*f.blur+1))
	return response.Mapped(func(value float32) float32 { return f.sign * value })
}

// spot is a round peak of a filter's response.
type spot struct {
	at           [2]float64 // from the view's centre, in binned pixels
	strength     float32
	significance float32 // in deviations of the whole response, which includes the specimen's own features
}

// trackBeads finds gold beads in the least tilted view, and follows them through the others.
// The model must be right to within a bead's radius. It returns nil for fewer than [leastBeads] tracks.
func (p *pyramid) trackBeads(model *tiltModel) []beadTrack {
	binning := int(p.finestBinning())
	viewAt := func(i int) imageops.Image {
		return imageops.ViewOf(p.stack, model.views[i].index).Binned(binning)
	}
	flattest := model.leastTilted(model.angleOf)
	filter, spots := findBeads(viewAt(flattest))
	if spots == nil {
		return nil
	}
	t := tracker{model.unstretched(), make([]imageops.Image, len(model.views)), float64(binning), filter.radius()}
	p.pool.For(len(t.responses), func(_, i int) { t.responses[i] = filter.respond(viewAt(i)) })
	tracks := make([]beadTrack, len(spots))
	p.pool.For(len(tracks), func(_, bead int) { tracks[bead] = t.follow(flattest, spots[bead]) })
	tracks = slices.DeleteFunc(tracks, func(track beadTrack) bool { return 2*len(track.sightings) < len(model.views) })
	if len(tracks) < leastBeads {
		return nil
	}
	return tracks
}

// findBeads returns the filter under which a few spots stand out most, and that filter's strongest spots.
func findBeads(view imageops.Image) (best beadFilter, beads []spot) {
	const most = 100
	for _, blur := range []int{1, 2, 3, 5} {
		bright := beadFilter{blur, 1}.respond(view)
		for _, sign := range []float32{-1, 1} {
			filter := beadFilter{blur, sign}
			spots := roundSpots(bright.Mapped(func(value float32) float32 { return sign * value }), filter.radius())
			if len(spots) >= leastBeads && (beads == nil || spots[leastBeads-1].significance > beads[leastBeads-1].significance) {
				best, beads = filter, spots
			}
		}
	}
	// Beads are all alike, so a much fainter spot is something else.
	for len(beads) > most || beads != nil && beads[len(beads)-1].strength < beads[leastBeads-1].strength/2 {
		beads = beads[:len(beads)-1]
	}
	return best, beads
}

// roundSpots returns the peaks of a response that stand far above the rest and fall off on all sides, strongest first.
func roundSpots(response imageops.Image, radius float64) (spots []spot) {
	const clearly = 7 // deviations
	// A view without noise has a deviation of 0, so the deviation needs a floor.
	deviation := max(robustDeviation(response.Pixels), largestMagnitude(response)/50)
	for y := int(radius); y < response.Height-int(radius); y++ {
		for x := int(radius); x < response.Width-int(radius); x++ {
			strength := response.Row(y)[x]
			if strength < clearly*deviation {
				continue
			}
			if nextX, nextY := uphill(response, x, y); nextX == x && nextY == y {
				if at := summit(response, x, y); isRoundAt(response, at, radius) {
					spots = append(spots, spot{at, strength, strength / deviation})
				}
			}
		}
	}
	slices.SortStableFunc(spots, func(a, b spot) int { return cmp.Compare(b.strength, a.strength) })
	return spots
}

// uphill returns the highest of a pixel and its eight neighbours. The pixel must not lie on the border.
func uphill(m imageops.Image, x, y int) (highestX, highestY int) {
	highestX, highestY = x, y
	for row := y - 1; row <= y+1; row++ {
		for column := x - 1; column <= x+1; column++ {
			if m.Row(row)[column] > m.Row(highestY)[highestX] {
				highestX, highestY = column, row
			}
		}
	}
	return highestX, highestY
}

// summit returns the position of the peak at a pixel, to a fraction of a pixel and from the image's centre.
func summit(m imageops.Image, x, y int) [2]float64 {
	here := float64(m.Row(y)[x])
	across, _ := imageops.Vertex(float64(m.Row(y)[x-1]), here, float64(m.Row(y)[x+1]))
	down, _ := imageops.Vertex(float64(m.Row(y - 1)[x]), here, float64(m.Row(y + 1)[x]))
	return [2]float64{float64(x) + across - float64(m.Width-1)/2, float64(y) + down - float64(m.Height-1)/2}
}

// isRoundAt reports whether a peak has fallen to half at a radius in every direction.
// That rules out an edge, and two beads that overlap.
func isRoundAt(m imageops.Image, at [2]float64, radius float64) bool {
	const directions, remains = 12, 0.5
	for direction := range directions {
		sin, cos := math.Sincos(2 * math.Pi * float64(direction) / directions)
		if m.LinearAt(at[0]+radius*cos, at[1]+radius*sin) > remains*m.LinearAt(at[0], at[1]) {
			return false
		}
	}
	return true
}

// tracker follows beads through a filter's responses to all of a model's views.
type tracker struct {
	model     *tiltModel // unstretched
	responses []imageops.Image
	binning   float64
	radius    float64 // of a bead, in binned pixels
}

// follow returns the track of a bead that was spotted in the model's view of index first.
// It tries every height along that view's beam, and then looks in each view near where the best height puts the bead.
func (t *tracker) follow(first int, bead spot) beadTrack {
	view := &t.model.views[first]
	u, v := t.model.aligned(view, [2]float64{bead.at[0] * t.binning, bead.at[1] * t.binning})
	paths := make([]func(height float64) (x, y float64), len(t.responses))
	for i := range paths {
		sin, cos := sincos(t.model.angleOf(&t.model.views[i]) - t.model.angleOf(view))
		place := t.model.placement(&t.model.views[i])
		paths[i] = func(height float64) (float64, float64) {
			x, y := place(u*cos+height*sin, v)
			return x / t.binning, y / t.binning
		}
	}
	var bestHeight float64
	var bestSum float32
	reach := 0.6 * t.model.field[0]
	for height := t.model.depth - reach; height < t.model.depth+reach; height += t.radius * t.binning / 4 {
		var sum float32
		for i, path := range paths {
			if x, y := path(height); t.isInside(x, y) {
				sum += min(t.responses[i].LinearAt(x, y), bead.strength)
			}
		}
		if sum > bestSum {
			bestHeight, bestSum = height, sum
		}
	}
	track := beadTrack{radius: t.radius * t.binning}
	for i, path := range paths {
		x, y := path(bestHeight)
		if at, isSeen := t.sight(t.responses[i], x, y, bead.strength); isSeen {
			track.sightings = append(track.sightings, sighting{i, [2]float64{at[0] * t.binning, at[1] * t.binning}})
		}
	}
	return track
}

// isInside reports whether a bead at a position from a view's centre lies wholly within the view.
func (t *tracker) isInside(x, y float64) bool {
	return math.Abs(x)+t.radius+1 < float64(t.responses[0].Width)/2 && math.Abs(y)+t.radius+1 < float64(t.responses[0].Height)/2
}

// sight climbs from a position to the nearest peak, and reports whether the peak is a lone bead of about the given strength.
func (t *tracker) sight(response imageops.Image, x, y float64, strength float32) (at [2]float64, isSeen bool) {
	centreX, centreY := float64(response.Width-1)/2, float64(response.Height-1)/2
	column, row := int(math.Round(x+centreX)), int(math.Round(y+centreY))
	for range int(t.radius) + 1 {
		if !t.isInside(float64(column)-centreX, float64(row)-centreY) {
			break
		}
		nextColumn, nextRow := uphill(response, column, row)
		if nextColumn == column && nextRow == row {
			at = summit(response, column, row)
			share := response.Row(row)[column] / strength
			return at, share > 0.4 && share < 1.6 && isRoundAt(response, at, t.radius)
		}
		column, row = nextColumn, nextRow
	}
	return at, false
}
