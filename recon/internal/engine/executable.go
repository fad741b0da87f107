package engine

import (
	"fmt"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

type executable struct {
	backend                   *backend
	names                     []string
	inputs, outputs, placed   []*slot
	inputShapes, outputShapes []shapes.Shape
	waves                     []wave
	arenaSize, perWorker      int // floats
}

func (e *executable) Finalize()                          {}
func (e *executable) Inputs() ([]string, []shapes.Shape) { return e.names, e.inputShapes }
func (e *executable) Outputs() []shapes.Shape            { return e.outputShapes }

func (e *executable) Execute(inputs []backends.Buffer, donate []bool, _ backends.DeviceNum) ([]backends.Buffer, error) {
	b := e.backend
	if len(inputs) != len(e.inputs) {
		return nil, fmt.Errorf("the graph takes %d inputs, not %d", len(e.inputs), len(inputs))
	}
	b.running.Lock()
	defer b.running.Unlock()
	defer e.unbind()
	for i, handle := range inputs {
		input := handle.(*buffer)
		if !input.shape.Equal(e.inputShapes[i]) {
			return nil, fmt.Errorf("input %s has shape %s, not %s", e.names[i], input.shape, e.inputShapes[i])
		}
		e.inputs[i].data = input.data
	}
	outputs := make([]backends.Buffer, len(e.outputs))
	for i, shape := range e.outputShapes {
		output := b.newBuffer(shape)
		outputs[i], e.outputs[i].data = output, output.data
	}
	b.reserve(e.arenaSize + len(b.scratch)*e.perWorker)
	for worker := range b.scratch {
		b.scratch[worker] = b.arena[e.arenaSize+worker*e.perWorker:][:e.perWorker:e.perWorker]
	}
	for _, s := range e.placed {
		s.data = b.arena[s.offset:][:s.size:s.size]
	}
	for _, w := range e.waves {
		w.run(b.pool, b.scratch)
	}
	for i, donated := range donate {
		if donated {
			if err := b.BufferFinalize(inputs[i]); err != nil {
				return nil, err
			}
		}
	}
	return outputs, nil
}

// unbind lets go of this run's memory, so that an outgrown arena can be collected.
func (e *executable) unbind() {
	clear(e.backend.scratch)
	for _, slots := range [][]*slot{e.inputs, e.outputs, e.placed} {
		for _, s := range slots {
			s.data = nil
		}
	}
}
