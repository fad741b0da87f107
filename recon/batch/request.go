package batch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/recon"
)

// DefaultFitCount is how many series a model is fitted on, unless a [Request] says.
const DefaultFitCount = 3

// Request says what to reconstruct, and how.
type Request struct {
	Inputs   []string // stacks, and folders to search in depth
	Folder   string   // for the results; made if it is missing
	Options  recon.OpenOptions
	Settings recon.Settings
	// Wedge is the missing wedge's full width in degrees. With it, the batch takes half-set tomograms and no tilt series.
	Wedge float64
	// Own holds, by a stack's path, what belongs to that series alone. The folder remembers it
	// until another Own replaces it. A change outdates only that series.
	Own map[string]Own

	ModelPath string   // a model to apply; without one, a model is fitted and kept in Folder
	FitCount  int      // default: DefaultFitCount
	Redo      bool     // do again what is done, the fit included, and replace files that exist
	Again     []string // stacks to do again, with the same model
}

// Own is what belongs to one series. Each field that is set overrules the request's, those of Options too.
type Own struct {
	Options    recon.OpenOptions `json:"options,omitzero"` // it may name sidecars
	Thickness  int               `json:"thickness,omitempty"`
	FlipAngles *bool             `json:"flipAngles,omitempty"`
	Exclude    []int             `json:"exclude,omitempty"`
	Region     recon.Region      `json:"region,omitzero"`
}

// For gives the options and settings of a series that has some of its own.
func (r Request) For(own Own) (recon.OpenOptions, recon.Settings) {
	if reflect.ValueOf(own).IsZero() {
		return r.Options, r.Settings
	}
	var options recon.OpenOptions
	for _, layer := range []recon.OpenOptions{r.Options, own.Options} {
		text, _ := json.Marshal(layer) // It leaves out what isn't set. Only NaN fails, which the checks refuse.
		_ = json.Unmarshal(text, &options)
	}
	for i, path := range namedFiles(&options) {
		*path = *namedFiles(&own.Options)[i] // JSON mangles a name that isn't UTF-8.
	}
	s := r.Settings
	s.Thickness, s.Region, s.FlipAngles = cmp.Or(own.Thickness, s.Thickness), cmp.Or(own.Region, s.Region), *cmp.Or(own.FlipAngles, &s.FlipAngles)
	if len(own.Exclude) > 0 {
		s.Exclude = own.Exclude
	}
	return options, s
}

func namedFiles(o *recon.OpenOptions) []*string {
	return []*string{&o.AnglesPath, &o.AlignmentPath, &o.MdocPath, &o.TiltComPath, &o.OddPath}
}

func (o Own) renamed(rename func(path string) string) Own {
	for _, path := range namedFiles(&o.Options) {
		if *path != "" {
			*path = rename(*path)
		}
	}
	return o
}

func (r Request) check() error {
	switch {
	case r.Folder == "":
		return errors.New("the batch has no output folder; give one")
	case !(r.Wedge >= 0 && r.Wedge < 180):
		return fmt.Errorf("a missing wedge of %g° is out of range; give its full width, between 0 and 180 (60 for tilts of ±60°)", r.Wedge)
	case r.Wedge > 0 && methodOf(r.Settings) != recon.MethodDeepDeWedge:
		return fmt.Errorf("the method %s needs tilt series, and a wedge is for tomograms; leave out one or the other", r.Settings.Method)
	case r.FitCount < 0:
		return fmt.Errorf("a model can't be fitted on %d series; give 1 or more", r.FitCount)
	case slices.ContainsFunc(namedFiles(&r.Options), func(path *string) bool { return *path != "" }):
		return errors.New("a batch takes each series' sidecars from beside its stack; name none")
	}
	if err := cmp.Or(r.Options.Check(), r.Settings.Check()); err != nil {
		return err
	}
	for stack, own := range r.Own {
		if _, settings := r.For(own); cmp.Or(own.Options.Check(), settings.Check()) != nil {
			return fmt.Errorf("%s: %w", stack, cmp.Or(own.Options.Check(), settings.Check()))
		}
	}
	if method := methodOf(r.Settings); method != recon.MethodDeepDeWedge && r.ModelPath != "" {
		return fmt.Errorf("%s: the method %s uses no model; leave out one or the other", r.ModelPath, method)
	}
	return nil
}

func methodOf(settings recon.Settings) recon.Method {
	return cmp.Or(settings.Method, recon.MethodDeepDeWedge)
}
