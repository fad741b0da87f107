package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
)

// asProgram makes the test's binary be the desktop program, which saves linking it twice.
const asProgram = "UNWEDGE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// screen is an X server of the test's own.
type screen struct {
	t           *testing.T
	environment []string
	framebuffer string // a file in XWD format
}

func newScreen(t *testing.T) *screen {
	for _, program := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not installed; make test installs it")
		}
	}
	folder := t.TempDir()
	server := exec.CommandContext(t.Context(), "Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-fbdir", folder, "-nolisten",
		"tcp", "-noreset")
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	output, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // It ends by the signal.
	number, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	return &screen{t: t, framebuffer: filepath.Join(folder, "Xvfb_screen0"), environment: append(os.Environ(),
		"DISPLAY=:"+strings.TrimSpace(number), "FYNE_SCALE=1", "XDG_CONFIG_HOME="+folder, "XDG_CACHE_HOME="+folder, asProgram+"=1")}
}

func (s *screen) command(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), name, args...)
	command.Env = s.environment
	return command
}

func (s *screen) xdotool(args string) {
	s.t.Helper()
	if output, err := s.command("xdotool", strings.Fields(args)...).CombinedOutput(); err != nil {
		s.t.Fatalf("xdotool %s: %v: %s", args, err, output)
	}
}

func (s *screen) await(what string, condition func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("never saw", what)
		}
	}
}

func (s *screen) awaitTitle(pattern string) {
	s.t.Helper()
	s.await("the title "+pattern, func() bool { return s.command("xdotool", "search", "--onlyvisible", "--name", pattern).Run() == nil })
}

// greens reads one channel of the pixels in an area.
func (s *screen) greens(area image.Rectangle) (levels []byte) {
	dump, err := os.ReadFile(s.framebuffer)
	must(s.t, err)
	field := func(index int) int { return int(binary.BigEndian.Uint32(dump[4*index:])) }
	const headerSize, bytesPerLine, colourCount, colourSize = 0, 12, 19, 12
	pixels := dump[field(headerSize)+colourSize*field(colourCount):]
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			levels = append(levels, pixels[y*field(bytesPerLine)+4*x+1])
		}
	}
	return levels
}

// showsASlice reports whether the screen shows a picture, which has many more grey levels than a blank pane or text.
func (s *screen) showsASlice(area image.Rectangle) bool {
	seen := map[byte]bool{}
	for _, level := range s.greens(area) {
		seen[level] = true
	}
	return len(seen) > 40
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeSeries(t *testing.T) (folder string, truth *mrcio.Volume) {
	simulation, folder := recon.DefaultSimulation(), t.TempDir()
	simulation.NX, simulation.NY, simulation.NZ = 32, 32, 32
	series, truth, err := recon.Simulate(t.Context(), simulation)
	must(t, err)
	var angles []byte
	for _, angle := range series.Angles {
		angles = fmt.Appendln(angles, angle)
	}
	must(t, mrcio.Write(filepath.Join(folder, "TS.mrc"), series.Views, ""))
	must(t, os.WriteFile(filepath.Join(folder, "TS.tlt"), angles, 0o644))
	return folder, truth
}

// start opens a small series, and returns when its window has the keys.
func (s *screen) start(folder string) *exec.Cmd {
	program := s.command(os.Args[0], folder)
	program.Stderr = s.t.Output()
	must(s.t, program.Start())
	s.t.Cleanup(func() { _ = program.Wait() }) // Only a failure leaves it running.
	s.awaitTitle("^TS.mrc")
	s.xdotool("search --name ^TS.mrc windowmove 0 0 windowfocus --sync")
	return program
}

func TestSIGTERMEndsAWindowThatIsTrainingAndKeepsItsCheckpoint(t *testing.T) {
	s := newScreen(t)
	folder, _ := writeSeries(t)
	program := s.start(folder)
	s.xdotool("key ctrl+r")
	s.awaitTitle("epoch")
	must(t, program.Process.Signal(syscall.SIGTERM))
	_ = program.Wait() // On a busy machine it may leave at the end of its grace.
	left, _ := filepath.Glob(filepath.Join(filepath.Dir(s.framebuffer), "unwedge", "runs", "*", "run.unwedge"))
	if !program.ProcessState.Exited() || program.ProcessState.ExitCode() > 1 || len(left) != 1 {
		t.Errorf("it ended with %v, and left the runs %v", program.ProcessState, left)
	}
}

func TestOpenRefinePickAndExportInARealWindow(t *testing.T) {
	s := newScreen(t)
	folder, truth := writeSeries(t)
	program := s.start(folder)

	// Parts of the two XY panes that no label or cross-hair touches.
	wbpPane, refinedPane := image.Rect(310, 125, 400, 210), image.Rect(310, 420, 400, 505)
	s.await("the WBP", func() bool { return s.showsASlice(wbpPane) })
	if s.showsASlice(refinedPane) {
		t.Fatal("there is a refined slice before any refining")
	}
	middle := s.greens(wbpPane)
	s.xdotool("key Prior")
	s.await("the next slice", func() bool { return !bytes.Equal(s.greens(wbpPane), middle) })

	s.xdotool("key ctrl+r")
	s.await("a preview", func() bool { return s.showsASlice(refinedPane) })
	preview := s.greens(refinedPane)
	s.xdotool("key ctrl+period")
	s.awaitTitle("refined")
	s.await("the result", func() bool { return !bytes.Equal(s.greens(refinedPane), preview) })

	panel := image.Rect(2, 300, 6, 304) // A dialog dims it.
	export := func(key, name string) string {
		path, before := filepath.Join(folder, name), s.greens(panel)
		s.xdotool("key " + key)
		s.await("the dialog", func() bool { return !bytes.Equal(s.greens(panel), before) })
		s.xdotool("key Return")
		s.await("the dialog to close", func() bool { return bytes.Equal(s.greens(panel), before) })
		return path
	}
	volume, err := mrcio.Read(export("ctrl+shift+s", "TS_ddw.mrc"))
	must(t, err)
	if correlation, err := measure.Correlation(volume, truth); err != nil || correlation < 0.6 {
		t.Errorf("the exported volume correlates with the truth at %g (%v)", correlation, err)
	}
	figure, err := os.ReadFile(export("ctrl+e", "TS_figure.png"))
	must(t, err)
	if picture, err := png.Decode(bytes.NewReader(figure)); err != nil || picture.Bounds().Dx() < 1000 {
		t.Errorf("the figure is damaged or tiny (%v)", err)
	}
	before := s.greens(refinedPane)
	s.xdotool("key p sleep 0.5 mousemove 350 460 sleep 0.5 click 1 sleep 0.5 mousemove 470 460 sleep 0.5 click 1")
	s.await("the points", func() bool { return !bytes.Equal(s.greens(refinedPane), before) })
	space := mrcio.PointSpace{Name: "TS", VoxelSize: volume.VoxelSize, WholeCentre: [3]float64{15.5, 15.5, 15.5}}
	sets, _, err := mrcio.ReadPoints(export("ctrl+j", "TS_points.star"), space)
	must(t, err)
	// They are on the slice after the middle one, and 120 of the pane's 240 pixels apart.
	if p := sets[0].Points; len(p) != 2 || p[0][2] != 17 || p[0][1] != p[1][1] || math.Abs(p[1][0]-p[0][0]-16) > 0.5 {
		t.Errorf("the points are %v", p)
	}
	_, err = os.Stat(export("ctrl+s", "TS.unwedge.model"))
	must(t, err)
	s.xdotool("key ctrl+q")
	must(t, program.Wait())
}
