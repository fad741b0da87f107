// Package picks holds the points that a user picks in a tomogram: their sets, with undo; how each follows its feature into
// another geometry or alignment; their filters and means; their import and export;
// and the file that keeps them as they are picked.
package picks

import (
	"cmp"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/viewer/render"
)

// The radius of a new set's points, and the largest radius of any point, in voxels.
const (
	usualRadius = 8
	MaxRadius   = 60
)

// SetColours tell the sets of points apart.
var SetColours = []color.RGBA{{80, 230, 120, 255}, {255, 110, 220, 255}, {90, 200, 255, 255}, {255, 150, 60, 255}, {190, 150, 255, 255}}

var chosenColour = color.RGBA{255, 235, 60, 255}

// Points is the picked points. Each is held in the frame that it was picked in, from which it follows its
// feature into the present space. The methods take and return positions in the view's world.
type Points struct {
	Book
	services
	waiting []string // the files to import once there is a space

	space   Space
	name    string    // the name of the space's tomogram
	frames  []Frame   // Its elements are never written to, so it can be shared.
	located []locator // each frame's map into the present space, made when it is first needed

	shown   []*Shown
	markers *render.Markers
	marked  markersKey

	source *Source // nil until data are open
	onDisk []Set   // the sets as the project or the last export holds them

	file        *pointsFile // the file that keeps them as they are picked; nil until it has been read
	isRestoring bool
	offered     int // the count of edits that the file was last given
	unkept      error
}

// services is the part of Points that outlasts the open data.
type services struct {
	folder    string // where points are kept as they are picked; empty for nowhere
	importing *worker.NamedLane
	keeping   *worker.Lane
	changed   func()
	failed    func(error)
}

// Source is the stack or the volume that points are picked in.
type Source struct {
	Path    string // empty for the demo
	Samples string // a digest of some of its samples
	Project string // the path of the open project, if any
}

// New returns an empty collection. It imports files on one lane, and saves the points on the other.
func New(importing *worker.NamedLane, keeping *worker.Lane, changed func(), failed func(error)) *Points {
	return &Points{services: services{importing: importing, keeping: keeping, changed: changed, failed: failed}}
}

type markersKey struct {
	revision int
	space    Space
}

// Follow takes on the tomogram on screen and its name, starts any work that waited for it, and returns the markers to draw.
func (p *Points) Follow(space Space, name string) *render.Markers {
	p.name = name
	if space != p.space {
		p.space = space
		p.located = nil
	}
	if key := (markersKey{p.Revision, p.space}); key != p.marked {
		p.marked = key
		p.markers = Markers(p.Shown(), p.Chosen)
	}
	p.keep()
	if p.Ready() && len(p.waiting) > 0 && !p.importing.Busy() {
		p.read(p.waiting[0], "")
		p.waiting = p.waiting[1:]
	}
	return p.markers
}

// Ready reports whether there is a volume for points to lie in.
func (p *Points) Ready() bool { return p.space.Grid != render.Grid{} && !p.isRestoring }

// Marker returns a point's place and size in the world.
func (p *Points) Marker(pick Pick) render.Marker {
	set := &p.Sets[pick.Set]
	point := set.Points[pick.Index]
	return render.Marker{
		Centre: p.locators()[point.Frame](render.Vec(point.At)),
		Radius: cmp.Or(point.Radius, set.Radius) / p.space.voxel() * p.space.Grid.VoxelSize,
	}
}

// Radius returns the radius of the current set's points, in voxels.
func (p *Points) Radius() float64 {
	if len(p.Sets) == 0 || !p.Ready() {
		return usualRadius
	}
	return p.Sets[p.Current].Radius / p.space.voxel()
}

// SetRadius sets the radius of the current set's points, in voxels.
func (p *Points) SetRadius(voxels float64) {
	if len(p.Sets) == 0 {
		p.NewSet("")
	}
	p.Resize(voxels * p.space.voxel())
}

func (p *Points) emptySet(name string) Set {
	return Set{Name: cmp.Or(name, "Points"), Radius: p.Radius() * p.space.voxel()}
}

// NewSet starts a set, and makes it the current one.
func (p *Points) NewSet(name string) { p.AddSets(p.emptySet(name)) }

// ChooseNear chooses the point nearest a slice's origin, if the slice shows one within reach.
func (p *Points) ChooseNear(slice render.Slice, reach float64) (found bool) {
	var nearest Pick
	least := math.Inf(1)
	for i, set := range p.Shown() {
		for _, index := range set.Kept {
			pick := Pick{Set: i, Index: index}
			across, up, radius := set.markers[index].Circle(slice)
			if distance := math.Hypot(across, up); radius > 0 && distance < min(least, max(reach, radius)) {
				nearest, least, found = pick, distance, true
			}
		}
	}
	if found {
		p.Choose(nearest)
	}
	return found
}

// Place adds a point, if the position is in the volume.
func (p *Points) Place(position r3.Vec) {
	if grid := p.space.Grid; p.Ready() && grid.Holds(grid.Voxel(position)) {
		p.Add(Point{At: p.space.toSpecimen(position), Frame: p.presentFrame()}, p.emptySet(""))
	}
}

// MoveTo moves the chosen point, if the position is in the volume.
func (p *Points) MoveTo(position r3.Vec) {
	if grid := p.space.Grid; p.Ready() && grid.Holds(grid.Voxel(position)) {
		p.Move(p.space.toSpecimen(position), p.presentFrame())
	}
}

// Drop forgets the points, when their data are closed.
func (p *Points) Drop() {
	p.importing.Cancel()
	p.Leave()
	*p = Points{services: p.services}
}
