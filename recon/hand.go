package recon

// mirrored reports whether the volume is the mirror image in z of the one that the series' angles describe.
// That undoes angles which another program negated, and flipping the angles then gives the other hand.
func (j Job) mirrored() bool {
	areNegated := j.Series != nil && j.Series.Raw != nil && j.Series.Raw.Files.NegatedAngles
	return j.Settings.FlipAngles != areNegated
}
