package session

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// obstacle waits for an open that fails for a cause, and returns what was tried.
func (h *harness) obstacle(cause error) Origin {
	h.t.Helper()
	h.until(h.pool.Idle)
	obstacle, found := errors.AsType[*Obstacle](errors.Join(h.failures...))
	if !found || !errors.Is(obstacle, cause) {
		h.t.Fatalf("the failures are %v, want the obstacle %v", h.failures, cause)
	}
	h.failures = nil
	return obstacle.Origin
}

func TestRadiansCanBeAnswered(t *testing.T) {
	stack := writeSeries(t)
	writeAngles(t, beside(stack, "TS_01.tlt"), recon.DefaultSimulation().Angles, math.Pi/180)
	h := newHarness(t, recon.Run)
	h.Open.Paths(stack)
	origin := h.obstacle(recon.ErrRadians)
	origin.Options.AngleUnit = recon.Radians
	h.Open.Input(origin)
	h.settle()
	if math.Abs(h.UsedAngles()[0]+60) > 1e-6 || !strings.Contains(h.Training.Command(), "--angle-unit radians") {
		t.Errorf("the angles are %v, and the command is %s", h.UsedAngles(), h.Training.Command())
	}
}

func TestPreparingAgainKeepsWhatStillFits(t *testing.T) {
	h := opened(t, recon.Run)
	h.Open.Paths(beside(h.Layers.CurrentFile(), "truth.mrc"))
	h.Configure(func(settings *recon.Settings) { settings.Thickness = 10 })
	h.settle()
	origin := h.Input.Origin
	origin.Options.PixelSize = 7
	h.Open.Input(origin)
	h.settle()
	if h.Layers.Baseline().Volume.NZ != 10 || h.Layers.Baseline().Volume.VoxelSize != 7 || h.Layers.Truth != "truth.mrc" {
		t.Errorf("a new pixel size gave %d sections of %g Å, and the truth %q", h.Layers.Baseline().Volume.NZ,
			h.Layers.Baseline().Volume.VoxelSize, h.Layers.Truth)
	}
	origin.Options.Bin = 2
	h.Open.Input(origin)
	h.settle()
	if h.Layers.Baseline().Volume.NX != 8 || h.Settings.Thickness != 5 {
		t.Errorf("binning gave a width of %d, and a thickness of %d", h.Layers.Baseline().Volume.NX, h.Settings.Thickness)
	}
}

func TestHalvesPairUpAndRefine(t *testing.T) {
	h := opened(t, recon.Run)
	folder := t.TempDir()
	for half, name := range []string{"tomo_EVN.mrc", "tomo_ODD.mrc"} {
		job := h.job(recon.MethodWBP)
		for view := half; view < len(job.Series.Angles); view += 2 {
			job.Settings.Exclude = append(job.Settings.Exclude, view)
		}
		result, err := recon.Run(t.Context(), job)
		must(t, err)
		must(t, mrcio.Write(filepath.Join(folder, name), result.Volume, ""))
	}
	h.Open.Paths(filepath.Join(folder, "tomo_ODD.mrc"))
	origin := h.obstacle(recon.ErrNoWedge)
	origin.Tomograms.Wedge = 60
	h.Open.Input(origin)
	h.settle()
	h.Training.Refine()
	h.settle()
	if h.Layers.Sides != [2]string{LayerInput, LayerRefined} || !Comparable(h.Layers.Baseline(), h.Training.Result()) {
		t.Errorf("the sides are %v, with %v", h.Layers.Sides, h.Layers.Choices())
	}
	if command := h.Training.Command(); !strings.Contains(command, "refine ") || !strings.Contains(command, "tomo_ODD.mrc --") ||
		!strings.Contains(command, " --wedge 60 ") {
		t.Errorf("the command is %s", command)
	}
}

func TestSeveralSeriesGoToTheQueue(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a", "b"} {
		must(t, os.CopyFS(filepath.Join(root, name), os.DirFS(filepath.Dir(writeSeries(t)))))
	}
	h := newHarness(t, recon.Run)
	h.Open.Paths(root)
	h.settle()
	if h.Input != nil || !slices.Equal(h.several, []string{root}) {
		t.Errorf("it opened %q, and queued %v", h.Layers.CurrentFile(), h.several)
	}
}

func TestSIRTFollowsTheGeometry(t *testing.T) {
	h := opened(t, recon.Run)
	h.Layers.Show(0, LayerSIRT)
	h.settle()
	h.Configure(func(settings *recon.Settings) { settings.Thickness = 10 })
	h.settle()
	if h.Layers.Shown()[0].Volume.NZ != 10 || h.Layers.Shown()[0].Record.Settings.Method != recon.MethodSIRT {
		t.Errorf("the side shows %+v", h.Layers.Shown()[0].Record)
	}
}

func TestAVolumeThatTheMemoryCannotHoldIsRefused(t *testing.T) {
	if os.Getenv("SLURM_MEM_PER_NODE") != "1" { // A process finds its allowance only once.
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "SLURM_MEM_PER_NODE=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
		return
	}
	h := newHarness(t, sketch)
	h.Open.Volume("testdata/version1/TS.unwedge.mrc")
	h.expectFailure("memory")
}
