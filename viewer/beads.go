package viewer

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	// strayPixels is how many pixels a bead may lie from where the alignment puts it, before it is marked.
	strayPixels = 1
	// residualMagnification lengthens each residual's line, so that a fraction of a pixel is visible.
	residualMagnification = 10
)

var (
	trackColour    = color.NRGBA{R: 110, G: 231, B: 249, A: 150}
	residualColour = color.NRGBA{R: 255, G: 70, B: 70, A: 255}
	beadColour     = color.RGBA{R: 80, G: 230, B: 120, A: 255}
	strayColour    = color.RGBA{R: 255, G: 150, B: 60, A: 255}
)

// BeadMarks shows the gold beads of an alignment on one aligned view. Equal values give equal pictures.
type BeadMarks struct {
	// Rings surround the beads that were found in the view.
	Rings *render.Markers
	// Paths are each bead's track through all the views, and a line from its ring towards where the alignment puts it.
	Paths   *render.Paths
	Caption string
}

// NewBeadMarks returns the marks for one view. Stack is the grid of the aligned stack, whose z counts the views.
func NewBeadMarks(beads []evidence.BeadTrack, stack render.Grid, view int) BeadMarks {
	centre := stack.Bounds().Center()
	centre.Z = stack.Centre([3]int{2: view}).Z
	positionOf := func(pixels [2]float64) r3.Vec {
		return r3.Add(centre, r3.Scale(stack.VoxelSize, r3.Vec{X: pixels[0], Y: pixels[1]}))
	}
	var rings render.Markers
	var tracks, residuals render.Paths
	var squares float64
	for _, bead := range beads {
		track := render.Path{Colour: trackColour}
		for _, sighting := range bead.Sightings {
			found := positionOf(sighting.Found)
			track.Points = append(track.Points, found)
			if sighting.View != view {
				continue
			}
			residual := r3.Sub(positionOf(sighting.Fitted), found)
			pixels := r3.Norm(residual) / stack.VoxelSize
			squares += pixels * pixels
			// The ring keeps clear of the bead, so that both can be seen.
			ring := render.Marker{Centre: found, Radius: (1.3*bead.Radius + 1) * stack.VoxelSize, Colour: beadColour}
			if pixels > strayPixels {
				ring.Colour = strayColour
			}
			rings = append(rings, ring)
			end := r3.Add(found, r3.Scale(residualMagnification, residual))
			residuals = append(residuals, render.Path{Points: []r3.Vec{found, end}, Colour: residualColour})
		}
		tracks = append(tracks, track)
	}
	caption := fmt.Sprintf("%d of %d beads found here", len(rings), len(beads))
	if len(rings) > 0 {
		caption += fmt.Sprintf(", %.2f px off the fit (red, × %d)", math.Sqrt(squares/float64(len(rings))), residualMagnification)
	}
	return BeadMarks{Rings: &rings, Paths: new(append(tracks, residuals...)), Caption: caption}
}
