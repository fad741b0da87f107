package recon

import (
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
)

// Errors of [Open] that a program can help its user past. Test with [errors.Is].
var (
	ErrNoAngles   = errors.New("no tilt angles were found")
	ErrAngleCount = errors.New("the count of angles doesn't match the stack")
)

// OpenOptions overrules what [Open] would find or guess. The zero value of each
// field is its default. All but the callbacks can be stored as JSON.
type OpenOptions struct {
	AnglesPath string `json:"anglesPath,omitempty"`

	// OnProgress hears of the share that is done, from 0 to 1. Calls come one at
	// a time, from any goroutine.
	OnProgress func(fraction float64) `json:"-"`
	// Interrupted is asked between views, from any goroutine, and its error ends
	// the work. A context's Err method fits.
	Interrupted func() error `json:"-"`
}

// Open loads a tilt series and its angles.
func Open(path string, options OpenOptions) (*Series, error) {
	views, err := mrcio.Read(path)
	if err != nil {
		return nil, err
	}
	if err := checkStackSize(views.NX, views.NY, views.NZ); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	series := &Series{Views: views, StackPath: path, AnglesPath: options.AnglesPath}
	if series.AnglesPath == "" {
		if series.AnglesPath, err = mrcio.FindAngles(path); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoAngles, err)
		}
	}
	if series.Angles, err = mrcio.ReadAngles(series.AnglesPath); err != nil {
		return nil, err
	}
	if len(series.Angles) != views.NZ {
		return nil, fmt.Errorf("%s: %w: %d angles for the %d views of %s; give one angle a view",
			series.AnglesPath, ErrAngleCount, len(series.Angles), views.NZ, path)
	}
	if err := checkAngles(series.Angles); err != nil {
		return nil, fmt.Errorf("%s: %w", series.AnglesPath, err)
	}
	series.Sources = []Source{
		{path, fmt.Sprintf("%d views of %d x %d", views.NZ, views.NX, views.NY)},
		{series.AnglesPath, fmt.Sprintf("%d tilt angles", views.NZ)},
	}
	if stats := views.Stats(); stats.NonFinite > 0 {
		for i, value := range views.Data {
			if value-value != 0 {
				views.Data[i] = float32(stats.Mean)
			}
		}
		series.Warnings = append(series.Warnings, fmt.Sprintf("%s: %d NaN or infinite pixels were replaced by the mean", path, stats.NonFinite))
	}
	return series, series.check()
}
