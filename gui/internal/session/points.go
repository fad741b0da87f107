package session

import (
	"cmp"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// The radius of a new set's points, and the most that any has, in voxels.
const (
	usualRadius = 8
	MaxRadius   = 60
)

// SetColours tell the sets of points apart.
var SetColours = []color.RGBA{{80, 230, 120, 255}, {255, 110, 220, 255}, {90, 200, 255, 255}, {255, 150, 60, 255}, {190, 150, 255, 255}}

var chosenColour = color.RGBA{255, 235, 60, 255}

// Points is the picked points. Each is held in the frame that it was picked in, from which it follows its
// feature into the present one. The methods take and give positions in the view's world.
type Points struct {
	picks.Book

	session *Session
	lane    *activityLane
	waiting []string // files to read, once there is a frame

	frame   pointFrame
	frames  []picks.Frame // Its elements are never written to, so it can be shared.
	located []locator     // for the first of those, into the present frame

	markers *render.Markers
	marked  markersKey

	// What they are picked in.
	isAttached bool
	pickedIn   string
	samples    string

	// Where they are kept as they are picked.
	folder      string // empty for nowhere
	keeping     *worker.Lane
	file        *pointsFile // nil until it has been read
	isRestoring bool
	offered     int // the edits that the file was last given
	unkept      error
}

type markersKey struct {
	revision int
	frame    pointFrame
}

// Ready tells whether there is a volume for points to lie in.
func (p *Points) Ready() bool { return p.frame.grid != render.Grid{} && !p.isRestoring }

// follow takes on the view's world, and gives it its markers.
func (p *Points) follow(view *viewer.State) {
	var frame pointFrame
	if baseline := p.session.Baseline(); baseline != nil {
		frame = pointFrame{view.Anchor(), baseline.placement, baseline.alignment}
	} else if p.session.Input == nil {
		frame.grid = view.Anchor()
	}
	if frame != p.frame {
		p.frame, p.located = frame, nil
	}
	if key := (markersKey{p.Revision, p.frame}); key != p.marked {
		p.marked, p.markers = key, nil
		if p.Ready() && p.Count() > 0 {
			p.markers = p.newMarkers()
		}
	}
	view.Markers = p.markers
	p.keep()
	if p.Ready() && len(p.waiting) > 0 && !p.lane.Busy() {
		p.read(p.waiting[0], "")
		p.waiting = p.waiting[1:]
	}
}

func (p *Points) newMarkers() *render.Markers {
	markers := make(render.Markers, 0, p.Count())
	for i, set := range p.Sets {
		for index := range set.Points {
			markers = append(markers, p.Marker(picks.Pick{Set: i, Index: index}))
		}
	}
	return &markers
}

// Marker is a point as it is drawn.
func (p *Points) Marker(pick picks.Pick) render.Marker {
	set := p.Sets[pick.Set]
	point := set.Points[pick.Index]
	marker := render.Marker{
		Centre: p.locators()[point.Frame](render.Vec(point.At)),
		Radius: cmp.Or(point.Radius, set.Radius) / p.frame.voxel() * p.frame.grid.VoxelSize,
		Colour: SetColours[pick.Set%len(SetColours)],
	}
	if p.Chosen != nil && *p.Chosen == pick {
		marker.Colour = chosenColour
	}
	return marker
}

// Radius is that of the current set's points, in voxels.
func (p *Points) Radius() float64 {
	if len(p.Sets) == 0 || !p.Ready() {
		return usualRadius
	}
	return p.Sets[p.Current].Radius / p.frame.voxel()
}

// SetRadius takes voxels.
func (p *Points) SetRadius(voxels float64) {
	if len(p.Sets) == 0 {
		p.NewSet("")
	}
	p.Resize(voxels * p.frame.voxel())
}

func (p *Points) emptySet(name string) picks.Set {
	return picks.Set{Name: cmp.Or(name, "Points"), Radius: p.Radius() * p.frame.voxel()}
}

// NewSet starts a set, and makes it the current one.
func (p *Points) NewSet(name string) { p.AddSets(p.emptySet(name)) }

// ChooseNear chooses the point nearest a slice's origin, if the slice shows one within reach.
func (p *Points) ChooseNear(slice render.Slice, reach float64) (found bool) {
	var nearest picks.Pick
	least := math.Inf(1)
	for i, set := range p.Sets {
		for index := range set.Points {
			pick := picks.Pick{Set: i, Index: index}
			across, up, radius := p.Marker(pick).Circle(slice)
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
	if grid := p.frame.grid; p.Ready() && grid.Holds(grid.Voxel(position)) {
		p.Add(picks.Point{At: p.frame.toSpecimen(position), Frame: p.presentFrame()}, p.emptySet(""))
	}
}

// MoveTo moves the chosen point, if the position is in the volume.
func (p *Points) MoveTo(position r3.Vec) {
	if grid := p.frame.grid; p.Ready() && grid.Holds(grid.Voxel(position)) {
		p.Move(p.frame.toSpecimen(position), p.presentFrame())
	}
}

func (p *Points) drop() {
	p.lane.Cancel()
	p.leave()
	*p = Points{session: p.session, lane: p.lane, folder: p.folder, keeping: p.keeping}
}
