package session

import (
	"cmp"
	"context"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	// maskEnding follows a project's name in that of the file that keeps its painted mask.
	maskEnding = ".mask.mrc"
	// undigested stands for the digest of a mask that was edited a moment ago.
	undigested = "just painted"
)

// Mask marks where to train. Its voxels never change.
type Mask struct {
	Path   string // empty while no file holds it
	labels *render.Labels
	digest string // as in a [recon.Provenance]
}

// addMask reads a mask, unless the path is empty.
func (got *loaded) addMask(path string) (err error) {
	got.mask, err = readMask(path)
	return err
}

// readMask returns nil for an empty path.
func readMask(path string) (*Mask, error) {
	if path == "" {
		return nil, nil
	}
	volume, err := recon.OpenMask(path)
	if err != nil {
		return nil, err
	}
	labels := render.NewLabels(render.Shape(volume), func(row []uint8, y, z int) {
		for x, value := range volume.Section(z)[y*len(row):][:len(row)] {
			row[x] = uint8(value)
		}
	})
	return &Mask{Path: path, labels: labels, digest: locate.DigestOfVolumes(volume)}, nil
}

// volume returns the mask as a job takes it, or nil for no mask. It belongs on a worker.
func (m *Mask) volume() *mrcio.Volume {
	if m == nil {
		return nil
	}
	shape := m.labels.Shape
	volume := mrcio.NewVolume(shape[0], shape[1], shape[2])
	for z := range volume.NZ {
		fillSection(volume.Section(z), m.labels, z)
	}
	return volume
}

// fillSection sets the 1s of a section of 0s.
func fillSection(section []float32, labels *render.Labels, z int) {
	for y := range labels.Shape[1] {
		row := section[y*labels.Shape[0]:]
		for _, run := range labels.Row(y, z) {
			for x := run.Start; x < run.End; x++ {
				row[x] = 1
			}
		}
	}
}

// digestOf returns the digest that a mask's volume has, without making that volume.
func digestOf(ctx context.Context, labels *render.Labels) string {
	var sum locate.Digest
	section := make([]float32, labels.Shape[0]*labels.Shape[1])
	for z := 0; z < labels.Shape[2] && ctx.Err() == nil; z++ {
		clear(section)
		fillSection(section, labels, z)
		sum.AddSamples(section)
	}
	return sum.String()
}

// shape returns the mask's size, or zeros for no mask.
func (m *Mask) shape() [3]int {
	if m == nil {
		return [3]int{}
	}
	return m.labels.Shape
}

// Unsaved reports whether there is a mask, and no file holds it.
func (m *Mask) Unsaved() bool { return m != nil && m.Path == "" }

// loss returns a sentence about the work that dropping the mask would lose, or is empty if there is none.
func (m *Mask) loss() string {
	if m.Unsaved() {
		return "The painted mask has not been saved, and will be lost."
	}
	return ""
}

// isProjects reports whether there is a mask that a project must write, since it has no file but a project's.
func (m *Mask) isProjects() bool {
	return m.Unsaved() || m != nil && strings.HasSuffix(m.Path, maskEnding) && strings.Contains(m.Path, project.Extension+".")
}

// writer returns the function that saves the mask, with the voxel size and the origin of a grid.
func (m *Mask) writer(grid render.Grid) func(path string) error {
	shape := m.labels.Shape
	like := &mrcio.Volume{NX: shape[0], NY: shape[1], NZ: shape[2]}
	if grid.Calibrated && grid.Shape == shape {
		like.VoxelSize, like.Origin = grid.VoxelSize, render.Array(grid.Origin)
	}
	return func(path string) error {
		return mrcio.WriteMask(path, like, "Unwedge "+recon.Version+": a mask of where to train", m.labels.Fill)
	}
}

// field returns the grid of the whole tomogram, of which the baseline may be a region. With no input, it is that of the first volume
// on screen. It is zero while there is neither.
func (l *Layers) field() render.Grid {
	anchor := l.Baseline()
	if l.setup.Input == nil {
		shown := l.Shown()
		anchor = cmp.Or(shown[0], shown[1])
	}
	if anchor == nil {
		return render.Grid{}
	}
	grid := render.GridOf(anchor.Volume)
	if l.setup.HasViews() && anchor.made != nil {
		region := anchor.made.Settings.Region
		grid.Origin = grid.Position(r3.Vec{X: -float64(region.X), Y: -float64(region.Y)})
		grid.Shape[0], grid.Shape[1] = l.setup.Input.Series.FieldSize()
	}
	return grid
}
