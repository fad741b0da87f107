package viewer

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// EffectiveMode returns Mode, or SideBySide while the sides don't allow that mode.
func (s *State) EffectiveMode() Mode {
	if !s.Allows(s.Mode) {
		return SideBySide
	}
	return s.Mode
}

// Allows reports whether the sides can be compared in a mode.
func (s *State) Allows(mode Mode) bool {
	if mode == Difference {
		return Comparable(s.shown[0], s.shown[1]) && s.coincide(s.shown[0], s.shown[1])
	}
	return mode == SideBySide || s.shown[0] != nil && s.shown[1] != nil
}

// coincide reports whether two layers of one shape lie voxel on voxel.
func (s *State) coincide(a, b *Layer) bool {
	first, second := s.GridOf(a), s.GridOf(b)
	return r3.Norm(r3.Sub(first.Origin, second.Origin)) < first.VoxelSize && math.Abs(first.VoxelSize/second.VoxelSize-1) < 0.01
}

// Source returns a side's volume in the view's world.
func (s *State) Source(side int) render.Source {
	layer := s.shown[side]
	if layer == nil {
		return render.Source{}
	}
	return render.Source{Volume: layer.Volume, Blocks: layer.Blocks, Grid: s.GridOf(layer)}
}

// Picture returns a side's volume, and its shading.
func (s *State) Picture(side int) render.Picture {
	look := s.Shading.Look(side)
	extra := s.Extras[side]
	picture := extra.Blend.applied(render.Picture{
		Source: s.Source(side), Contrast: s.Shading.Contrast(side), Palette: look.Palette, Transparency: look.Transparency,
	})
	if doubt := extra.Disagreement; s.Tint && doubt != nil {
		picture.Tints[0] = Overlay{Layer: doubt, Sides: [2]bool{true, true}, Look: disagreementLook}.tint(side, s)
	}
	picture.Tints[1] = s.Overlay.tint(side, s)
	return picture
}

var disagreementLook = Look{Palette: render.Red, Transparency: 0.3}

// Through returns an orthogonal slice through the point.
func (s *State) Through(plane render.Plane) render.Slice {
	slice := plane.Through(s.Point)
	slice.Thickness = float64(s.Slab) * s.Frame.VoxelSize
	return slice
}

// Scene returns the scene of a slice for a side's pane. Modes that merge the sides ignore side. Span
// is the width and height that the pane shows at a zoom of 1.
func (s *State) Scene(side int, slice render.Slice, span [2]float64) render.Scene {
	scene := s.merge(side, s.Picture)
	if s.EffectiveMode() == Difference {
		// The difference ignores any blend of strengths.
		scene.Picture.Source = s.Source(1)
		scene.Picture.Mix.Volume = s.Source(0).Volume
	}
	scene.Markers = s.Markers
	scene.Segmentations = s.drawnSegmentations()
	across, up, _ := slice.Project(s.Centre)
	slice.Origin = slice.At(across, up)
	scene.Slice = slice
	scene.Span = [2]float64{span[0] / s.Zoom, span[1] / s.Zoom}
	scene.Smooth = s.Smooth
	switch s.EffectiveMode() {
	case Blink:
		side = s.Blinked
	case Swipe, Difference:
		side = 0
		scene.OtherSmoothing = s.SmoothingOf(s.shown[1])
	}
	return scene.Smoothed(s.SmoothingOf(s.shown[side]))
}

// FourierScene returns what a side's Fourier pane shows. Both sides have one scale of frequency.
func (s *State) FourierScene(side int) render.Scene {
	var spectra []*mrcio.Volume
	finest := math.Inf(1)
	for _, layer := range s.shown {
		if layer != nil {
			spectra = append(spectra, layer.Spectrum)
			finest = min(finest, s.GridOf(layer).VoxelSize)
		}
	}
	var framed render.Scene
	scene := s.merge(side, func(side int) render.Picture {
		layer := s.shown[side]
		if layer == nil {
			return render.Picture{}
		}
		framed = render.SpectrumScene(layer.Spectrum, s.GridOf(layer).VoxelSize, finest, spectra)
		return framed.Picture
	})
	scene.Slice = framed.Slice
	scene.Span = framed.Span
	scene.Smooth = s.Smooth
	return scene
}

func (s *State) merge(side int, picture func(side int) render.Picture) render.Scene {
	switch s.EffectiveMode() {
	case Swipe:
		return render.Scene{Picture: picture(0), Other: picture(1), Split: s.Split}
	case Blink:
		return render.Scene{Picture: picture(s.Blinked)}
	case Difference:
		first := picture(0)
		reach := (first.Contrast.White - first.Contrast.Black) / 2
		return render.Scene{Picture: render.Picture{
			Source: picture(1).Source, Mix: render.Mix{Volume: first.Volume, Own: 1, Other: -1},
			Palette: render.Diverging, Contrast: render.Contrast{Black: -reach, White: reach},
		}}
	}
	return render.Scene{Picture: picture(side)}
}

// Cutouts holds everything that the gallery needs from the view. Equal values give equal pictures.
type Cutouts struct {
	pictures   [2]render.Picture
	smoothings [2]render.Smoothing
}

// Cutouts returns the volumes of both sides, with the panes' contrast, slab and low-pass.
func (s *State) Cutouts() (c Cutouts) {
	for side := range c.pictures {
		c.pictures[side] = render.Picture{Source: s.Source(side), Contrast: s.Shading.Contrast(side), Palette: s.Shading.Look(side).Palette}
		c.smoothings[side] = s.SmoothingOf(s.shown[side])
	}
	return c
}

// Scene returns a square of a side's volume around a position. It reads the volume.
func (c Cutouts) Scene(side int, plane render.Plane, position r3.Vec, width float64) (scene render.Scene) {
	if c.pictures[side].Volume != nil {
		slice := plane.Through(position)
		slice.Thickness = c.smoothings[side].Thickness
		scene = c.pictures[side].Cutout(slice, width)
		scene.LowPass = c.smoothings[side].LowPass
	}
	return scene
}
