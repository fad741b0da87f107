// Command unwedge is the desktop program.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/gui"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/resources"
)

const appID = "io.github.unwedge"

func main() {
	runtime.GOMAXPROCS(recon.AvailableThreads())
	debug.SetMemoryLimit(recon.CollectorLimit(0))
	var demo bool
	command := &cobra.Command{
		Use:           "unwedge [--demo] [FILE...]",
		Short:         "Reconstruct cryo-electron tomograms and fill their missing wedge",
		Long:          "Opens the window. A FILE is a tilt series, its angles, its folder or a volume to view.",
		Version:       recon.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(_ *cobra.Command, paths []string) error { return run(demo, paths) },

		DisableFlagsInUseLine: true,
	}
	command.Flags().BoolVar(&demo, "demo", false, "open a simulated tilt series")
	cobra.MousetrapHelpText = "" // Otherwise cobra refuses a double click on Windows.
	if err := command.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", safefile.Printable(err.Error()))
		os.Exit(1)
	}
}

func run(demo bool, paths []string) error {
	if demo && len(paths) > 0 {
		return errors.New("give either --demo or files, not both")
	}
	if runtime.GOOS != "windows" && runtime.GOOS != "darwin" && os.Getenv("DISPLAY") == "" {
		return errors.New("there is no display (DISPLAY is not set); use unwedge-cli here, or connect with ssh -X")
	}
	if err := logCrashes(); err != nil {
		fmt.Fprintln(os.Stderr, "warning: crashes will not be logged:", err)
	}
	// An installed program has no FyneApp.toml beside it.
	app.SetMetadata(fyne.AppMetadata{
		ID: appID, Name: "Unwedge", Version: recon.Version,
		Icon: fyne.NewStaticResource("icon.png", resources.Icon), Migrations: map[string]bool{"fyneDo": true},
	})
	documents := listenForDocuments()
	gui.Run(app.NewWithID(appID), gui.Start{Demo: demo, Paths: paths, Started: func(open func([]string), end func()) {
		endOnSignal(end)
		go func() {
			for paths := range documents {
				open(paths)
			}
		}()
	}})
	return nil
}

// signalGrace is the time that the window gets to close. Exiting before it has closed harms no file, since files get their names only
// when complete.
const signalGrace = 5 * time.Second

// endOnSignal replaces Fyne's handler, which stops the event loop while workers still call on it.
func endOnSignal(end func()) {
	signals := make(chan os.Signal, 1)
	takeOver := func() {
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	}
	takeOver()
	// Fyne installs its handler from a goroutine that has been started, but may not have run yet.
	time.AfterFunc(250*time.Millisecond, takeOver)
	go func() {
		<-signals
		time.AfterFunc(signalGrace, func() { os.Exit(1) })
		end()
	}()
}

// logCrashes keeps the report of a crash, which a program started by a double click has no terminal for.
func logCrashes() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	folder := filepath.Join(cache, "unwedge")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(folder, "crash.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	return debug.SetCrashOutput(file, debug.CrashOptions{})
}
