package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/exchange"
	"github.com/unwedge/unwedge/recon/setting"
)

// exportAllFlags holds the flags of the export-all command.
type exportAllFlags struct {
	choices
	output     outputFlags
	points     []string
	only       []string
	flipPhases bool
}

func newExportAllCommand() *cobra.Command {
	var f exportAllFlags
	cmd := &cobra.Command{
		Use:   "export-all RESULT... -o DIR",
		Short: "Hand tomograms over: a RELION 5 project, IMOD's files, OME-Zarr and a methods paragraph",
		Long: `RESULT is a tomogram that Unwedge made, with its record beside it, or the output folder of a batch.
Of a batch, it takes each series that is done and that was not rejected in the window.`,
		Example: `  unwedge-cli export-all TS_01_refined.mrc -o project --points ribosomes.mod
  unwedge-cli export-all results -o project --points picks --flip-phases`,
		Args: takes("RESULT..."),
		RunE: f.run,
	}
	f.output.register(cmd, "the `DIR` to write in")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.points, "points", nil, "a `FILE` of points for particles.star, or a folder of them; may be repeated")
	flags.StringSliceVar(&f.only, "only", nil, "write only these `PARTS` (relion, imod, aligned, zarr, methods; default: all)")
	flags.BoolVar(&f.flipPhases, "flip-phases", false, "correct the CTF of the aligned stack")
	addSettings(cmd, f.within(setting.Series).Named("threads"))
	return cmd
}

func (f *exportAllFlags) request() (exchange.Request, error) {
	request := exchange.Request{Folder: f.output.path, FlipPhases: f.flipPhases, Replace: f.output.force, Threads: f.settings.Threads}
	for _, name := range f.only {
		if !slices.Contains(exchange.Parts(), exchange.Part(name)) {
			return request, fmt.Errorf("--only: there is no part %q; choose among %v", name, exchange.Parts())
		}
		request.Parts = append(request.Parts, exchange.Part(name))
	}
	switch {
	case f.points != nil && !request.Wants(exchange.RELION):
		return request, errors.New("--points go into the RELION project; add relion to --only, or leave them out")
	case f.flipPhases && !request.Wants(exchange.Aligned):
		return request, errors.New("--flip-phases is for the aligned stack; add aligned to --only, or leave it out")
	}
	return request, f.settle()
}

// listResults returns the tomograms that some arguments stand for, each once.
func listResults(cmd *cobra.Command, args []string) (paths []string, err error) {
	for _, arg := range args {
		found := []string{arg}
		if info, err := os.Stat(arg); err == nil && info.IsDir() {
			var left []batch.Skipped
			found, left, err = batch.KeptResults(arg)
			if err != nil {
				return nil, err
			}
			for _, skipped := range left {
				cmd.PrintErrf("Passing over %s: %s\n", skipped.Stack, skipped.Reason)
			}
		}
		paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return slices.Contains(paths, path) })...)
	}
	if paths == nil {
		return nil, fmt.Errorf("%s: none of its series is done and kept; run the batch first", args[0])
	}
	return paths, nil
}

func (f *exportAllFlags) run(cmd *cobra.Command, args []string) error {
	request, err := f.request()
	if err != nil {
		return err
	}
	results, err := listResults(cmd, args)
	if err != nil {
		return err
	}
	points, err := exchange.NewPointFiles(f.points, results)
	if err != nil {
		return err
	}
	var sources []exchange.Source
	for _, path := range results {
		sources = append(sources, exchange.Saved(path, request.Threads, points.Find))
	}
	request.Inputs = points.Paths
	request.OnProgress = func(done int, name string) { cmd.PrintErrf("[%d/%d] %s\n", done+1, len(sources), name) }
	summary, err := exchange.Write(cmd.Context(), request, sources)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w, or replace what an export writes with --force", err)
	}
	if err != nil {
		return err
	}
	for _, warning := range summary.Warnings {
		warn(cmd, warning)
	}
	say(cmd, "Wrote %s (%s)", request.Folder, summary)
	if summary.Failures != nil {
		return fmt.Errorf("the export lacks %d of the %d tomograms:\n%w",
			len(summary.Failures), len(sources), errors.Join(summary.Failures...))
	}
	return nil
}
