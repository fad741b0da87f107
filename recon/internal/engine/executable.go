package engine

import (
	"fmt"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// executable runs a graph, for any number of callers at once.
type executable struct {
	backend *backend
	graph   *function

	mutex sync.Mutex
	idle  []*instance
}

// instance is a compiled graph. Its slots point into one run's memory, so it serves one run at a time.
type instance struct {
	inputs, outputs, placed []*slot
	scratch                 [][]float32 // one for each worker, at the arena's end
	binders                 []func()    // they pass the slots' memory on to the convolutions
	waves                   []wave
	arenaSize, perWorker    int // floats
}

func (e *executable) Finalize() {}

func (e *executable) Inputs() ([]string, []shapes.Shape) {
	return e.graph.names, shapesOf(e.graph.parameters)
}

func (e *executable) Outputs() []shapes.Shape { return shapesOf(e.graph.outputs) }

func shapesOf(nodes []*node) (all []shapes.Shape) {
	for _, n := range nodes {
		all = append(all, n.shape)
	}
	return all
}

func (e *executable) Execute(inputs []backends.Buffer, donate []bool, _ backends.DeviceNum) ([]backends.Buffer, error) {
	b := e.backend
	f := e.graph
	if len(inputs) != len(f.parameters) {
		return nil, fmt.Errorf("the graph takes %d inputs, not %d", len(f.parameters), len(inputs))
	}
	in := e.takeInstance()
	defer e.putInstance(in)
	for i, handle := range inputs {
		input := handle.(*buffer)
		if !input.shape.Equal(f.parameters[i].shape) {
			return nil, fmt.Errorf("input %s has shape %s, not %s", f.names[i], input.shape, f.parameters[i].shape)
		}
		in.inputs[i].data = input.data
	}
	outputs := make([]backends.Buffer, len(f.outputs))
	for i, n := range f.outputs {
		output := b.newBuffer(n.shape)
		outputs[i], in.outputs[i].data = output, output.data
	}
	arena := b.arenas.take(in.arenaSize + len(in.scratch)*in.perWorker)
	defer b.arenas.put(arena)
	in.run(b.pool, arena)
	for i, donated := range donate {
		if donated {
			if err := b.BufferFinalize(inputs[i]); err != nil {
				return nil, err
			}
		}
	}
	return outputs, nil
}

func (e *executable) takeInstance() (in *instance) {
	e.mutex.Lock()
	if last := len(e.idle) - 1; last >= 0 {
		in = e.idle[last]
		e.idle = e.idle[:last]
	}
	e.mutex.Unlock()
	if in == nil {
		in = compile(e.graph, e.backend.pool.Workers())
	}
	return in
}

func (e *executable) putInstance(in *instance) {
	in.unbind()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.idle = append(e.idle, in)
}

func (in *instance) needScratch(floats int) { in.perWorker = max(in.perWorker, alignUp(floats)) }

func (in *instance) run(pool *parallel.Pool, arena []float32) {
	for worker := range in.scratch {
		in.scratch[worker] = arena[in.arenaSize+worker*in.perWorker:][:in.perWorker:in.perWorker]
	}
	for _, s := range in.placed {
		s.data = arena[s.offset:][:s.size:s.size]
	}
	for _, bind := range in.binders {
		bind()
	}
	for i := range in.waves {
		in.waves[i].run(pool)
	}
}

// unbind lets go of a run's memory, so that an outgrown arena can be collected.
func (in *instance) unbind() {
	clear(in.scratch)
	for _, slots := range [][]*slot{in.inputs, in.outputs, in.placed} {
		for _, s := range slots {
			s.data = nil
		}
	}
	for _, bind := range in.binders {
		bind()
	}
}
