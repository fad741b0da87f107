package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

const maxConfigBytes = 1 << 20

// DDWConfig holds the values of ddw's config.yaml that Unwedge can use. A value that the file lacks is zero.
type DDWConfig struct {
	// Pairs are the tomograms to fit on, and RefinePairs those of refine_tomogram. They are usually the same.
	Pairs, RefinePairs []DDWPair

	Even, Odd, Masks []string // as written
	// RefineEven and RefineOdd are the tomograms to refine, which needn't be those to fit on.
	RefineEven, RefineOdd []string
	Wedge, RefineWedge    float64
	Seed                  uint64

	Channels, Depth, Patch, Batch, Epochs int
	LearningRate                          float64
	Strides                               []int // between patches, along z, y and x
	ValidationShare                       float64

	Keys []DDWKey // every key of the file, in its order
}

// DDWKey is an entry of the file, such as "fit_model.adam_params_dict.lr".
type DDWKey struct {
	Name string
	Use  DDWKeyUse
}

// DDWKeyUse says when a key has an effect.
type DDWKeyUse int

// A key is used never, always, or only by the published recipe.
const (
	Never DDWKeyUse = iota
	Always
	WithPaperRecipe
)

// ReadDDWConfig reads a config.yaml. A relative path in it starts from the file's folder
// or from the working directory, and is refused if those lead to two different files.
func ReadDDWConfig(path string) (*DDWConfig, error) {
	raw, err := safefile.Read(path, maxConfigBytes)
	if err != nil {
		return nil, err
	}
	config, err := parseConfig(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var errs [2]error
	config.Pairs, errs[0] = resolvePairs(path, config.Even, config.Odd, config.Masks)
	config.RefinePairs, errs[1] = resolvePairs(path, config.RefineEven, config.RefineOdd, nil)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return config, nil
}

func parseConfig(raw []byte) (*DDWConfig, error) {
	entries, err := parseEntries(raw)
	if err != nil {
		return nil, err
	}
	c := &DDWConfig{ValidationShare: 0.1} // ddw's default
	uses := make([]DDWKeyUse, len(entries))
	for _, field := range c.fields() {
		if i := lookUp(entries, field.command, field.key); i >= 0 {
			uses[i] = field.use
			if err := field.read(entries[i]); err != nil {
				return nil, err
			}
		}
	}
	for i, entry := range entries {
		c.Keys = append(c.Keys, DDWKey{entry.name, uses[i]})
	}
	switch {
	case !slices.ContainsFunc(uses, func(use DDWKeyUse) bool { return use != Never }):
		return nil, errors.New("the file is empty or not ddw's configuration: " +
			"it has none of the keys of shared, prepare_data and fit_model")
	case len(c.Even) != len(c.Odd):
		return nil, fmt.Errorf("tomo0_files lists %d files and tomo1_files %d; list both halves of each tomogram", len(c.Even), len(c.Odd))
	case len(c.RefineEven) != len(c.RefineOdd):
		return nil, fmt.Errorf("for refine_tomogram, tomo0_files lists %d files and tomo1_files %d; list both halves of each tomogram",
			len(c.RefineEven), len(c.RefineOdd))
	case len(c.Masks) > 0 && len(c.Even) > 0 && len(c.Masks) != len(c.Even):
		return nil, fmt.Errorf("mask_files lists %d files for %d tomograms; list one for each, or none", len(c.Masks), len(c.Even))
	}
	return c, nil
}

// field ties a key to the command of ddw that reads it, and to its place in a DDWConfig.
type field struct {
	command, key string
	use          DDWKeyUse
	read         func(entry) error
}

func (c *DDWConfig) fields() []field {
	const prepare, fit, refine = "prepare_data", "fit_model", "refine_tomogram"
	const most = 1 << 20
	return []field{
		{prepare, "tomo0_files", Always, paths(&c.Even)},
		{prepare, "tomo1_files", Always, paths(&c.Odd)},
		{prepare, "mask_files", Always, paths(&c.Masks)},
		{fit, "mw_angle", Always, number(&c.Wedge, 0.1, 179.9)},
		{refine, "tomo0_files", Always, paths(&c.RefineEven)},
		{refine, "tomo1_files", Always, paths(&c.RefineOdd)},
		{refine, "mw_angle", Always, number(&c.RefineWedge, 0.1, 179.9)},
		{fit, "seed", Always, number(&c.Seed, 0, 1<<53)},
		{fit, "subtomo_size", WithPaperRecipe, number(&c.Patch, 1, most)},
		{fit, "unet_params_dict.chans", WithPaperRecipe, number(&c.Channels, 1, most)},
		{fit, "unet_params_dict.num_downsample_layers", WithPaperRecipe, number(&c.Depth, 1, most)},
		{fit, "adam_params_dict.lr", WithPaperRecipe, number(&c.LearningRate, 1e-12, 1)},
		{fit, "num_epochs", WithPaperRecipe, number(&c.Epochs, 1, most)},
		{fit, "batch_size", WithPaperRecipe, number(&c.Batch, 1, most)},
		{prepare, "val_fraction", WithPaperRecipe, number(&c.ValidationShare, 0, 1)},
		{prepare, "subtomo_extraction_strides", WithPaperRecipe, triple(&c.Strides, most)},
	}
}

// lookUp returns the index of a key's entry, or -1. As in ddw, a command's own section overrules the shared one.
// A key that is in neither is still taken from another command's section.
func lookUp(entries []entry, command, key string) int {
	for _, section := range []string{command, "shared", "prepare_data", "fit_model", "refine_tomogram"} {
		// The seed and the patch's size are the same for all commands; the batch size isn't.
		if section == "refine_tomogram" && key == "batch_size" {
			continue
		}
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == section+"."+key }); i >= 0 {
			return i
		}
	}
	return -1
}
