package viewer

import (
	"cmp"
	"maps"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Saved is a view as a project keeps it.
type Saved struct {
	Point   [3]float64 `json:"point"`
	Centre  [3]float64 `json:"centre"`
	Zoom    float64    `json:"zoom"`
	Slab    int        `json:"slab"`
	LowPass int        `json:"lowPass"`
	Turn    Turn       `json:"slicer"`
	Camera  Camera     `json:"camera"`
	Only    Aspect     `json:"aspect"`
	XYZ     *bool      `json:"xyzLayout,omitempty"`
	Mode    Mode       `json:"mode"`
	Split   float64    `json:"split"`
	Invert  bool       `json:"invert"`
	Shared  bool       `json:"sharedLimits"`
	// Limits are each side's black and white, or zeros where they are automatic.
	Limits [2][2]float64 `json:"limits"`

	Unsmoothed bool            `json:"unsmoothed,omitempty"` // With neither this, a slab nor a low-pass, the smoothing is automatic.
	Looks      map[string]Look `json:"looks,omitempty"`      // by the layers' IDs
	Overlay    Overlay         `json:"overlay,omitzero"`
	HideMask   bool            `json:"hideMask,omitempty"`
}

// Save returns the view as a project stores it.
func (s *State) Save() Saved {
	saved := Saved{
		Point: render.Array(s.Point), Centre: render.Array(s.Centre), Zoom: s.Zoom, Slab: 1, Turn: s.Turn,
		Camera: s.Camera,
		Only:   s.Only, XYZ: s.XYZChosen, Mode: s.Mode, Split: s.Split, Invert: s.Shading.Invert, Shared: s.Shading.Shared,
		Looks: maps.Clone(s.Shading.looks), HideMask: !s.ShowMask,
	}
	if !s.AutoSmoothing() {
		saved.Slab, saved.LowPass = s.Slab, s.LowPass
		saved.Unsmoothed = s.Slab == 1 && s.LowPass == 0
	}
	if s.Overlay.ID != "" {
		saved.Overlay = s.Overlay
		saved.Overlay.Layer = nil
	}
	for side, own := range s.Shading.limits {
		if own.byHand {
			saved.Limits[side] = [2]float64{own.black, own.white}
		}
	}
	return saved
}

// Restore undoes [State.Save], once the layers are on screen. Values that are out of range are clamped.
func (s *State) Restore(saved Saved) {
	s.PointAt(render.Vec(saved.Point))
	s.PanBy(r3.Sub(render.Vec(saved.Centre), s.Centre))
	s.Zoom = within(saved.Zoom, minZoom, maxZoom)
	s.SetAutoSmoothing(!saved.Unsmoothed && saved.Slab <= 1 && saved.LowPass <= 0)
	s.Slab = within(saved.Slab, 1, MaxSlab)
	s.LowPass = within(saved.LowPass, 0, MaxLowPass)
	s.shade()
	for id, look := range saved.Looks {
		s.Shading.looks[id] = look.clamped()
	}
	if saved.Overlay.ID != "" {
		s.Overlay = saved.Overlay
		s.Overlay.Look = s.Overlay.clamped()
	}
	s.Only = within(saved.Only, AllAspects, AspectCount-1)
	s.Mode = within(saved.Mode, SideBySide, Difference)
	s.Split = within(saved.Split, 0.01, 0.99)
	s.Camera = saved.Camera.clamped()
	s.Turn = saved.Turn
	s.ShowMask = !saved.HideMask
	s.XYZChosen = saved.XYZ
	s.Shading.Invert = saved.Invert
	s.Shading.Shared = saved.Shared
	for side, own := range saved.Limits {
		if s.Shading.owner(side) == side {
			s.Shading.SetLimits(side, own[0], own[1])
		}
	}
}

func within[T cmp.Ordered](value, low, high T) T { return max(low, min(value, high)) }
