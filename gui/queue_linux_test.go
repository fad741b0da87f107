package gui

import (
	"image"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"golang.org/x/sys/unix"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

// largeSeries is the number of large tomograms. Each is bright in one such part of its width, by which a pane tells them apart.
const largeSeries = 4

// processorTime returns the milliseconds that a clock of the process or of the thread has counted.
func processorTime(clock int32) float64 {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now) // These clocks always exist.
	return float64(now.Nano()) / 1e6
}

// brightPart returns the part of a pane's width that is brightest in its middle row, or -1 if that is blank.
func brightPart(shown *pane.Pane) int {
	drawing := test.WidgetRenderer(shown).Objects()
	at := slices.IndexFunc(drawing, func(object fyne.CanvasObject) bool { _, is := object.(*pane.Drawing); return is })
	raster := test.WidgetRenderer(drawing[at].(*pane.Drawing)).Objects()[0].(*canvas.Raster)
	picture := raster.Generator(int(shown.Size().Width), int(shown.Size().Height)).(*image.RGBA)
	var row []int
	for x := range picture.Rect.Dx() {
		if pixel := picture.RGBAAt(x, picture.Rect.Dy()/2); pixel.A > 0 {
			row = append(row, int(pixel.G))
		}
	}
	if row == nil {
		return -1
	}
	sums := make([]int, largeSeries)
	for x, grey := range row {
		sums[x*largeSeries/len(row)] += grey
	}
	return slices.Index(sums, slices.Max(sums))
}

func evict(b *testing.B, path string) {
	file, err := os.Open(path)
	if err == nil {
		err = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
		_ = file.Close() // Nothing was written.
	}
	if err != nil {
		b.Fatal(err)
	}
}

// serve takes the workers' calls until a condition holds.
func (h *harness) serve(condition func() bool) {
	for !condition() {
		select {
		case call := <-h.calls:
			call()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// BenchmarkNextSeries reports the time from a key until XY and XZ of the next series have been drawn, in a window of 1920 x 1080. The
// tomograms have 1024 x 1024 x 300 voxels, and are not in the page cache. They take 5 GB in the temporary folder.
func BenchmarkNextSeries(b *testing.B) {
	h := newHarness(b, recon.Run)
	h.Resize(fyne.NewSize(1920, 1080))
	h.queueNight(h.openSeries(1), largeSeries, recon.Settings{Preset: recon.PresetInstant})
	h.press("Start")
	entries := h.queue.Entries()
	volume := mrcio.NewVolume(1024, 1024, 300)
	for series, entry := range entries {
		for i := range volume.Data {
			volume.Data[i] = rand.Float32()
			if i%volume.NX*largeSeries/volume.NX == series {
				volume.Data[i]++
			}
		}
		if err := mrcio.Write(entry.Output, volume, ""); err != nil {
			b.Fatal(err)
		}
	}
	h.press("View one by one")
	at, step := 0, 1
	for _, c := range []struct {
		name    string
		presses int
		pause   time.Duration // after the slices have appeared; negative to wait for the whole tomogram
	}{{"after the whole", 1, -1}, {"at once", 1, 0}, {"twice", 2, 0}, {"while reading", 1, 500 * time.Millisecond}} {
		b.Run(c.name, func(b *testing.B) {
			var times, costs []float64
			var peak uint64
			for b.Loop() {
				if next := at + c.presses*step; next < 0 || next >= largeSeries {
					step = -step
				}
				at += c.presses * step
				evict(b, entries[at].Output)
				start, spent := time.Now(), processorTime(unix.CLOCK_PROCESS_CPUTIME_ID)
				for range c.presses {
					h.Canvas().OnTypedRune()(map[int]rune{1: '.', -1: ','}[step])
				}
				h.serve(func() bool {
					return brightPart(h.stage.panes[0][viewer.XY]) == at && brightPart(h.stage.panes[0][viewer.XZ]) == at
				})
				times = append(times, time.Since(start).Seconds()*1000)
				costs = append(costs, processorTime(unix.CLOCK_PROCESS_CPUTIME_ID)-spent)
				shown := time.Now()
				h.serve(func() bool { return h.pool.Idle() || c.pause >= 0 && time.Since(shown) >= c.pause })
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				peak = max(peak, memory.HeapInuse)
			}
			reportTimes(b, times, "ms")
			reportTimes(b, costs, "cpu-ms")
			b.ReportMetric(float64(peak)/1e9, "heap-GB")
		})
	}
}

func reportTimes(b *testing.B, times []float64, unit string) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "median-"+unit)
	b.ReportMetric(times[len(times)-1], "longest-"+unit)
}

// BenchmarkCallbacksInTheQueue reports the longest that the interface's goroutine is held by a worker's news or by the user, while a
// queue of 100 series refines its first six. The user sorts those, and looks at the queue and its plot in between.
func BenchmarkCallbacksInTheQueue(b *testing.B) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var times, costs []float64
	for b.Loop() {
		h := newHarness(b, recon.Run)
		h.queueNight(h.openSimulated(128, 64, 32, 1), 100, recon.Settings{Preset: recon.PresetInstant, Thickness: 32})
		h.ui.do(h.queuePage.plot.toggle)
		letter := func(letter rune) func() { return func() { h.Canvas().OnTypedRune()(letter) } }
		actions := []func(){
			h.ui.act(func() { h.sorter.view(h.queue.Entries().FirstToView()) }), letter('k'), letter(','), letter(']'), letter('.'),
			letter('j'), letter('u'), h.ui.act(func() { h.enqueue(nil) }), h.ui.act(func() { h.queue.SortBy("Over WBP") }),
		}
		h.queue.Start()
		for tick, acted := time.Tick(200*time.Millisecond), 0; h.queue.Running && h.queue.Count(batch.Done) < 6; {
			var call func()
			select {
			case call = <-h.calls:
			case <-tick:
				call = actions[acted%len(actions)]
				acted++
			}
			start, spent := time.Now(), processorTime(unix.CLOCK_THREAD_CPUTIME_ID)
			call()
			times = append(times, time.Since(start).Seconds()*1000)
			costs = append(costs, processorTime(unix.CLOCK_THREAD_CPUTIME_ID)-spent)
		}
		if !h.queue.Running {
			b.Fatal("the queue ended early:", h.queue.Problem)
		}
		h.queue.Stop()
		h.settle()
	}
	reportTimes(b, times, "ms")
	reportTimes(b, costs, "cpu-ms")
}
