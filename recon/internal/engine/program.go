package engine

import (
	"slices"

	"github.com/unwedge/unwedge/recon/internal/simd"
)

const (
	// chunkFloats is how many elements a program takes at a time, so that its registers stay in the level 1 cache.
	chunkFloats = 1024
	// registerFloats staggers registers over the cache's sets.
	registerFloats = chunkFloats + 80
)

// program is a chain of element-wise operations that ends in dst.
type program struct {
	dst       *slot
	code      []instruction
	registers int
}

type instruction struct {
	op     opcode
	result operand
	inputs [3]operand
	slope  float32
	offset int // of the one value that opSpread repeats
	walk   walk
}

// operand is a whole tensor, a repeating pattern or, with no slot, a register.
type operand struct {
	slot     *slot
	period   int
	register int
}

var arithmetic = [...]simd.Arithmetic{
	opAdd: simd.Add, opSubtract: simd.Subtract, opMultiply: simd.Multiply, opDivide: simd.Divide, opGate: simd.Gate,
}

func (p *program) scratchSize() int { return p.registers * registerFloats }

// wholeReads lists the tensors, other than dst, that are read element for element.
func (p *program) wholeReads() (reads []*slot) {
	for _, in := range p.code {
		for _, input := range in.inputs {
			isWhole := in.op != opView && in.op != opSpread && input.slot != nil && input.period == 0
			if isWhole && input.slot != p.dst && !slices.Contains(reads, input.slot) {
				reads = append(reads, input.slot)
			}
		}
	}
	return reads
}

// run computes elements start to end of dst.
func (p *program) run(registers []float32, start, end int) {
	for ; start < end; start += chunkFloats {
		n := min(chunkFloats, end-start)
		for i := range p.code {
			p.code[i].run(registers, start, n)
		}
	}
}

func (o *operand) chunk(registers []float32, start, n int) []float32 {
	switch {
	case o.slot == nil:
		return registers[o.register*registerFloats:][:n]
	case o.period > 0:
		return o.slot.data[start%o.period:][:n]
	}
	return o.slot.data[start:][:n]
}

func (in *instruction) run(registers []float32, start, n int) {
	dst := in.result.chunk(registers, start, n)
	switch in.op {
	case opView:
		in.walk.gather(dst, in.inputs[0].slot.data, start)
		return
	case opSpread:
		dst[0] = in.inputs[0].slot.data[in.offset]
		for filled := 1; filled < n; filled *= 2 {
			copy(dst[filled:], dst[:filled])
		}
		return
	}
	a := in.inputs[0].chunk(registers, start, n)
	switch in.op {
	case opCopy:
		copy(dst, a)
	case opSquareRoot:
		simd.SquareRoot.Apply(dst, a, a, 0)
	case opMax, opGreaterOrEqual, opSelect:
		in.runRare(dst, a, in.inputs[1].chunk(registers, start, n), in.inputs[2].chunk(registers, start, n))
	default:
		arithmetic[in.op].Apply(dst, a, in.inputs[1].chunk(registers, start, n), in.slope)
	}
}

// runRare runs the operations that have no vector code. A network needs them only on scalars, or as parts of a gate.
func (in *instruction) runRare(dst, a, b, c []float32) {
	for i := range dst {
		switch {
		case in.op == opMax:
			dst[i] = max(a[i], b[i])
		case in.op == opSelect && a[i] != 0:
			dst[i] = b[i]
		case in.op == opSelect:
			dst[i] = c[i]
		case a[i] >= b[i]:
			dst[i] = 1
		default:
			dst[i] = 0
		}
	}
}
