package model

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// DDWPair holds the paths of two half-set tomograms, and of their mask if they have one.
type DDWPair struct{ Even, Odd, Mask string }

func resolvePairs(config string, evens, odds, masks []string) ([]DDWPair, error) {
	pairs := make([]DDWPair, len(evens))
	for i := range pairs {
		var errs [3]error
		pairs[i].Even, errs[0] = resolve(config, evens[i])
		pairs[i].Odd, errs[1] = resolve(config, odds[i])
		if len(masks) > 0 {
			pairs[i].Mask, errs[2] = resolve(config, masks[i])
		}
		if err := cmp.Or(errs[:]...); err != nil {
			return nil, err
		}
	}
	return pairs, nil
}

func resolve(config, name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	beside := filepath.Join(filepath.Dir(config), name)
	besideInfo, besideErr := os.Stat(beside)
	switch hereInfo, hereErr := os.Stat(name); {
	case hereErr != nil:
	case besideErr != nil:
		return filepath.Clean(name), nil
	case !os.SameFile(besideInfo, hereInfo):
		return "", fmt.Errorf("%s: its %s could be %s or, as ddw would take it, the one in the working directory; "+
			"write the full path, or run from the file's folder", config, name, beside)
	}
	return beside, nil
}

// RefinesOthers reports whether refine_tomogram has other tomograms or another wedge than the fit.
func (c *DDWConfig) RefinesOthers() bool {
	sameHalves := func(a, b DDWPair) bool { return a.Even == b.Even && a.Odd == b.Odd }
	return c.Wedge != c.RefineWedge || !slices.EqualFunc(c.Pairs, c.RefinePairs, sameHalves)
}

// Ignored returns the keys that have no effect, with the published recipe or without it.
func (c *DDWConfig) Ignored(paperRecipe bool) []string {
	var names []string
	for _, key := range c.Keys {
		if key.Use == Never || key.Use == WithPaperRecipe && !paperRecipe {
			names = append(names, key.Name)
		}
	}
	return names
}

// Steps returns how many training steps ddw would take on these tomograms, one of each
// pair, with no masks. It is 0 if the file lacks num_epochs, batch_size or subtomo_size.
func (c *DDWConfig) Steps(tomograms ...*mrcio.Volume) int {
	if c.Patch == 0 || c.Batch == 0 {
		return 0
	}
	side := 2 * int(math.Ceil(float64(c.Patch)/math.Sqrt2)) // ddw cuts patches √2 larger, to turn them
	patches := 0.0
	for _, tomogram := range tomograms {
		count := 1.0
		for axis, size := range []int{tomogram.NZ, tomogram.NY, tomogram.NX} {
			stride := side
			if c.Strides != nil {
				stride = c.Strides[axis]
			}
			count *= float64(max(0, size-side)/stride + 1)
		}
		patches += max(1, count-math.Ceil(count*c.ValidationShare))
	}
	return int(min(float64(c.Epochs)*math.Ceil(patches/float64(c.Batch)), math.MaxInt32))
}
