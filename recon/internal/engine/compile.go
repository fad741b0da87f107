package engine

import (
	"slices"

	"github.com/unwedge/unwedge/recon/internal/conv"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// step is one pass over memory: it computes a node, with all that was fused into it.
type step struct {
	order     int
	slots     []*slot // what it fills, and then all else that it reads or writes
	perWorker int     // floats of scratch
	// floats and products measure its work in passing over memory, and in convolving.
	floats, products int
	run              func(pool *parallel.Pool, scratch [][]float32)
}

type compiler struct {
	backend   *backend
	consumers map[*node]int // distinct nodes that read it, with each output as one more
	slots     map[*node]*slot
	steps     []*step
}

func compile(backend *backend, f *function) *executable {
	c := &compiler{backend: backend, consumers: map[*node]int{}, slots: map[*node]*slot{}}
	for _, output := range f.outputs {
		c.countUse(output.source())
	}
	e := &executable{backend: backend, names: f.names}
	for _, parameter := range f.parameters {
		e.inputs, e.inputShapes = append(e.inputs, c.store(parameter)), append(e.inputShapes, parameter.shape)
	}
	for _, output := range f.outputs {
		stored := c.store(output)
		stored.external = true
		e.outputs, e.outputShapes = append(e.outputs, stored), append(e.outputShapes, output.shape)
	}
	e.waves = schedule(c.steps)
	e.placed, e.arenaSize = placeSlots(e.waves)
	for _, s := range c.steps {
		e.perWorker = max(e.perWorker, alignUp(s.perWorker))
	}
	return e
}

func (c *compiler) countUse(n *node) {
	if c.consumers[n]++; c.consumers[n] > 1 {
		return
	}
	var seen []*node
	for _, input := range n.inputs {
		if source := input.source(); !slices.Contains(seen, source) {
			seen = append(seen, source)
			c.countUse(source)
		}
	}
}

// store returns the memory that holds a node, and adds the step that fills it.
func (c *compiler) store(n *node) *slot {
	n = n.source()
	if known := c.slots[n]; known != nil {
		return known
	}
	dst := &slot{size: n.shape.Size(), data: n.data, external: n.op == opParameter || n.op == opConstant}
	c.slots[n] = dst
	if dst.external {
		return dst
	}
	s := &step{order: n.id, slots: []*slot{dst}, floats: dst.size}
	c.steps = append(c.steps, s)
	switch {
	case n.op == opView && n.view.simplified().isTranspose():
		src, v := c.read(s, n.inputs[0]), n.view.simplified()
		s.run = func(pool *parallel.Pool, _ [][]float32) { runTranspose(pool, dst.data, src.data, v) }
	case n.op == opSum:
		src := c.read(s, n.inputs[0])
		s.floats = src.size
		s.run = func(pool *parallel.Pool, _ [][]float32) { runSum(pool, dst.data, src.data, n.rows, n.inner) }
	case n.op == opConcatenate:
		var parts []*slot
		for _, input := range n.inputs {
			parts = append(parts, c.read(s, input))
		}
		s.run = func(pool *parallel.Pool, _ [][]float32) { runConcatenate(pool, dst.data, parts, n.rows) }
	default:
		c.compileFused(s, n, dst)
	}
	return dst
}

func (c *compiler) read(s *step, n *node) *slot {
	stored := c.store(n)
	s.slots = append(s.slots, stored)
	return stored
}

func (s *step) temporary(size int) *slot {
	created := &slot{size: size}
	s.slots = append(s.slots, created)
	return created
}

func (c *compiler) compileFused(s *step, n *node, dst *slot) {
	program, head := c.fuse(s, n, dst)
	if head == nil {
		s.perWorker = program.scratchSize()
		s.run = func(pool *parallel.Pool, scratch [][]float32) {
			program.prepare()
			pool.Ranges(dst.size, taskFloats, func(worker, start, end int) { program.run(scratch[worker], start, end) })
		}
		return
	}
	planner := conv.Forward
	if head.op == opKernelGradient {
		planner = conv.KernelGradient
	}
	s.products = head.conv.Products()
	plan := planner(head.conv, c.backend.pool.Workers())
	input, operand, shared := c.read(s, head.inputs[0]), c.read(s, head.inputs[1]), s.temporary(plan.Shared)
	convScratch := alignUp(plan.PerWorker)
	s.perWorker = convScratch + program.scratchSize()
	reads := program.wholeReads()
	s.run = func(pool *parallel.Pool, scratch [][]float32) {
		finish := func(worker, start, end int) { program.run(scratch[worker][convScratch:], start, end) }
		program.prepare()
		finishReads := make([][]float32, len(reads))
		for i, read := range reads {
			finishReads[i] = read.data
		}
		plan.Run(&conv.Call{
			Pool: pool, Dst: dst.data, Input: input.data, Operand: operand.data,
			Shared: shared.data, Scratch: scratch, Finish: finish, FinishReads: finishReads,
		})
	}
}
