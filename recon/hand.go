package recon

// mirrored reports whether the volume is the mirror image in z of the one that the series' angles describe.
func (j Job) mirrored() bool { return j.Settings.FlipAngles }
