package model

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const configFormat = `shared:
  tomo0_files:
    - %q
  tomo1_files: [odd.mrc]
  mw_angle: 10 # the command's own section overrules this
  seed: %d
  mask_files: null
fit_model:
  mw_angle: %g
  unet_params_dict: %s
  logger: csv
refine_tomogram:
  batch_size: 10
`

var networkSpellings = []string{
	"\n    chans: 16\n    num_downsample_layers: 3",
	"{chans: 16, num_downsample_layers: '3'}",
	`"{'chans': 16, 'num_downsample_layers': 3}"`,
	"{<<: {chans: 8, num_downsample_layers: 3}, chans: 16}",
}

func TestConfigSurvivesAnySpelling(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := &DDWConfig{
			Even: []string{rapid.StringMatching(`[a-zÅ #:$'/]{1,12}\.mrc`).Draw(r, "path")}, Odd: []string{"odd.mrc"},
			Seed: uint64(rapid.Uint32().Draw(r, "seed")), Wedge: rapid.Float64Range(1, 179).Draw(r, "wedge"),
			Channels: 16, Depth: 3, ValidationShare: 0.1,
		}
		want.RefineEven, want.RefineOdd, want.RefineWedge = want.Even, want.Odd, 10
		text := rapid.SampledFrom([]string{"", "\ufeff", "---\n"}).Draw(r, "start") +
			fmt.Sprintf(configFormat, want.Even[0], want.Seed, want.Wedge, rapid.SampledFrom(networkSpellings).Draw(r, "network"))
		text = strings.ReplaceAll(text, "  seed: ", rapid.SampledFrom([]string{"  seed: ", "\u00a0\u00a0seed:\u00a0"}).Draw(r, "spaces"))
		got, err := parseConfig([]byte(strings.ReplaceAll(text, "\n",
			rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(r, "line end"))))
		if err != nil {
			r.Fatal(err)
		}
		got.Keys = nil
		if !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestBadConfigsAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"":                         "empty",
		"name: other tool\n":       "not ddw's",
		"shared:\n\tseed: 1\n":     "indent with spaces",
		"shared:\n mw_angle: 50,5": "line 2: shared.mw_angle",
		"shared: {mw_angle: .nan}": "a number from",
		"shared: {seed: 1.5}":      "a whole number",
		"shared: &a {b: *a}":       "levels",

		"# mine\n```yaml\nshared: {seed: 1}\n```":                      "line 2: ``` is Markdown",
		"shared: {tomo0_files: [a, b], tomo1_files: [c]}":              "both halves",
		"shared: {tomo0_files: [[a]], tomo1_files: [c]}":               "paths of files",
		"shared: {tomo0_files: a, tomo1_files: b, mask_files: [c, d]}": "one for each",
		"prepare_data: {subtomo_extraction_strides: [8, 8]}":           "three whole numbers",
	} {
		if _, err := parseConfig([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAliasesCannotMultiplyAConfigsSize(t *testing.T) {
	for _, anchored := range []string{strings.Repeat("x", 700_000), "[" + strings.Repeat("1,", 50_000) + "]"} {
		text := "a: &a '" + anchored + "'\n"
		for key := range 900 {
			text += fmt.Sprintf("k%d_dict: *a\n", key)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := parseConfig([]byte(text))
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "aliases") || spent > 200<<20 {
			t.Errorf("got %v, after allocating %d bytes", err, spent)
		}
	}
}

func FuzzConfig(f *testing.F) {
	for _, network := range networkSpellings {
		f.Add(fmt.Appendf(nil, configFormat, "even.mrc", 1, 60.0, network))
	}
	f.Add([]byte("a: &a {subtomo_extraction_strides: [1, 2, 3]}\nshared: *a\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		c, err := parseConfig(raw)
		if err == nil && (len(c.Even) != len(c.Odd) || !(c.Wedge >= 0 && c.Wedge < 180) || c.Strides != nil && len(c.Strides) != 3) {
			t.Fatalf("accepted %+v", c)
		}
	})
}
