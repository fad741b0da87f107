package tomo

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// These are the limits of a series and of its tomogram.
const (
	MaxSide      = 16384 // voxels along any axis
	MaxXAxisTilt = 45    // degrees
	MaxBin       = 64
	maxViews     = 4096
)

// CheckStackSize returns an error for a stack whose size can't be that of a tilt series.
func CheckStackSize(width, height, views int) error {
	switch {
	case views < 2:
		return errors.New("the stack holds a single view, and a tomogram needs views from several angles; give a tilt series")
	case views > maxViews:
		return fmt.Errorf("the stack has %d views, past the limit of %d; check that it is a tilt series", views, maxViews)
	case width < 2 || height < 1 || max(width, height) > MaxSide:
		return fmt.Errorf("views of %d x %d pixels are out of range; their width must be 2 to %d, and their height no more",
			width, height, MaxSide)
	}
	return nil
}

// CheckAngles returns an error for angles, in degrees, from which no tomogram can be made.
func CheckAngles(angles []float64) error {
	if view := slices.IndexFunc(angles, func(angle float64) bool { return !(math.Abs(angle) <= 360) }); view >= 0 {
		return fmt.Errorf("view %d has an angle of %g, which is no tilt; give angles in degrees", view+1, angles[view])
	}
	if slices.Max(angles)-slices.Min(angles) < 1e-3 {
		return fmt.Errorf("all %d angles are equal (%g°), so the views say nothing of depth; give the true tilt angles",
			len(angles), angles[0])
	}
	return nil
}
