package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/unwedge/unwedge/recon"
)

const (
	barSteps     = 1000
	redrawPeriod = 100 * time.Millisecond
	logPeriod    = 30 * time.Second
)

// progressDisplay follows jobs on standard error: with a bar on a terminal, and
// with plain lines in a log.
type progressDisplay struct {
	cmd   *cobra.Command
	bar   *progressbar.ProgressBar // nil in a log
	stage recon.Stage
	shown time.Time
}

// newProgressDisplay starts a display. Clear it before anything else prints.
func newProgressDisplay(cmd *cobra.Command) *progressDisplay {
	display := &progressDisplay{cmd: cmd}
	out := cmd.ErrOrStderr()
	if guarded, ok := out.(guarded); ok {
		out = guarded.out // The bar needs control characters, and it shows no file names.
	}
	if isTerminal(out) {
		// The bar has one step more than is ever set, since a bar that has finished can't be used for another job.
		display.bar = progressbar.NewOptions(barSteps+1,
			progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(24), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	return display
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// follow returns the job with callbacks that report to the display.
func (d *progressDisplay) follow(job recon.Job) recon.Job {
	job.OnProgress, job.OnEpoch, job.OnWarning = d.progress, d.epoch, d.warning
	return job
}

func (d *progressDisplay) progress(progress recon.Progress) {
	period := logPeriod
	if d.bar != nil {
		period = redrawPeriod
	}
	if progress.Stage == d.stage && time.Since(d.shown) < period {
		return
	}
	d.stage = progress.Stage
	d.shown = time.Now()
	text := string(progress.Stage)
	if progress.Remaining > 0 {
		text += ", " + roughly(progress.Remaining) + " left"
	}
	if d.bar == nil {
		fmt.Fprintf(d.cmd.ErrOrStderr(), "%3.0f%% %s\n", 100*progress.Fraction, text)
		return
	}
	_ = d.bar.Set(int(progress.Fraction * barSteps)) // A bar that can't be drawn mustn't end a job.
	d.bar.Describe(text)
}

func (d *progressDisplay) epoch(epoch recon.Epoch) {
	d.say(fmt.Sprintf("Epoch %d of %d: training loss %.4g, validation loss %.4g",
		epoch.Number, epoch.Total, epoch.TrainingLoss, epoch.ValidationLoss))
}

// say prints a line above the bar.
func (d *progressDisplay) say(line string) {
	d.clear()
	d.cmd.PrintErrln(line)
}

func (d *progressDisplay) warning(message string) {
	d.clear()
	warn(d.cmd, message)
}

// clear takes the bar off its line, until the next progress.
func (d *progressDisplay) clear() {
	if d.bar != nil {
		_ = d.bar.Clear() // A bar that can't be cleared mustn't end a job.
	}
}

// roughly formats a duration in the units that people would use.
func roughly(duration time.Duration) string {
	seconds := max(1, int(duration.Round(time.Second).Seconds()))
	switch minutes := (seconds + 30) / 60; {
	case seconds < 100:
		return fmt.Sprintf("%d s", seconds)
	case minutes < 100:
		return fmt.Sprintf("%d min", minutes)
	default:
		return fmt.Sprintf("%d h %02d min", minutes/60, minutes%60)
	}
}

// byteSize is an amount of memory. Its units are powers of 1024, as Slurm's are.
type byteSize int64

// String rounds up, so that an estimate can be given as --memory.
func (b byteSize) String() string {
	if b < 1<<30 {
		return fmt.Sprintf("%.0f MiB", math.Ceil(float64(b)/(1<<20)))
	}
	return fmt.Sprintf("%.1f GiB", math.Ceil(10*float64(b)/(1<<30))/10)
}
