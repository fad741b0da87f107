package engine

import (
	"cmp"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/conv"
)

// step is one pass over memory: it computes a node, with all that was fused into it.
type step struct {
	order     int
	slots     []*slot // all that it reads or writes
	perWorker int     // floats of scratch
	run       func()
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
	// In order of creation, each layer's three gradients run together, and their inputs die early.
	slices.SortFunc(c.steps, func(a, b *step) int { return cmp.Compare(a.order, b.order) })
	e.steps = c.steps
	e.placed, e.arenaSize = placeSlots(c.steps)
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
	s, pool := &step{order: n.id, slots: []*slot{dst}}, c.backend.pool
	c.steps = append(c.steps, s)
	switch {
	case n.op == opView && n.view.simplified().isTranspose():
		src, v := c.read(s, n.inputs[0]), n.view.simplified()
		s.run = func() { runTranspose(pool, dst.data, src.data, v) }
	case n.op == opSum:
		src := c.read(s, n.inputs[0])
		s.run = func() { runSum(pool, dst.data, src.data, n.rows, n.inner) }
	case n.op == opConcatenate:
		var parts []*slot
		for _, input := range n.inputs {
			parts = append(parts, c.read(s, input))
		}
		s.run = func() { runConcatenate(pool, dst.data, parts, n.rows) }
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
	b := c.backend
	program, head := c.fuse(s, n, dst)
	if head == nil {
		s.perWorker = program.scratchSize()
		s.run = func() {
			program.prepare()
			b.pool.Ranges(dst.size, taskFloats, func(worker, start, end int) { program.run(b.scratch[worker], start, end) })
		}
		return
	}
	planner := conv.Forward
	if head.op == opKernelGradient {
		planner = conv.KernelGradient
	}
	plan := planner(head.conv, b.pool.Workers())
	input, operand, shared := c.read(s, head.inputs[0]), c.read(s, head.inputs[1]), s.temporary(plan.Shared)
	convScratch := alignUp(plan.PerWorker)
	s.perWorker = convScratch + program.scratchSize()
	finish := func(worker, start, end int) { program.run(b.scratch[worker][convScratch:], start, end) }
	reads := program.wholeReads()
	s.run = func() {
		program.prepare()
		finishReads := make([][]float32, len(reads))
		for i, read := range reads {
			finishReads[i] = read.data
		}
		plan.Run(&conv.Call{
			Pool: b.pool, Dst: dst.data, Input: input.data, Operand: operand.data,
			Shared: shared.data, Scratch: b.scratch, Finish: finish, FinishReads: finishReads,
		})
	}
}
