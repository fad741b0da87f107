package clean

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Faces bound a box in z. They are in pixels from the tilt axis, along the box's own z.
type Faces struct{ Bottom, Top float64 }

// Middle returns the height halfway between the faces.
func (f Faces) Middle() float64 { return (f.Bottom + f.Top) / 2 }

// Thickness returns the distance between the faces.
func (f Faces) Thickness() float64 { return f.Top - f.Bottom }

// LevelledViews are aligned views, with the angles and the X-axis tilt at which a box is level.
type LevelledViews struct {
	Stack     *mrcio.Volume
	Angles    []float64 // degrees, one for each view
	Excluded  []int
	XAxisTilt float64 // degrees
}

// GrowFaces moves a box's faces outwards until no layer beyond them helps to predict held-out views.
// It returns the faces as they were if they cut nothing off, or if the views are too few or too small to tell.
func GrowFaces(ctx context.Context, pool *parallel.Pool, views LevelledViews, faces Faces) (Faces, error) {
	const mostRounds = 8
	detail := newSlabDetail(pool, views)
	if detail == nil {
		return faces, nil
	}
	for range mostRounds {
		below, above, err := detail.outerLayers(ctx, faces)
		if err != nil {
			return faces, err
		}
		grown := Faces{faces.Bottom - specimenReach(below, faces.Thickness()), faces.Top + specimenReach(above, faces.Thickness())}
		if grown == faces {
			break
		}
		faces = grown
	}
	return faces, nil
}

// specimenReach returns how far the specimen plainly reaches into the layers beyond one face of a box, in pixels.
// A strong layer also raises its neighbours, so the reach ends where its peak has fallen to a half. The next round tests the rest.
func specimenReach(layers []layer, thickness float64) (reach float64) {
	const plain = 5 // standard errors
	for i, peak := range layers {
		isPeak := peak.significance >= max(layers[max(i-1, 0)].significance, layers[min(i+1, len(layers)-1)].significance, plain)
		if !isPeak || isFrost(layers, i, thickness) {
			continue
		}
		last := i
		for _, next := range layers[i+1:] {
			if next.significance <= peak.significance/2 || next.significance > layers[last].significance {
				break
			}
			last++
		}
		reach = math.Max(reach, layers[last].reach)
	}
	return reach
}

// isFrost reports whether a peak among the layers comes from lumps of ice, which lie clear of the box and are solid.
// Only their outlines show, so they have far less of the fine detail than of the coarse.
// Coarse detail is placed less exactly in z, so the two are compared over the peak's whole width.
func isFrost(layers []layer, peak int, thickness float64) bool {
	const (
		clearance     = 0.1  // of the box's thickness
		smoothness    = 0.33 // frost's share of the fine detail is below this times its share of the coarse
		greatestShare = 0.1  // of the fine detail that one layer of frost can hold
	)
	isClear := func(i int) bool { return layers[i].reach > clearance*thickness }
	isWithin := func(i int) bool {
		return i >= 0 && i < len(layers) && isClear(i) && layers[i].significance > layers[peak].significance/3
	}
	if !isClear(peak) || layers[peak].fineShare > greatestShare {
		return false
	}
	first := peak
	for isWithin(first - 1) {
		first--
	}
	var fine, coarse float64
	for i := first; isWithin(i); i++ {
		fine += layers[i].fineShare
		coarse += layers[i].coarseShare
	}
	return fine < smoothness*coarse
}
