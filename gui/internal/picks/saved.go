package picks

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// Set holds points of one kind.
type Set struct {
	Name   string  `json:"name"`
	Radius float64 `json:"radius"`
	Points []Point `json:"points"`
	Table  *Table  `json:"table,omitempty"` // if it came from a file with other columns
	Filter Filter  `json:"filter,omitzero"`
}

// Point is one picked point. It stays in the frame that it was picked in, so that trying another alignment and going back doesn't move it.
type Point struct {
	At     [3]float64 `json:"at"`
	Frame  int        `json:"frame,omitempty"`  // an index into [Saved.Frames]
	Radius float64    `json:"radius,omitempty"` // 0 means the set's radius
	Row    mrcio.Row  `json:"row,omitempty"`
}

// UnmarshalJSON also accepts a bare position, as projects of version 2 store it.
func (p *Point) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, &p.At)
	}
	type plain Point
	return json.Unmarshal(text, (*plain)(p))
}

// Table describes the extra columns that were imported with a set's points.
type Table struct {
	mrcio.PointTable
	// Axes are the directions, in a frame, of x, y and z in the tomogram that the rows' angles refer to.
	Axes  [3][3]float64 `json:"axes"`
	Frame int           `json:"frame,omitempty"`
}

// Frame defines the coordinates that a point is in. Its zero value stands for those of whichever tomogram is first on screen.
type Frame struct {
	// Alignment is set for a series. The coordinates are then the specimen's, as in [recon.Placement].
	Alignment *recon.Sightlines `json:"alignment,omitempty"`
	// Grid is set for a volume that is only viewed. The coordinates are then in Å, on that grid.
	Grid *Grid `json:"grid,omitempty"`
}

// Grid is a [render.Grid] as it is stored.
type Grid struct {
	Origin     [3]float64 `json:"origin"`
	VoxelSize  float64    `json:"voxelSize"`
	Shape      [3]int     `json:"shape"`
	Calibrated bool       `json:"calibrated"`
}

// GridOf converts a grid for storing.
func GridOf(g render.Grid) *Grid {
	return &Grid{render.Array(g.Origin), g.VoxelSize, g.Shape, g.Calibrated}
}

// Rendered undoes [GridOf].
func (g Grid) Rendered() render.Grid {
	return render.Grid{Origin: render.Vec(g.Origin), VoxelSize: g.VoxelSize, Shape: g.Shape, Calibrated: g.Calibrated}
}

// Saved holds some sets, and all that is needed to place their points in another tomogram of the same specimen.
type Saved struct {
	Sets   []Set   `json:"points,omitempty"`
	Frames []Frame `json:"pointFrames,omitempty"` // Projects of version 2 have none, so the frame of their points is unknown.
	// Samples is a digest of a part of the stack or the volume that they were picked in. It is empty if that is unknown.
	Samples string `json:"pointsIn,omitempty"`
}

// Check refuses stored points that are damaged.
func (s Saved) Check() error {
	lacksFrame := func(frame int) bool { return frame < 0 || frame >= max(len(s.Frames), 1) }
	isDamaged := func(p Point) bool {
		return lacksFrame(p.Frame) || p.Radius < 0 || max(math.Abs(p.At[0]), math.Abs(p.At[1]), math.Abs(p.At[2]), p.Radius) > 1e12
	}
	for _, set := range s.Sets {
		switch {
		case !(set.Radius > 0 && set.Radius < 1e9):
			return errors.New("a set of points has no radius")
		case slices.ContainsFunc(set.Points, isDamaged), set.Table != nil && lacksFrame(set.Table.Frame):
			return errors.New("a point has an invalid position, radius or frame")
		}
	}
	for _, frame := range s.Frames {
		if frame.Grid != nil && !(frame.Grid.VoxelSize > 0) {
			return errors.New("the volume that some points were picked in has no voxel size")
		}
		if frame.Alignment == nil {
			continue
		}
		if err := frame.Alignment.Check(); err != nil {
			return err
		}
	}
	return nil
}
