// Package settingtest walks the table of settings, for the tests of all that comes from it.
package settingtest

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// Each runs a test for each setting, with options and settings in which only that one differs from its default.
// A setting that names a file gets the given one.
func Each(t *testing.T, file string, test func(t *testing.T, row setting.Setting, options recon.OpenOptions, settings recon.Settings)) {
	for _, listed := range recon.Table(nil, nil) {
		t.Run(listed.Name, func(t *testing.T) {
			var options recon.OpenOptions
			var settings recon.Settings
			row := recon.Table(&options, &settings).Named(listed.Name)
			trials := slices.Concat(row.Choices, []string{"true", "1,5-7", "-0.25", "0.25", "3", "24", "300", "1,2,3,4", "1.5G"})
			if row.Path != nil {
				trials = []string{file}
			}
			for _, text := range trials {
				if row.Set(text) == nil && !row.IsDefault() && recon.Check(options, settings) == nil {
					test(t, row, options, settings)
					return
				}
			}
			if row.Name != "device" { // Only a build with XLA has another.
				t.Error("it takes none of the values that are tried")
			}
		})
	}
}
