package session

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// dab paints the voxels from z = 4 to 6 at y = 2.
func (h *harness) dab(x int) {
	field := h.Layers.field()
	at := field.Centre([3]int{x, 2, 5})
	h.Masks.Paint(render.Brush{Normal: r3.Vec{Z: 1}, Radius: field.VoxelSize / 2, Depth: 3 * field.VoxelSize, Label: 1}, at, at)
	h.Masks.EndStroke()
	h.settle()
}

func ones(volume *mrcio.Volume) (indices []int) {
	for i, value := range volume.Data {
		if value != 0 {
			indices = append(indices, i)
		}
	}
	return indices
}

func TestAPaintedMaskActsAsItsFileDoes(t *testing.T) {
	var trained recon.Job
	h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		trained = job
		return sketch(ctx, job)
	})
	h.dab(3)
	h.Training.Refine()
	h.settle()
	want := []int{4*128 + 35, 5*128 + 35, 6*128 + 35}
	if got := ones(trained.Mask); !slices.Equal(got, want) || h.Mask.digest != trained.Provenance().Mask || h.Training.Stale() {
		t.Fatalf("training had the voxels %v, and the digests are %s and %s", got, h.Mask.digest, trained.Provenance().Mask)
	}
	h.dab(9)
	if !h.Training.Stale() {
		t.Error("more paint leaves the result current")
	}
	h.Masks.Undo()
	if h.Training.Stale() || h.Training.Command() != "" {
		t.Errorf("after an undo the result is out of date, or a mask with no file has the command %q", h.Training.Command())
	}
	path := beside(h.Input.Origin.Path, "mine.mrc")
	h.save(h.Masks.Export(path))
	h.settle()
	saved, err := recon.OpenMask(path)
	must(t, err)
	if !slices.Equal(ones(saved), want) || saved.VoxelSize != h.Layers.Baseline().Volume.VoxelSize {
		t.Errorf("the file has the voxels %v, of %g Å", ones(saved), saved.VoxelSize)
	}
	if command := h.Training.Command(); !strings.Contains(command, "--mask") || !strings.Contains(command, "mine.mrc") {
		t.Errorf("the command is %q", command)
	}
	h.Masks.Redo()
	h.save(h.Masks.Export(path))
	h.settle()
	h.Masks.Undo()
	if !h.Mask.Unsaved() {
		t.Error("a mask still names a file that another has replaced")
	}
}

func TestAPaintedMaskIsNotLostAndComesBackWithItsResult(t *testing.T) {
	h := opened(t, sketch)
	h.dab(3)
	h.declines = true
	h.Close()
	h.CloseMask()
	if h.Mask == nil || len(h.questions) != 2 || !strings.Contains(h.questions[0], "painted mask") {
		t.Fatalf("the questions are %q", h.questions)
	}
	h.Training.Refine()
	h.settle()
	path := beside(h.Input.Origin.Path, "a.unwedge")
	for _, x := range []int{7, 9} { // The second save replaces the project's own mask.
		h.dab(x)
		h.save(h.Document.Export(path))
		h.settle()
		if loss := h.Document.AtRisk(); loss != "" {
			t.Fatal(loss)
		}
	}
	again := newHarness(t, sketch)
	again.Open.Project(path)
	again.settle()
	if got := ones(again.Mask.volume()); len(got) != 9 || !again.Training.Stale() {
		t.Fatalf("the project's mask has the voxels %v", got)
	}
	again.Restore()
	again.settle()
	if got := ones(again.Mask.volume()); len(got) != 3 || again.Training.Stale() {
		t.Errorf("the result's mask has the voxels %v", got)
	}
}

func TestAMaskCountsInTheWholeFieldAndFollowsANewThickness(t *testing.T) {
	h := opened(t, recon.Run)
	whole := render.GridOf(h.Layers.Baseline().Volume)
	h.Configure(func(settings *recon.Settings) { settings.Region = recon.Region{X: 6, Width: 8} })
	h.settle()
	if field := h.Layers.field(); field != whole || h.Layers.Baseline().Volume.NX != 8 {
		t.Fatalf("a region's field is %+v, want %+v", field, whole)
	}
	h.dab(7)
	h.Configure(func(settings *recon.Settings) { settings.Thickness = 20 })
	h.settle()
	if h.Masks.Fits() || h.Masks.Shown().Labels != nil {
		t.Error("a mask of another thickness is shown")
	}
	must(t, h.Masks.Refit())
	h.settle()
	if got := ones(h.Mask.volume()); !slices.Equal(got, []int{6*128 + 39, 7*128 + 39, 8*128 + 39}) {
		t.Errorf("the mask has the voxels %v", got)
	}
}

func writeLabels(t *testing.T, path string, nx, ny, nz int) string {
	labels := mrcio.NewVolume(nx, ny, nz)
	labels.VoxelSize = 1
	labels.Section(2)[nx+3], labels.Section(5)[1] = 4, 9
	must(t, mrcio.Write(path, labels, ""))
	return path
}

func TestADroppedSegmentationLiesOverTheVolumesAndIsKept(t *testing.T) {
	h := opened(t, sketch)
	h.Open.Paths(writeLabels(t, beside(h.Input.Origin.Path, "other.mrc"), 8, 7, 8))
	h.expectFailure("other.mrc: it is 8 x 7 x 8 and the tomogram 16 x 8 x 16")
	labels := writeLabels(t, beside(h.Input.Origin.Path, "membranes.mrc"), 8, 4, 8)
	h.Open.Paths(labels)
	h.settle()
	h.Open.Volume(labels)
	h.settle()
	if len(h.Segmentations.All) != 0 || h.Layers.Get("membranes.mrc") == nil {
		t.Fatal("a segmentation can't be viewed as a volume")
	}
	h.Open.Segmentation(labels)
	h.settle()
	h.Segmentations.All[0].Style.Labels[1].Hidden = true
	h.Segmentations.All[0].Mirror(0)
	path := beside(labels, "a.unwedge")
	h.save(h.Document.Export(path))
	h.settle()
	again := newHarness(t, sketch)
	again.Open.Project(path)
	again.settle()
	view := viewer.New()
	again.Feed(view)
	if len(view.Segmentations) != 1 || again.Layers.Get("membranes.mrc") != nil {
		t.Fatalf("the project has %d segmentations, and the layers %q", len(view.Segmentations), again.Layers.Choices())
	}
	s := view.Segmentations[0]
	if got := s.NameAt(view.Anchor.Centre([3]int{7, 4, 5})); got != "Label 4" || !s.Style.Labels[1].Hidden {
		t.Errorf("the label is %q, and the style %+v", got, s.Style)
	}
	alone := newHarness(t, sketch)
	alone.Open.Paths(labels)
	alone.settle()
	if len(alone.Segmentations.All) != 0 || alone.Layers.Shown()[0] == nil {
		t.Error("with nothing to lie over, a segmentation doesn't open as a volume")
	}
}

func TestAnInterruptedRunResumesWithItsPaintedMask(t *testing.T) {
	var resumed recon.Job
	h := opened(t, func(ctx context.Context, job recon.Job) (*recon.Result, error) {
		if job.Checkpoint != "" && !job.Resume {
			return nil, errors.Join(os.WriteFile(job.Checkpoint, nil, 0o600), errors.New("the disk is full"))
		} else if job.Resume {
			resumed = job
		}
		return sketch(ctx, job)
	})
	h.Recovery.KeepIn(t.TempDir())
	h.dab(3)
	h.Training.Refine()
	h.expectFailure("the disk is full")
	h.Close()
	h.Open.Interrupted(h.Recovery.Interrupted[0])
	h.settle()
	if resumed.Mask == nil || len(ones(resumed.Mask)) != 3 || !h.Mask.Unsaved() {
		t.Errorf("the mask is %+v", h.Mask)
	}
}
