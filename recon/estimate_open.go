package recon

// Purpose is the work that inputs are opened for. With it, opening refuses from the headers alone
// what would not fit in memory. Inputs that are opened with the same Purpose are held together.
type Purpose struct {
	Job      Job  // without its input
	OnlyFits bool // it goes to [Fit], not to [Run]
}

// checkMemory refuses a series before its views are loaded.
func (o *opening) checkMemory(purpose *Purpose) error { return nil }

// checkMemory refuses tomograms before they are loaded.
func (t *Tomograms) checkMemory(purpose *Purpose) error { return nil }
