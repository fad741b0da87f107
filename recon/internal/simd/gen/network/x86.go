package main

import (
	"fmt"
	"math"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// instructionSet is a width of vector. Every width takes each sum in the same order, so all give the same bits.
type instructionSet struct {
	suffix      string // of the kernels' names
	lanes, rows int    // floats in a vector; most rows in a block
	vector      func() reg.VecVirtual
}

var (
	avx2   = instructionSet{"Vector", 8, maxBlockRows, avo.YMM}
	avx512 = instructionSet{"Wide", 16, maxWideRows, avo.ZMM}
)

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

func load(from operand.Mem) reg.GPVirtual {
	register := avo.GP64()
	avo.MOVQ(from, register)
	return register
}

// when emits code that runs body only if value equals want. The body must end in a return.
func when(value operand.Op, want int, name string, body func()) {
	avo.CMPQ(value, operand.U8(want))
	avo.JNE(operand.LabelRef("not_" + name))
	body()
	avo.Label("not_" + name)
}

func finish() {
	avo.VZEROUPPER()
	avo.RET()
}

func (s instructionSet) product() {
	avo.TEXT("product"+s.suffix, avo.NOSPLIT, "func(blocks *byte)")
	blocks := avo.Load(avo.Param("blocks"), avo.GP64())
	for _, columns := range []int{2 * s.lanes, s.lanes} {
		when(at(blocks, fieldColumns), columns, fmt.Sprint("width", columns), func() {
			for rows := s.rows; rows > 0; rows-- {
				name := fmt.Sprintf("block%dx%d", rows, columns)
				when(at(blocks, fieldRows), rows, name, func() { s.block(blocks, rows, columns/s.lanes, name) })
			}
		})
	}
	avo.RET()
}

// productsPerFetch is how many sums a block needs to hide the cost of one prefetch.
const productsPerFetch = 16 * maxBlockRows

// block emits the loop for blocks of rows x vectors sums, which stay in registers throughout. The loop counts
// down and advances the pointers a and c in the caller's struct.
func (s instructionSet) block(blocks reg.Register, rows, vectors int, name string) {
	aRow, aStep, bStep := load(at(blocks, fieldARow)), load(at(blocks, fieldAStep)), load(at(blocks, fieldBStep))
	aRow3, aRow5 := avo.GP64(), avo.GP64()
	avo.LEAQ(indexed(aRow, aRow, 2), aRow3)
	avo.LEAQ(indexed(aRow, aRow, 4), aRow5)
	sums := make([]reg.VecVirtual, rows*vectors)
	for i := range sums {
		sums[i] = s.vector()
	}
	eachSum := func(do func(sum reg.VecVirtual, place operand.Mem)) reg.GPVirtual {
		c := load(at(blocks, fieldC))
		for i := range rows {
			for j := range vectors {
				do(sums[i*vectors+j], at(c, 4*s.lanes*j))
			}
			avo.ADDQ(at(blocks, fieldCRow), c)
		}
		return c
	}

	avo.Label(name)
	for _, sum := range sums {
		avo.VXORPS(sum, sum, sum)
	}
	segment := load(at(blocks, fieldSegments))
	segmentsLeft := load(at(blocks, fieldSegmentCount))
	avo.Label(name + "_segment")
	for place := range (rows*vectors*s.lanes + productsPerFetch - 1) / productsPerFetch {
		fetchAhead(load(at(blocks, fieldAhead)), fmt.Sprint(name, "_fetched", place))
	}
	a, b, k := load(at(segment, 0)), load(at(segment, 8)), load(at(blocks, fieldK))
	avo.SHLQ(operand.U8(2), a)
	avo.SHLQ(operand.U8(2), b)
	avo.ADDQ(at(blocks, fieldA), a)
	avo.ADDQ(at(blocks, fieldB), b)
	// One pointer reaches six rows.
	pointers := []reg.GPVirtual{a}
	if rows > 6 {
		pointers = append(pointers, avo.GP64())
		avo.LEAQ(indexed(a, aRow3, 2), pointers[1])
	}
	var places []operand.Mem
	for _, p := range pointers {
		places = append(places, at(p, 0), indexed(p, aRow, 1), indexed(p, aRow, 2),
			indexed(p, aRow3, 1), indexed(p, aRow, 4), indexed(p, aRow5, 1))
	}
	avo.Label(name + "_k")
	bValues := make([]reg.VecVirtual, vectors)
	for j := range bValues {
		bValues[j] = s.vector()
		avo.VMOVUPS(at(b, 4*s.lanes*j), bValues[j])
	}
	for i, place := range places[:rows] {
		aValue := s.vector()
		avo.VBROADCASTSS(place, aValue)
		for j, bValue := range bValues {
			avo.VFMADD231PS(aValue, bValue, sums[i*vectors+j])
		}
	}
	for _, pointer := range pointers {
		avo.ADDQ(aStep, pointer)
	}
	avo.ADDQ(bStep, b)
	avo.DECQ(k)
	avo.JNZ(operand.LabelRef(name + "_k"))
	avo.ADDQ(operand.U8(16), segment)
	avo.DECQ(segmentsLeft)
	avo.JNZ(operand.LabelRef(name + "_segment"))

	avo.CMPB(at(blocks, fieldAccumulate), operand.U8(0))
	avo.JE(operand.LabelRef(name + "_store"))
	eachSum(func(sum reg.VecVirtual, place operand.Mem) { avo.VADDPS(place, sum, sum) })
	avo.Label(name + "_store")
	nextC := eachSum(func(sum reg.VecVirtual, place operand.Mem) { avo.VMOVUPS(sum, place) })
	// After the last block the pointers stay: past their slices' ends, they would crash the collector.
	avo.DECQ(at(blocks, fieldCount))
	avo.JZ(operand.LabelRef(name + "_done"))
	avo.MOVQ(nextC, at(blocks, fieldC))
	advance := avo.GP64()
	avo.IMUL3Q(operand.U8(rows), aRow, advance)
	avo.ADDQ(advance, at(blocks, fieldA))
	avo.JMP(operand.LabelRef(name))
	avo.Label(name + "_done")
	finish()
}

// fetchAhead emits a prefetch of the queue's next entry, if there is one.
func fetchAhead(queue reg.Register, done string) {
	avo.TESTQ(queue, queue)
	avo.JZ(operand.LabelRef(done))
	next := load(at(queue, aheadNext))
	avo.CMPQ(next, at(queue, aheadCount))
	avo.JGE(operand.LabelRef(done))
	avo.INCQ(at(queue, aheadNext))
	place := load(indexed(queue, next, 8).Offset(aheadPlaces))
	for line := range aheadLines {
		avo.PREFETCHT1(at(place, 64*line))
	}
	avo.Label(done)
}

func (s instructionSet) transform() {
	avo.TEXT("transform"+s.suffix, avo.NOSPLIT, "func(kind int, dst, src *byte, n int)")
	kind := avo.Load(avo.Param("kind"), avo.GP64())
	for i, recipe := range recipes() {
		name := fmt.Sprint("transform", i)
		when(kind, i, name, func() { s.recipe(recipe, name) })
	}
	avo.RET()
}

func (s instructionSet) recipe(r recipe, name string) {
	constants := map[float32]reg.VecVirtual{}
	for _, value := range r.constants() {
		bits := avo.GP32()
		register := s.vector()
		avo.MOVL(operand.U32(math.Float32bits(value)), bits)
		avo.VMOVD(bits, register.AsX())
		avo.VBROADCASTSS(register.AsX(), register)
		constants[value] = register
	}
	// Pointers go to the rows' ends and the index rises to zero, which spares a register.
	index := avo.Load(avo.Param("n"), avo.GP64())
	rowEnds := func(parameter string, count int) (ends []reg.GPVirtual) {
		table := avo.Load(avo.Param(parameter), avo.GP64())
		for i := range count {
			ends = append(ends, load(at(table, i*sliceHeaderBytes)))
			avo.LEAQ(indexed(ends[i], index, 4), ends[i])
		}
		return ends
	}
	src, dst := rowEnds("src", r.inputs), rowEnds("dst", r.outputs)
	avo.NEGQ(index)
	avo.Label(name)
	values := map[int]reg.VecVirtual{}
	for i, row := range src {
		values[i] = s.vector()
		avo.VMOVUPS(indexed(row, index, 4), values[i])
	}
	for _, sum := range r.sums {
		total := values[sum.terms[0].value]
		for i, term := range sum.terms {
			next := s.vector()
			value := values[term.value]
			constant := constants[term.constant(i == 0)]
			switch {
			case i == 0 && term.factor == 1:
				continue
			case i == 0:
				avo.VMULPS(constant, value, next)
			case term.factor == 1:
				avo.VADDPS(value, total, next)
			case term.factor == -1:
				avo.VSUBPS(value, total, next)
			case term.factor > 0:
				avo.VMOVAPS(total, next)
				avo.VFMADD231PS(constant, value, next)
			default:
				avo.VMOVAPS(total, next)
				avo.VFNMADD231PS(constant, value, next)
			}
			total = next
		}
		values[sum.value] = total
		if sum.value >= firstOutput {
			avo.VMOVUPS(total, indexed(dst[sum.value-firstOutput], index, 4))
		}
	}
	avo.ADDQ(operand.U8(s.lanes), index)
	avo.JNZ(operand.LabelRef(name))
	finish()
}

func arithmeticAVX2() {
	avo.TEXT("arithmeticVector", avo.NOSPLIT, "func(op int, dst, a, b *float32, slope float32, n int)")
	parameter := func(name string) reg.Register { return avo.Load(avo.Param(name), avo.GP64()) }
	op, dst, a, b, n := parameter("op"), parameter("dst"), parameter("a"), parameter("b"), parameter("n")
	slope := avo.YMM()
	zero := avo.YMM()
	index := avo.GP64()
	avo.Load(avo.Param("slope"), slope.AsX())
	avo.VBROADCASTSS(slope.AsX(), slope)
	avo.VXORPS(zero, zero, zero)
	avo.XORQ(index, index)
	for kind := range opCount {
		name := fmt.Sprint("op", kind)
		when(op, kind, name, func() {
			avo.Label(name)
			for offset := 0; offset < 64; offset += 32 {
				x := avo.YMM()
				y := indexed(b, index, 4).Offset(offset)
				avo.VMOVUPS(indexed(a, index, 4).Offset(offset), x)
				operateAVX2(kind, x, y, slope, zero)
				avo.VMOVUPS(x, indexed(dst, index, 4).Offset(offset))
			}
			avo.ADDQ(operand.U8(16), index)
			avo.CMPQ(index, n)
			avo.JL(operand.LabelRef(name))
			finish()
		})
	}
	avo.RET()
}

// operateAVX2 replaces x with the operation's result.
func operateAVX2(kind int, x reg.VecVirtual, y operand.Mem, slope, zero reg.VecVirtual) {
	switch kind {
	case opAdd:
		avo.VADDPS(y, x, x)
	case opSubtract:
		avo.VSUBPS(y, x, x)
	case opMultiply:
		avo.VMULPS(y, x, x)
	case opDivide:
		avo.VDIVPS(y, x, x)
	case opSquareRoot:
		avo.VSQRTPS(x, x)
	case opGate:
		const greaterOrEqual = 0x1d
		whole, scaled := avo.YMM(), avo.YMM()
		avo.VMOVUPS(y, whole)
		avo.VMULPS(slope, whole, scaled)
		avo.VCMPPS(operand.U8(greaterOrEqual), zero, x, x)
		avo.VBLENDVPS(x, whole, scaled, x)
	}
}
