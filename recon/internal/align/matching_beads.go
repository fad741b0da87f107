package align

import (
	"cmp"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// LeastBeads is the fewest beads that can check each other.
const LeastBeads = 3

// Track is one bead's path through the views. Its lengths are in the stack's pixels.
type Track struct {
	Radius    float64
	Sightings []Sighting
}

// Sighting is where one view shows a bead.
type Sighting struct {
	View int        // among the model's
	Raw  [2]float64 // from the raw view's centre
}

// beadFilter responds to round spots of one size and sign.
type beadFilter struct {
	blur int // in binned pixels
	sign float32
}

// radius is that of the ball to which the filter responds best, in binned pixels.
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
	significance float32 // in deviations of the response, which the specimen's own features are part of
}

// TrackBeads finds gold beads in the least tilted view, and follows them through the others. The model must be right
// to within a bead's radius. It returns nil unless there are enough.
func (v *Views) TrackBeads(stack *mrcio.Volume, model *Model) []Track {
	binning := int(v.FinestBinning())
	viewAt := func(i int) imageops.Image {
		return imageops.ViewOf(stack, model.Views[i].Index).Binned(binning)
	}
	flattest := 0
	for i := range model.Views {
		if math.Abs(model.AngleOf(&model.Views[i])) < math.Abs(model.AngleOf(&model.Views[flattest])) {
			flattest = i
		}
	}
	filter, spots := findBeads(viewAt(flattest))
	if spots == nil {
		return nil
	}
	t := tracker{model: model.unstretched(), binning: float64(binning), radius: filter.radius(), responses: make([]imageops.Image, len(model.Views))}
	v.pool.For(len(t.responses), func(_, i int) { t.responses[i] = filter.respond(viewAt(i)) })
	tracks := make([]Track, len(spots))
	v.pool.For(len(tracks), func(_, bead int) { tracks[bead] = t.follow(flattest, spots[bead]) })
	tracks = slices.DeleteFunc(tracks, func(track Track) bool { return 2*len(track.Sightings) < len(model.Views) })
	if len(tracks) < LeastBeads {
		return nil
	}
	return tracks
}

// findBeads returns the filter under which a few spots stand out most, and the strongest of its spots.
func findBeads(view imageops.Image) (best beadFilter, beads []spot) {
	const most = 100
	for _, blur := range []int{1, 2, 3, 5} {
		bright := beadFilter{blur, 1}.respond(view)
		for _, sign := range []float32{-1, 1} {
			filter := beadFilter{blur, sign}
			spots := roundSpots(bright.Mapped(func(value float32) float32 { return sign * value }), filter.radius())
			if len(spots) >= LeastBeads && (beads == nil || spots[LeastBeads-1].significance > beads[LeastBeads-1].significance) {
				best, beads = filter, spots
			}
		}
	}
	// Beads are all alike, so a much fainter spot is something else.
	for len(beads) > most || beads != nil && beads[len(beads)-1].strength < beads[LeastBeads-1].strength/2 {
		beads = beads[:len(beads)-1]
	}
	return best, beads
}

// roundSpots returns the peaks of a response that stand far above the rest and fall off alike on all sides, from the strongest.
func roundSpots(response imageops.Image, radius float64) (spots []spot) {
	const plainly = 7 // deviations
	// A view with no noise has no deviation beside its features.
	deviation := max(robustDeviationOf(response), largestMagnitude(response)/50)
	for y := int(radius); y < response.Height-int(radius); y++ {
		for x := int(radius); x < response.Width-int(radius); x++ {
			strength := response.Row(y)[x]
			if strength < plainly*deviation {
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

// uphill returns the highest of a pixel and its neighbours. The pixel isn't on the border.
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

// summit returns where a peak at a pixel has its top, from the image's centre.
func summit(m imageops.Image, x, y int) [2]float64 {
	here := float64(m.Row(y)[x])
	across, _ := imageops.Vertex(float64(m.Row(y)[x-1]), here, float64(m.Row(y)[x+1]))
	down, _ := imageops.Vertex(float64(m.Row(y - 1)[x]), here, float64(m.Row(y + 1)[x]))
	return [2]float64{float64(x) + across - float64(m.Width-1)/2, float64(y) + down - float64(m.Height-1)/2}
}

// isRoundAt reports whether a peak has mostly fallen off at a radius, in every direction. An edge and two beads that overlap have not.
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
