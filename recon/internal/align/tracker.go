package align

import (
	"math"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// tracker follows beads through a filter's responses to all of a model's views.
type tracker struct {
	model     *Model // which doesn't stretch the views
	responses []imageops.Image
	binning   float64
	radius    float64 // of a bead, in binned pixels
}

// follow takes a bead's spot in one view. It tries every height along the beam there, and looks for the bead
// near where the best height puts it in each view.
func (t *tracker) follow(first int, bead spot) Track {
	view := &t.model.Views[first]
	u, v := t.model.Aligned(view, [2]float64{bead.at[0] * t.binning, bead.at[1] * t.binning})
	paths := make([]func(height float64) (x, y float64), len(t.responses))
	for i := range paths {
		sin, cos := math.Sincos(radians(t.model.AngleOf(&t.model.Views[i]) - t.model.AngleOf(view)))
		place := t.model.placement(&t.model.Views[i])
		paths[i] = func(height float64) (float64, float64) {
			x, y := place(u*cos+height*sin, v)
			return x / t.binning, y / t.binning
		}
	}
	var bestHeight float64
	var bestSum float32
	reach := 0.6 * t.model.Field[0]
	for height := t.model.Depth - reach; height < t.model.Depth+reach; height += t.radius * t.binning / 4 {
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
	track := Track{Radius: t.radius * t.binning}
	for i, path := range paths {
		x, y := path(bestHeight)
		if at, isSeen := t.sight(t.responses[i], x, y, bead.strength); isSeen {
			track.Sightings = append(track.Sightings, Sighting{i, [2]float64{at[0] * t.binning, at[1] * t.binning}})
		}
	}
	return track
}

// isInside reports whether a bead at a place from a view's centre lies whole in it.
func (t *tracker) isInside(x, y float64) bool {
	return math.Abs(x)+t.radius+1 < float64(t.responses[0].Width)/2 && math.Abs(y)+t.radius+1 < float64(t.responses[0].Height)/2
}

// sight climbs from a place to the nearest peak, and reports whether that is a lone bead of about some strength.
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
