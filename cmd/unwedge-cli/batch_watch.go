package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/viewer"
)

// followFolders runs a watch until a signal stops it, and prints each change in the batch.
func followFolders(cmd *cobra.Command, request batch.Request, settle time.Duration) error {
	watch, err := batch.NewWatch(request, settle)
	if err != nil {
		return withRemedyFlag(err)
	}
	display := newProgressDisplay(cmd)
	defer display.clear()
	display.say(fmt.Sprintf("Watching %s; stop with Ctrl-C", strings.Join(request.Inputs, ", ")))
	watcher := watchBatch(display, 0)
	var said map[string]bool
	watcher.OnList = func(b *batch.Batch) {
		standing := map[string]bool{}
		tell := func(show func(string), line string) {
			if standing[line] = true; !said[line] {
				show(line)
			}
		}
		for _, warning := range b.Warnings {
			tell(display.warning, warning)
		}
		for _, skipped := range b.Skipped {
			tell(display.say, fmt.Sprintf("Passing over %s for now: %s", skipped.Stack, skipped.Reason))
		}
		for _, item := range b.Items {
			tell(display.say, item.Name+": "+newsOf(item))
		}
		said = standing
	}
	watcher.OnIdle = func(b *batch.Batch) {
		if err := viewer.WriteContactSheet(b.WithEarlier()); err != nil {
			display.warning(err.Error())
		}
		display.say(fmt.Sprintf("%d of %d tomograms are in %s; waiting for more", b.Count(batch.Done), len(b.Items), b.Folder))
	}
	return watch.Run(cmd.Context(), watcher)
}
