package queue

import (
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// OwnWords lists the settings of one series, as in "Pixel size 2.5, Excluded views 1-3". It is empty if there are none.
func OwnWords(own batch.Own) string {
	words := phrases(batch.Request{}.For(own))
	if own.FlipAngles != nil && !*own.FlipAngles {
		words = append(words, "no flip")
	}
	return strings.Join(words, ", ")
}

// SharedWords lists the settings that the queue's dialogs have set for every series. It is empty if there are none.
func SharedWords(request batch.Request) string {
	settings := request.Settings
	settings.Threads, settings.Memory, settings.Device = 0, 0, ""
	settings.Method, settings.Preset, settings.Filter, settings.Strength = "", "", "", nil // The panel has controls for these.
	return strings.Join(phrases(request.Options, settings), ", ")
}

// phrases returns a phrase for each setting that isn't at its default.
func phrases(options recon.OpenOptions, settings recon.Settings) (words []string) {
	for _, row := range recon.Table(&options, &settings) {
		switch name := row.Title(); {
		case row.IsDefault():
		case row.Kind == "":
			words = append(words, name)
		default:
			words = append(words, name+" "+safefile.Printable(filepath.Base(row.TitleOf(row.String()))))
		}
	}
	return words
}
