package engine

import "slices"

// fusion builds the program for one step.
type fusion struct {
	*compiler
	step    *step
	root    *node
	program *program
	head    *node
}

// fuse turns root, and the element-wise nodes that nothing else reads, into a program. A convolution that feeds only those nodes
// is returned as the head. The head writes to the step's dst, and the program then works on that in place.
func (c *compiler) fuse(s *step, root *node) (p *program, head *node) {
	dst := s.dst
	f := &fusion{compiler: c, step: s, root: root, program: &program{dst: dst}}
	result := f.operand(root, 0)
	switch code := f.program.code; {
	case len(code) > 0:
		code[len(code)-1].result = operand{slot: dst}
	case f.head == nil:
		f.program.code = []instruction{{op: opCopy, result: operand{slot: dst}, inputs: [3]operand{result}}}
	}
	return f.program, f.head
}

// operand emits the code for n. It may use the registers from free on.
func (f *fusion) operand(n *node, free int) operand {
	n = n.source()
	private := n == f.root || f.consumers[n] == 1
	switch {
	case n.op == opUniform:
		values := slices.Repeat([]float32{n.value}, min(chunkFloats, n.shape.Size()))
		return operand{slot: &slot{data: values}, period: 1}
	case n.op == opView && !n.view.simplified().isTranspose():
		return f.viewOperand(n, free)
	case private && f.head == nil && (n.op == opConvolve || n.op == opKernelGradient):
		f.head = n
		return operand{slot: f.program.dst}
	case private && n.op.isElementwise():
		next := instruction{op: n.op, slope: n.value}
		for i, input := range n.inputs {
			if earlier := slices.IndexFunc(n.inputs[:i], func(other *node) bool { return other.source() == input.source() }); earlier >= 0 {
				next.inputs[i] = next.inputs[earlier]
			} else {
				next.inputs[i] = f.operand(input, free+i)
			}
		}
		return f.emit(next, free)
	}
	return operand{slot: f.read(f.step, n)}
}

func (f *fusion) viewOperand(n *node, free int) operand {
	v := n.view.simplified()
	period := v.period()
	walk := v.walk()
	if period == 1 {
		return f.emit(instruction{op: opSpread, offset: v.offset, inputs: [3]operand{{slot: f.read(f.step, n.inputs[0])}}}, free)
	}
	if period == 0 || period > chunkFloats {
		return f.emit(instruction{op: opView, walk: walk, inputs: [3]operand{{slot: f.read(f.step, n.inputs[0])}}}, free)
	}
	// A short repeating pattern, such as a bias, is written out once for each run and not for each chunk.
	source := f.store(n.inputs[0])
	pattern := &slot{size: period + min(chunkFloats, n.shape.Size())}
	expand := func(_, _ int) { walk.gather(pattern.data, source.data, 0) }
	f.steps = append(f.steps, &step{dst: pattern, reads: []*slot{source}, late: true, work: pattern.size, tasks: 1, run: expand})
	f.step.reads = append(f.step.reads, pattern)
	return operand{slot: pattern, period: period}
}

func (f *fusion) emit(next instruction, register int) operand {
	next.result = operand{register: register}
	f.program.code = append(f.program.code, next)
	f.program.registers = max(f.program.registers, register+3)
	return next.result
}
