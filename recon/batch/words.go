package batch

import (
	"path/filepath"
	"reflect"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// Words lists the settings of one series, as in "Pixel size 2.5, Excluded views 1-3". It is empty if there are none.
func (own Own) Words() string {
	if reflect.ValueOf(own).IsZero() { // Most series have none, and a table has a row for each.
		return ""
	}
	words := phrases(Request{}.For(own))
	if own.FlipAngles != nil && !*own.FlipAngles {
		words = append(words, "no flip")
	}
	return strings.Join(words, ", ")
}

// RareWords lists the settings for every series, except the method, the preset, the filter, the strength and those of the machine.
func (r Request) RareWords() string {
	settings := r.Settings
	settings.Threads, settings.Memory, settings.Device = 0, 0, ""
	settings.Method, settings.Preset, settings.Filter, settings.Strength = "", "", "", nil
	return strings.Join(phrases(r.Options, settings), ", ")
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
