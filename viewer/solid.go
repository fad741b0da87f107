package viewer

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Camera holds the direction and the style of the 3D view, which both sides share.
type Camera struct {
	Turn  Turn         `json:"turn"`
	Style render.Style `json:"style"`
	// Enclosed is the percentage of the voxels inside a surface. With 0, each side's data decide.
	Enclosed float64 `json:"enclosed"`
	// Dust is the diameter under which a piece of a surface is hidden, in the frame's voxels. 1 hides none, and with 0 the data decide.
	Dust      float64       `json:"dust,omitempty"`
	Finish    render.Finish `json:"colour,omitempty"`
	Clip      render.Clip   `json:"clip,omitzero"`
	White     bool          `json:"whiteBackground,omitempty"`
	NoDensity bool          `json:"noDensity,omitempty"`
	NoBox     bool          `json:"noBox,omitempty"`
	Moving    bool          `json:"-"`
}

// The limits of a camera's Enclosed and Dust.
const (
	MinEnclosed = 0.1
	MaxEnclosed = 50
	MaxDust     = 100
)

// UsualCamera looks down on a slab at a slant.
var UsualCamera = Camera{
	Turn: Turn{-50, 0, -20}, Style: render.DenseSurface, Finish: render.Steel, Clip: render.Clip{Towards: [3]float64{0, 0, 1}},
}

// clamped returns a camera that a file gave, with its values in range.
func (c Camera) clamped() Camera {
	c.Style = within(c.Style, 0, render.StyleCount-1)
	c.Enclosed = within(c.Enclosed, 0, MaxEnclosed)
	c.Dust = within(c.Dust, 0, MaxDust)
	c.Finish = within(c.Finish, 0, render.FinishCount-1)
	c.Clip.Towards = cmp.Or(c.Clip.Towards, UsualCamera.Clip.Towards)
	c.Clip.Share = within(c.Clip.Share, 0, 1)
	return c
}

// Eye returns the direction from the volume to the viewer.
func (c *Camera) Eye() [3]float64 { return render.Array(r3.Cross(c.Turn.basis())) }

// FlipClip leaves the clipping plane where it is, and cuts off its other side. Without a cut, it only turns the plane round.
func (c *Camera) FlipClip() {
	c.Clip.Towards = render.Array(r3.Scale(-1, render.Vec(c.Clip.Towards)))
	if c.Clip.Share > 0 {
		c.Clip.Share = 1 - c.Clip.Share
	}
}

// Roll turns the volume as a ball that is dragged, by some degrees to the right and up.
func (c *Camera) Roll(right, up float64) {
	across, upward := c.Turn.basis()
	if angle := math.Hypot(right, up); angle > 0 {
		turn := r3.NewRotation(-angle*degree, r3.Sub(r3.Scale(right, upward), r3.Scale(up, across)))
		c.Turn = turnOf(turn.Rotate(across), turn.Rotate(upward))
	}
}

// The dark background is that of the window's panes.
var darkBackground, whiteBackground = render.RGB(0x0b0d10), render.RGB(0xffffff)

// SolidScene returns what a side's 3D view shows.
func (s *State) SolidScene(side int) render.Scene {
	camera := s.Camera
	region := s.Region()
	scene := s.Scene(side, render.Slice{}, [2]float64{})
	if s.EffectiveMode() == Blink {
		scene.Other = s.Picture(1 - s.Blinked) // It doesn't show, but its surface is kept.
	}
	scene.Slice = render.Slice{Origin: region.Center()}
	scene.Slice.Across, scene.Slice.Up = camera.Turn.basis()
	// The scale must not change as the region turns. Its height fits as the usual camera sees it, with some room to spare.
	_, usualUp := UsualCamera.Turn.basis()
	back := 1 / min(s.Zoom, 1)
	scene.Span = [2]float64{back * r3.Norm(region.Size()), back * 2.15 * render.Reach(region, usualUp)}
	scene.Solid = render.Solid{
		Region: region, Style: camera.Style, Enclosed: camera.Enclosed / 100, Dust: camera.Dust * s.Frame.VoxelSize, Finish: camera.Finish,
		Clip: camera.Clip, Background: darkBackground, NoDensity: camera.NoDensity, NoBox: camera.NoBox, Moving: camera.Moving,
	}
	// A surface has a smoothing of its own, until the user sets the low-pass or turns all smoothing off.
	if scene.Solid.Rough = !s.AutoSmoothing() && (s.LowPass > 0 || s.Slab == 1); !scene.Solid.Rough && camera.Style.IsSurface() {
		scene.LowPass, scene.OtherSmoothing = 0, render.Smoothing{}
	}
	if camera.White {
		scene.Solid.Background = whiteBackground
	}
	return scene
}

// MeshScene returns the 3D view of a side's own volume, however the sides are compared.
func (s *State) MeshScene(side int) render.Scene {
	alone := *s
	alone.Mode = SideBySide
	return alone.SolidScene(side)
}
