package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// avx2 is the machine for x86 with AVX2 and FMA.
type avx2 struct {
	code   *build.Context
	labels int
}

var (
	gp  = []reg.Register{reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11}
	ymm = []reg.Register{
		reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7,
		reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15,
	}
)

func at(base scalar, offset int) operand.Mem { return operand.Mem{Base: gp[base], Disp: offset} }

func (m *avx2) vectorBytes() int { return 32 }

func (m *avx2) function(name string, pointers, integers []string, body func()) {
	m.code.Function(name)
	m.code.Attributes(attr.NOSPLIT)
	m.code.SignatureExpr(fmt.Sprintf("func(%s *float32, %s int)", strings.Join(pointers, ", "), strings.Join(integers, ", ")))
	for i, argument := range slices.Concat(pointers, integers) {
		m.code.Load(m.code.Param(argument), gp[i])
	}
	body()
	m.code.VZEROUPPER()
	m.code.RET()
}

func (m *avx2) repeat(counter scalar, body func()) {
	m.labels++
	label := fmt.Sprintf("loop%d", m.labels)
	m.code.Label(label)
	body()
	m.code.DECQ(gp[counter])
	m.code.JNZ(operand.LabelRef(label))
}

func (m *avx2) move(dst, src scalar)            { m.code.MOVQ(gp[src], gp[dst]) }
func (m *avx2) advance(dst, by scalar)          { m.code.ADDQ(gp[by], gp[dst]) }
func (m *avx2) advanceBy(dst scalar, bytes int) { m.code.ADDQ(operand.U32(bytes), gp[dst]) }

func (m *avx2) address(dst, base, index scalar, offset, shift int) {
	m.code.MOVLQSX(at(index, offset), gp[dst])
	m.code.SHLQ(operand.U8(shift), gp[dst])
	m.advance(dst, base)
}

func (m *avx2) load(dst vector, base scalar, offset int)  { m.code.VMOVUPS(at(base, offset), ymm[dst]) }
func (m *avx2) store(base scalar, offset int, src vector) { m.code.VMOVUPS(ymm[src], at(base, offset)) }
func (m *avx2) broadcast(dst vector, base scalar, offset int) {
	m.code.VBROADCASTSS(at(base, offset), ymm[dst])
}

func (m *avx2) zero(dst vector)                  { m.code.VXORPS(ymm[dst], ymm[dst], ymm[dst]) }
func (m *avx2) add(dst, a, b vector)             { m.code.VADDPS(ymm[b], ymm[a], ymm[dst]) }
func (m *avx2) subtract(dst, a, b vector)        { m.code.VSUBPS(ymm[b], ymm[a], ymm[dst]) }
func (m *avx2) multiply(dst, a, b vector)        { m.code.VMULPS(ymm[b], ymm[a], ymm[dst]) }
func (m *avx2) addProduct(dst, a, b vector)      { m.code.VFMADD231PS(ymm[b], ymm[a], ymm[dst]) }
func (m *avx2) subtractProduct(dst, a, b vector) { m.code.VFNMADD231PS(ymm[b], ymm[a], ymm[dst]) }
func (m *avx2) addLoadedProduct(dst, a vector, base scalar, offset int) {
	m.code.VFMADD231PS(at(base, offset), ymm[a], ymm[dst])
}

func (m *avx2) transpose() vector {
	for i := 0; i < 8; i += 2 {
		m.code.VUNPCKLPS(ymm[i+1], ymm[i], ymm[8+i])
		m.code.VUNPCKHPS(ymm[i+1], ymm[i], ymm[9+i])
	}
	for i := 0; i < 8; i += 4 {
		for j := range 2 {
			m.code.VUNPCKLPD(ymm[10+i+j], ymm[8+i+j], ymm[i+2*j])
			m.code.VUNPCKHPD(ymm[10+i+j], ymm[8+i+j], ymm[i+2*j+1])
		}
	}
	for i := range 4 {
		m.code.VPERM2F128(operand.U8(0x20), ymm[4+i], ymm[i], ymm[8+i])
		m.code.VPERM2F128(operand.U8(0x31), ymm[4+i], ymm[i], ymm[12+i])
	}
	return 8
}

func (m *avx2) write(path string) error {
	file, err := m.code.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "gen/rows"}).Print(file)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
