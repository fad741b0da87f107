package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unwedge/unwedge/recon/batch"
)

// watchProcess is a real process that watches the folder "data".
type watchProcess struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
	log   string
}

func startWatching(t *testing.T, flags string) *watchProcess {
	p := &watchProcess{Cmd: program(t, words("batch data -o out --watch --settle 10ms"+flags)...), t: t}
	pipe, err := p.StderrPipe()
	must(t, err)
	must(t, p.Start())
	p.lines = bufio.NewScanner(pipe)
	p.await("Watching")
	return p
}

// await reads the log until it holds a text.
func (p *watchProcess) await(text string) {
	p.t.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() }).Stop()
	for !strings.Contains(p.log, text) {
		if !p.lines.Scan() {
			p.t.Fatalf("%q never came:\n%s", text, p.log)
		}
		p.log += p.lines.Text() + "\n"
	}
}

// end sends a signal, reads the rest of the log, and returns the exit code.
func (p *watchProcess) end(signal os.Signal) int {
	must(p.t, p.Process.Signal(signal))
	for p.lines.Scan() {
		p.log += p.lines.Text() + "\n"
	}
	_ = p.Wait() // The exit code says how it ended.
	return p.ProcessState.ExitCode()
}

func TestAWatchDoesEachSoundSeriesOnceAndNoneFromAPart(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	const headerBytes, viewBytes, views = 1024, 12 * 8 * 4, 9
	const flags = " --method wbp"
	t.Chdir(t.TempDir())
	writeTinySeries(t, "TS", "1")
	stack, angles := string(contents(t, "TS.mrc")), string(contents(t, "TS.tlt"))
	// write changes a file in place, as copies and microscopes do.
	write := func(path string, at int, text string) {
		file, err := os.OpenFile("data/"+path, os.O_CREATE|os.O_WRONLY, 0o600)
		must(t, err)
		_, err = file.WriteAt([]byte(text), int64(at))
		must(t, err)
		must(t, file.Close())
	}
	// acquire leaves a stack and an .mdoc as SerialEM does after so many views, one a minute.
	started := time.Now()
	acquire := func(name string, count int, start time.Duration) {
		part := []byte(stack[:headerBytes+count*viewBytes])
		binary.LittleEndian.PutUint32(part[8:], uint32(count))
		var mdoc string
		for view := range count {
			moment := started.Add(start + time.Duration(view)*time.Minute).Format("02-Jan-2006  15:04:05")
			mdoc += fmt.Sprintf("[ZValue = %d]\nTiltAngle = %d\nDateTime = %s\n", view, 15*view-60, moment)
		}
		write(name+".mrc", 0, string(part))
		write(name+".mrc.mdoc", 0, mdoc)
	}
	half := len(stack) / 2
	must(t, os.Mkdir("data", 0o700))

	first := startWatching(t, flags)
	acquire("recorded", 5, 0)
	first.await("recorded: arriving")
	write("sized.mrc", 0, stack[:len(stack)-viewBytes]+strings.Repeat("\x00", viewBytes))
	write("sized.tlt", 0, angles)
	write("copied.tlt", 0, angles)
	write("copied.mrc", 0, stack[:half])
	first.await("copied: arriving")
	write("copied.mrc", half, stack[half:])
	first.await("copied: done")
	acquire("recorded", 7, 0)
	write("broken.mrc", 0, stack[:half])
	must(t, os.Link("TS.tlt", "data/broken.tlt")) // It comes whole, so that the series fails only once on a slow machine too.
	// By the time that this fails, the two other parts have lain unchanged for longer still.
	first.await("broken: failed")
	first.await("sized: failed")
	write("late.mrc", 0, stack)
	write("late.tlt", 0, angles)
	first.await("late: running")
	first.end(syscall.SIGKILL)

	left, err := batch.Load("out")
	must(t, err)
	var finished []string
	for _, item := range left.Items {
		if item.Status == batch.Done {
			finished = append(finished, item.Name)
		}
	}
	if slices.Contains(finished, "recorded") || slices.Contains(finished, "sized") {
		t.Fatalf("of %q, some were done from a part:\n%s", finished, first.log)
	}

	second := startWatching(t, flags)
	second.await("recorded: arriving")
	write("sized.mrc", half, stack[half:])
	acquire("recorded", views, 0)
	second.await("recorded: arriving: it has 9 views")
	acquire("next", 3, 10*time.Minute)
	sound := []string{"copied", "late", "recorded", "sized"}
	for _, name := range sound {
		second.await(name + ": done")
	}
	second.await("broken: failed")
	if code := second.end(syscall.SIGTERM); code != 143 {
		t.Errorf("SIGTERM gave the exit code %d", code)
	}

	succeed(t, words("reconstruct TS.mrc -o whole.mrc"+flags)...)
	whole := contents(t, "whole.mrc")[headerBytes:]
	for _, name := range sound {
		times := strings.Count(first.log+second.log, name+": done")
		if slices.Contains(finished, name) { // The second watch lists it as done at its start, and must not work on it.
			times = max(1, strings.Count(first.log, name+": done")) + strings.Count(second.log, name+": running")
		}
		if isWhole := slices.Equal(contents(t, "out/"+name+"_wbp.mrc")[headerBytes:], whole); times != 1 || !isWhole {
			t.Errorf("%s was done %d times; is it whole? %v\n%s\n%s", name, times, isWhole, first.log, second.log)
		}
	}
	if strings.Count(first.log+second.log, "broken: running") != 1 || strings.Contains(second.log, "broken: arriving") ||
		!strings.Contains(string(contents(t, "out/results.csv")), "broken.mrc: the file is cut off") {
		t.Errorf("the broken series didn't fail once, with its cause:\n%s\n%s", first.log, second.log)
	}
}
