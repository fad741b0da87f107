package engine

import (
	"slices"

	"github.com/unwedge/unwedge/recon/internal/conv"
)

type compiler struct {
	instance  *instance
	workers   int
	consumers map[*node]int // how many distinct nodes and outputs read each node
	slots     map[*node]*slot
	steps     []*step // each comes after the steps whose results it reads
}

func compile(f *function, workers int) *instance {
	in := &instance{scratch: make([][]float32, workers)}
	c := &compiler{instance: in, workers: workers, consumers: map[*node]int{}, slots: map[*node]*slot{}}
	for _, output := range f.outputs {
		c.countUse(output.source())
	}
	for _, parameter := range f.parameters {
		in.inputs = append(in.inputs, c.store(parameter))
	}
	for _, output := range f.outputs {
		stored := c.store(output)
		stored.external = true
		in.outputs = append(in.outputs, stored)
	}
	in.waves = schedule(c.steps, workers)
	in.placed, in.arenaSize = placeSlots(in.waves)
	return in
}

func (c *compiler) countUse(n *node) {
	c.consumers[n]++
	if c.consumers[n] > 1 {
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

// store returns the memory that holds a node, and adds the steps that fill it.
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
	s := &step{dst: dst}
	switch {
	case n.op == opView && n.view.simplified().isTranspose():
		s.transpose(c.read(s, n.inputs[0]), n.view.simplified(), c.workers)
	case n.op == opSum:
		s.sum(c.read(s, n.inputs[0]), n.rows, n.inner, c.workers)
	case n.op == opConcatenate:
		for _, input := range n.inputs {
			c.read(s, input)
		}
		s.concatenate(n.rows, c.workers)
	default:
		c.compileFused(s, n)
	}
	c.steps = append(c.steps, s)
	return dst
}

func (c *compiler) read(s *step, n *node) *slot {
	stored := c.store(n)
	s.reads = append(s.reads, stored)
	return stored
}

func (c *compiler) compileFused(s *step, n *node) {
	program, head := c.fuse(s, n)
	if head != nil {
		c.compileConvolution(s, head, program)
		return
	}
	in := c.instance
	in.needScratch(program.scratchSize())
	s.inRanges(s.dst.size, len(program.code), c.workers, func(worker, start, end int) {
		program.run(in.scratch[worker], start, end)
	})
}

// compileConvolution makes s the last stage of a convolution, and adds steps for the others.
func (c *compiler) compileConvolution(s *step, head *node, program *program) {
	planner := conv.Forward
	if head.op == opKernelGradient {
		planner = conv.KernelGradient
	}
	input := c.store(head.inputs[0])
	operand := c.store(head.inputs[1])
	earlier := &slot{external: true}
	plan := planner(head.conv, c.workers)
	for _, stage := range plan[:len(plan)-1] {
		before := &step{dst: &slot{size: stage.Size}, late: stage.Reads == conv.ReadsOperand}
		c.compileStage(before, stage, input, operand, earlier)
		c.steps = append(c.steps, before)
		earlier = before.dst
	}
	last := plan[len(plan)-1]
	call := c.compileStage(s, last, input, operand, earlier)
	in := c.instance
	registers := alignUp(last.PerWorker)
	reads := program.wholeReads()
	in.needScratch(registers + program.scratchSize())
	call.Finish = func(worker, start, end int) { program.run(in.scratch[worker][registers:], start, end) }
	call.FinishReads = make([][]float32, len(reads))
	in.binders = append(in.binders, func() {
		for i, read := range reads {
			call.FinishReads[i] = read.data
		}
	})
}

func (c *compiler) compileStage(s *step, stage conv.Stage, input, operand, earlier *slot) *conv.Call {
	in := c.instance
	call := &conv.Call{Scratch: c.instance.scratch}
	in.needScratch(stage.PerWorker)
	in.binders = append(in.binders, func() {
		call.Dst, call.Input, call.Operand, call.Earlier = s.dst.data, input.data, operand.data, earlier.data
	})
	s.reads = append(s.reads, []*slot{earlier, operand, input}[:1+stage.Reads]...)
	s.tasks, s.work = stage.Tasks, stage.Work/conv.ProductsPerFloat
	s.run = func(worker, task int) { stage.Run(call, worker, task) }
	return call
}
