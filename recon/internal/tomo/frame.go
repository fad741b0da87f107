package tomo

// Frame is what tilt.com and the stack's header say of a tomogram's place among its
// prepared views. The zero value has it cover just the views.
type Frame struct {
	Corrections  Corrections
	Field        Field      // zero if it is the views'
	ToIMODOrigin [2]float64 // Å to add to the views' origin in x and y
}

// Field is what a tomogram covers of an untilted view, in pixels from its first one.
type Field struct {
	X                float64
	Y, Width, Height int
}

// FirstCentre is where the first binned pixel's centre lies, in pixels of the
// n that are binned. The two grids share their centre.
func FirstCentre(n, factor int) float64 { return float64(n-1-(n/factor-1)*factor) / 2 }
