// Command unwedge-cli reconstructs tomograms without a display. It needs no C
// library, so it runs on any cluster node.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

const (
	exitFailure    = 1
	exitSignalBase = 128 // plus the signal's number, as shells report it
)

func main() {
	os.Exit(runProcess())
}

// runProcess applies the settings that hold for the whole process, and runs its command line.
func runProcess() int {
	runtime.GOMAXPROCS(recon.AvailableThreads())
	keepUnder(0)
	// Volumes hold no pointers, so collecting often costs little, and it keeps a job near its estimate.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20)
	}
	return execute(untilSignal(), os.Args[1:], os.Stdout, os.Stderr)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "unwedge-cli",
		Short:         "Reconstruct cryo-electron tomograms and fill their missing wedge",
		Version:       recon.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newReconstructCommand(), newRefineCommand(), newFitCommand(), newApplyCommand(), newBatchCommand())
	root.AddCommand(newBatchStepCommand(), newCTFCommand(), newAlignCommand(), newSimulateCommand(), newCompareCommand())
	root.AddCommand(newSlicesCommand(), newExportCommand(), newExportAllCommand(), newInfoCommand(), newBenchmarkCommand())
	useHeadings(root)
	return root
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	stdout, stderr = guard(stdout, args, false), guard(stderr, args, true)
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if stop, ok := errors.AsType[stopError](context.Cause(ctx)); ok {
		fmt.Fprintln(stderr, stop)
		return exitSignalBase + int(stop.signal)
	}
	printError(stderr, err)
	return exitFailure
}

// stopError is the cause of a context that a signal cancelled.
type stopError struct{ signal syscall.Signal }

func (e stopError) Error() string {
	return fmt.Sprintf("stopped (%v); no partial output was left", e.signal)
}

// untilSignal returns a context that Ctrl-C or SIGTERM cancels. A second signal
// ends the program at once.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		received, _ := (<-signals).(syscall.Signal)
		signal.Stop(signals)
		cancel(stopError{received})
	}()
	return ctx
}

// takes checks a command's arguments against their names. Names at the end may be "[OPTIONAL]", and the last may be "REPEATED...".
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s is missing; usage: %s", strings.TrimSuffix(names[len(args)], "..."), cmd.UseLine())
		case len(args) > len(names) && !strings.Contains(strings.Join(names, " "), "..."):
			return fmt.Errorf("%q is one argument too many; usage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}

// naming puts a file's name before an error that doesn't give it yet.
func naming(path string, err error) error {
	if strings.Contains(err.Error(), path) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
