package fft

// PaddedSize returns the size of the mask's transforms.
func (m *Mask) PaddedSize() (z, x int) { return m.sizeZ, m.sizeX }
