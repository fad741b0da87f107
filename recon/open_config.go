package recon

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddwfile"
)

// DDWConfig is the config.yaml of the Python tool ddw. A value that it lacks is zero.
type DDWConfig struct {
	Pairs    []DDWPair
	Wedge    float64 // the missing wedge's full width, in degrees
	Seed     uint64
	Warnings []string

	// These are meant for the published recipe only, as is [DDWConfig.Steps].
	Channels, Depth, Patch, Batch int
	LearningRate                  float64

	file *ddwfile.Config
}

// DDWPair holds the paths of two half-set tomograms, and of their mask if they have one.
type DDWPair struct{ Even, Odd, Mask string }

// ReadDDWConfig reads ddw's config.yaml. A relative path in it starts from the
// file's folder or, if only that finds it, from the working directory.
func ReadDDWConfig(path string) (*DDWConfig, error) {
	file, err := ddwfile.ReadConfig(path)
	if err != nil {
		return nil, err
	}
	c := &DDWConfig{
		Wedge: file.Wedge, Seed: file.Seed, file: file,
		Channels: file.Channels, Depth: file.Depth, Patch: file.Patch, Batch: file.Batch, LearningRate: file.LearningRate,
	}
	for i, even := range file.Even {
		pair := DDWPair{Even: c.resolve(path, even), Odd: c.resolve(path, file.Odd[i])}
		if len(file.Masks) > 0 {
			pair.Mask = c.resolve(path, file.Masks[i])
		}
		c.Pairs = append(c.Pairs, pair)
	}
	return c, nil
}

func (c *DDWConfig) resolve(config, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	beside := filepath.Join(filepath.Dir(config), name)
	besideInfo, besideErr := os.Stat(beside)
	switch hereInfo, hereErr := os.Stat(name); {
	case hereErr != nil:
	case besideErr != nil:
		return filepath.Clean(name)
	case !os.SameFile(besideInfo, hereInfo):
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s is used, though ddw would take the working directory's %s; write the full path to choose", config, beside, name))
	}
	return beside
}

// Ignored names the keys that have no effect, with the published recipe or without it.
func (c *DDWConfig) Ignored(paperRecipe bool) []string {
	var names []string
	for _, key := range cmp.Or(c.file, &ddwfile.Config{}).Keys {
		if key.Use == ddwfile.Never || key.Use == ddwfile.WithPaperRecipe && !paperRecipe {
			names = append(names, key.Name)
		}
	}
	return names
}

// Steps is how many training steps ddw would take on these tomograms, one of each
// pair, with no masks. It is 0 if the file lacks num_epochs, batch_size or subtomo_size.
func (c *DDWConfig) Steps(tomograms ...*mrcio.Volume) int {
	file := c.file
	if file == nil || file.Patch == 0 || file.Batch == 0 {
		return 0
	}
	side := 2 * int(math.Ceil(float64(file.Patch)/math.Sqrt2)) // ddw cuts patches √2 larger, to turn them
	patches := 0.0
	for _, tomogram := range tomograms {
		count := 1.0
		for axis, size := range []int{tomogram.NZ, tomogram.NY, tomogram.NX} {
			stride := side
			if file.Strides != nil {
				stride = file.Strides[axis]
			}
			count *= float64(max(0, size-side)/stride + 1)
		}
		patches += max(1, count-math.Ceil(count*file.ValidationShare))
	}
	return int(min(float64(file.Epochs)*math.Ceil(patches/float64(file.Batch)), math.MaxInt32))
}
