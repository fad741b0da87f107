package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

type neonFile struct{ strings.Builder }

// instruction is an operation on four floats for which Go's assembler has no name.
type instruction struct {
	name string
	code uint32
}

var (
	fadd      = instruction{"fadd", 0x4e20d400}
	fsub      = instruction{"fsub", 0x4ea0d400}
	fmul      = instruction{"fmul", 0x6e20dc00}
	fdiv      = instruction{"fdiv", 0x6e20fc00}
	fsqrt     = instruction{"fsqrt", 0x6ea1f800}
	fcmgeZero = instruction{"fcmge #0", 0x6ea0c800}
)

func (f *neonFile) emit(format string, numbers ...int) {
	for _, number := range numbers {
		format = strings.Replace(format, "%d", fmt.Sprint(number), 1)
	}
	f.WriteString("\t" + format + "\n")
}

func (f *neonFile) label(name string) { f.WriteString(name + ":\n") }

// encode emits v[d] = v[n] op v[m]. With one operand, m is 0.
func (f *neonFile) encode(op instruction, d, n, m int) {
	fmt.Fprintf(f, "\tWORD $0x%08x // %s v%d, v%d, v%d\n", op.code|uint32(m<<16|n<<5|d), op.name, d, n, m)
}

// when emits code that runs body only if a register equals want. The body must end in a return.
func (f *neonFile) when(register, want int, name string, body func()) {
	f.emit("CMP $%d, R%d", want, register)
	f.emit("BNE not_" + name)
	body()
	f.label("not_" + name)
}

// vectorList returns the assembler's name for count consecutive registers.
func vectorList(first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("V%d.S4", first+i)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (f *neonFile) product() {
	f.WriteString("\nTEXT ·productVector(SB), NOSPLIT, $0-8\n")
	f.emit("MOVD blocks+0(FP), R0")
	for register, field := range []int{fieldC, fieldA, fieldARow, fieldAStep, fieldBStep, fieldCRow, fieldCount, fieldRows, fieldColumns} {
		f.emit("MOVD %d(R0), R%d", field, register+1)
	}
	for _, columns := range []int{16, 8} {
		f.when(9, columns, fmt.Sprint("width", columns), func() {
			for rows := maxBlockRows; rows > 0; rows-- {
				name := fmt.Sprintf("block%dx%d", rows, columns)
				f.when(8, rows, name, func() { f.block(rows, columns/4, name) })
			}
		})
	}
	f.emit("RET")
}

// block emits the loop for blocks of rows x vectors sums. It expects c, a, aRow, aStep, bStep, cRow and the count in R1 to R7.
func (f *neonFile) block(rows, vectors int, name string) {
	const firstA, bValues, aValues = 19, 24, 28 // R19 on: a pointer for each row of a
	f.label(name)
	for i := range rows * vectors {
		f.emit("VEOR V%d.B16, V%d.B16, V%d.B16", i, i, i)
	}
	f.emit("MOVD %d(R0), R10", fieldSegments)
	f.emit("MOVD %d(R0), R11", fieldSegmentCount)
	f.label(name + "_segment")
	f.emit("LDP.P 16(R10), (R12, R13)")
	f.emit("ADD R12<<2, R2, R%d", firstA)
	for i := 1; i < rows; i++ {
		f.emit("ADD R3, R%d, R%d", firstA+i-1, firstA+i)
	}
	f.emit("MOVD %d(R0), R14", fieldB)
	f.emit("ADD R13<<2, R14, R14")
	f.emit("MOVD %d(R0), R15", fieldK)
	f.label(name + "_k")
	f.emit("VLD1.P (R14)(R5), " + vectorList(bValues, vectors))
	for i := range rows {
		f.emit("VLD1R.P (R%d)(R4), [V%d.S4]", firstA+i, aValues+i%4)
		for j := range vectors {
			f.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", aValues+i%4, bValues+j, i*vectors+j)
		}
	}
	f.emit("SUBS $1, R15")
	f.emit("BNE " + name + "_k")
	f.emit("SUBS $1, R11")
	f.emit("BNE " + name + "_segment")
	f.emit("MOVBU %d(R0), R12", fieldAccumulate)
	f.emit("CBZ R12, " + name + "_store")
	f.emit("MOVD R1, R12")
	for i := range rows {
		f.emit("VLD1.P (R12)(R6), " + vectorList(bValues, vectors))
		for j := range vectors {
			f.encode(fadd, i*vectors+j, i*vectors+j, bValues+j)
		}
	}
	f.label(name + "_store")
	for i := range rows {
		f.emit("VST1.P " + vectorList(i*vectors, vectors) + ", (R1)(R6)")
		f.emit("ADD R3, R2")
	}
	f.emit("SUBS $1, R7")
	f.emit("BNE " + name)
	f.emit("RET")
}

func (f *neonFile) transform() {
	f.WriteString("\nTEXT ·transformVector(SB), NOSPLIT, $0-32\n")
	f.emit("MOVD kind+0(FP), R12")
	f.emit("MOVD dst+8(FP), R13")
	f.emit("MOVD src+16(FP), R14")
	f.emit("MOVD n+24(FP), R15")
	for i := range 6 {
		f.emit("MOVD %d(R14), R%d", i*sliceHeaderBytes, i)
		f.emit("MOVD %d(R13), R%d", i*sliceHeaderBytes, 6+i)
	}
	for i, recipe := range recipes() {
		name := fmt.Sprint("transform", i)
		f.when(12, i, name, func() { f.recipe(recipe, name) })
	}
	f.emit("RET")
}

// recipe emits a transform. It keeps each value in the register of the same number, and the constants in the registers after them.
func (f *neonFile) recipe(r recipe, name string) {
	const firstConstant = firstOutput + 6
	constants := append(r.constants(), 1)
	for i, value := range constants {
		f.emit("MOVD $%d, R19", int(math.Float32bits(value)))
		f.emit("VDUP R19, V%d.S4", firstConstant+i)
	}
	f.label(name)
	for i := range r.inputs {
		f.emit("VLD1.P 16(R%d), [V%d.S4]", i, i)
	}
	for _, sum := range r.sums {
		for i, term := range sum.terms {
			constant := firstConstant + slices.Index(constants, term.constant(i == 0))
			switch {
			case i == 0:
				f.encode(fmul, sum.value, term.value, constant)
			case term.factor > 0:
				f.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", constant, term.value, sum.value)
			default:
				f.emit("VFMLS V%d.S4, V%d.S4, V%d.S4", constant, term.value, sum.value)
			}
		}
		if sum.value >= firstOutput {
			f.emit("VST1.P [V%d.S4], 16(R%d)", sum.value, 6+sum.value-firstOutput)
		}
	}
	f.emit("SUBS $4, R15")
	f.emit("BNE " + name)
	f.emit("RET")
}

func (f *neonFile) arithmetic() {
	const b, scaled, slope = 4, 8, 9
	f.WriteString("\nTEXT ·arithmeticVector(SB), NOSPLIT, $0-48\n")
	f.emit("MOVD op+0(FP), R0")
	f.emit("MOVD dst+8(FP), R1")
	f.emit("MOVD a+16(FP), R2")
	f.emit("MOVD b+24(FP), R3")
	f.emit("FMOVS slope+32(FP), F%d", slope)
	f.emit("VDUP V%d.S[0], V%d.S4", slope, slope)
	f.emit("MOVD n+40(FP), R4")
	for kind := range opCount {
		name := fmt.Sprint("op", kind)
		f.when(0, kind, name, func() {
			f.label(name)
			f.emit("VLD1.P 64(R2), " + vectorList(0, 4))
			f.emit("VLD1.P 64(R3), " + vectorList(b, 4))
			for x := range 4 {
				switch kind {
				case opSquareRoot:
					f.encode(fsqrt, x, x, 0)
				case opGate:
					f.encode(fmul, scaled, b+x, slope)
					f.encode(fcmgeZero, x, x, 0)
					f.emit("VBSL V%d.B16, V%d.B16, V%d.B16", scaled, b+x, x)
				default:
					f.encode([]instruction{fadd, fsub, fmul, fdiv}[kind], x, x, b+x)
				}
			}
			f.emit("VST1.P " + vectorList(0, 4) + ", 64(R1)")
			f.emit("SUBS $16, R4")
			f.emit("BNE " + name)
			f.emit("RET")
		})
	}
	f.emit("RET")
}
