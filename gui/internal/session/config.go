package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/unwedge/unwedge/recon"
)

// openConfig takes the first pair of halves to refine, its mask, the wedge and the seed from ddw's config.yaml.
func (s *Session) openConfig(path string) {
	s.load(path, func(ctx context.Context, h *haul) error {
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
		origin := Origin{Path: pair.Even, Options: recon.OpenOptions{OddPath: pair.Odd}, Tomograms: &recon.TomogramOptions{Wedge: config.RefineWedge}}
		if err := h.addInput(ctx, origin); err != nil {
			return err
		}
		input := h.input
		input.Sources = append(input.Sources, recon.Source{Path: path, Taken: "the halves, mask, wedge and seed"})
		if ignored := config.Ignored(false); len(ignored) > 0 {
			input.Steps = append(input.Steps, "ignored these keys: "+strings.Join(ignored, ", "))
		}
		if len(pairs) > 1 {
			input.Warnings = append(input.Warnings, fmt.Sprintf("%s: only the first of its %d pairs is open; unwedge-cli refine --config takes all", path, len(pairs)))
		}
		h.restore = func() {
			s.Settings.Seed = config.Seed
			s.hooks.Opened(path)
		}
		return h.addMask(pair.Mask)
	})
}
