package recon

// Model is a trained DeepDeWedge network.
type Model struct {
	steps int
}

// Steps is how many training steps the model has had.
func (m *Model) Steps() int { return m.steps }
