package batch

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/recon"
)

// DefaultFitCount is the number of series that a model is fitted on, unless a [Request] gives another.
const DefaultFitCount = 3

// Request says what to reconstruct, and how.
type Request struct {
	Inputs   []string          // stacks, and folders to search in depth
	Folder   string            // for the results; made if it is missing
	Options  recon.OpenOptions // with a wedge, the batch takes half-set tomograms and no tilt series
	Settings recon.Settings
	// Own holds the settings of single series, by the path of their stack. The folder remembers them
	// until a later request replaces them. A change outdates only that series.
	Own map[string]Own

	ModelPath string   // a model to apply; without one, a model is fitted and kept in Folder
	FitCount  int      // default: DefaultFitCount
	Redo      bool     // repeat all finished work, the fit included, and replace existing files
	Again     []string // stacks to do again, with the same model
	Follow    bool     // it is for a [Watch], so the inputs may hold no series yet
}

// Own holds the settings of one series. Each field that is set overrides the request's, and so does each field of Options.
type Own struct {
	Options    recon.OpenOptions `json:"options,omitzero"` // it may name sidecars
	Thickness  int               `json:"thickness,omitempty"`
	FlipAngles *bool             `json:"flipAngles,omitempty"`
	Exclude    []int             `json:"exclude,omitempty"`
	Region     recon.Region      `json:"region,omitzero"`
}

// For returns the options and settings of a series, given those that are its own.
func (r Request) For(own Own) (recon.OpenOptions, recon.Settings) {
	if reflect.ValueOf(own).IsZero() {
		return r.Options, r.Settings
	}
	options, s := r.Options, r.Settings
	shared := recon.Table(&options, nil)
	for i, row := range recon.Table(&own.Options, nil) {
		if text := row.String(); text != "" {
			_ = shared[i].Set(text) // Request.check refuses a value that would fail here.
		}
	}
	s.Thickness = cmp.Or(own.Thickness, s.Thickness)
	s.Region = cmp.Or(own.Region, s.Region)
	s.FlipAngles = *cmp.Or(own.FlipAngles, &s.FlipAngles)
	if len(own.Exclude) > 0 {
		s.Exclude = own.Exclude
	}
	return options, s
}

func (o Own) renamed(rename func(path string) string) Own {
	for _, path := range recon.Table(&o.Options, nil).Files() {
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
	case r.Options.Wedge > 0 && methodOf(r.Settings) != recon.MethodDeepDeWedge:
		return fmt.Errorf("--method %s needs tilt series, and a wedge is for tomograms; leave out one or the other", r.Settings.Method)
	case r.FitCount < 0:
		return fmt.Errorf("a model can't be fitted on %d series; give 1 or more", r.FitCount)
	case slices.ContainsFunc(recon.Table(&r.Options, nil).Files(), func(path *string) bool { return *path != "" }):
		return errors.New("a batch takes each series' sidecars from beside its stack; name none")
	}
	if err := recon.Check(r.Options, r.Settings); err != nil {
		return err
	}
	for stack, own := range r.Own {
		_, settings := r.For(own)
		if err := recon.Check(own.Options, settings); err != nil {
			return fmt.Errorf("%s: %w", stack, err)
		}
	}
	if method := methodOf(r.Settings); method != recon.MethodDeepDeWedge && r.ModelPath != "" {
		return fmt.Errorf("%s: --method %s uses no model; leave out one or the other", r.ModelPath, method)
	}
	return nil
}

func methodOf(settings recon.Settings) recon.Method {
	return cmp.Or(settings.Method, recon.MethodDeepDeWedge)
}
