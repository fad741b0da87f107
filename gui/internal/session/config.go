package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/unwedge/unwedge/recon"
)

// config takes the first pair of halves to refine, its mask, the wedge and the seed from ddw's config.yaml.
func (o *Opener) config(path string) {
	o.load(path, func(ctx context.Context, got *loaded) error {
		config, err := recon.ReadDDWConfig(path)
		if err != nil {
			return err
		}
		if len(config.Pairs) == 0 {
			return fmt.Errorf("%s: it names no tomograms; drop the two halves instead", path)
		}
		pairs := config.Pairs
		if config.RefinesOthers() {
			pairs = config.RefinePairs
		}
		pair := pairs[0]
		origin := Origin{Path: pair.Even, Options: recon.OpenOptions{OddPath: pair.Odd}, Tomograms: &recon.OpenOptions{Wedge: config.RefineWedge}}
		if err := got.addInput(ctx, origin); err != nil {
			return err
		}
		input := got.input
		input.Sources = append(input.Sources, recon.Source{Path: path, Taken: "the halves, mask, wedge and seed"})
		if ignored := config.Ignored(false); len(ignored) > 0 {
			input.Steps = append(input.Steps, "ignored these keys: "+strings.Join(ignored, ", "))
		}
		if len(pairs) > 1 {
			input.Warnings = append(input.Warnings, fmt.Sprintf("%s: only the first of its %d pairs is open; unwedge-cli refine --config takes all", path, len(pairs)))
		}
		got.restore = func() {
			o.session.Settings.Seed = config.Seed
			o.session.hooks.Opened(path)
		}
		return got.addMask(pair.Mask)
	})
}
