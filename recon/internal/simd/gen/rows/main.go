// Command rows writes the assembly of the row kernels. Each kernel is described
// once, for a small abstract machine that has an AVX2 and a NEON form.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

// scalar and vector are the numbers of a machine's registers, from 0.
// A machine has 10 scalar registers, and at least rowBytes / vectorBytes + 8 vector registers.
type (
	scalar int
	vector int
)

// machine emits instructions. Destinations come first; offsets are in bytes.
type machine interface {
	vectorBytes() int
	// function emits a function whose arguments arrive in scalars 0, 1, 2...
	function(name string, pointers, integers []string, body func())
	// repeat runs body counter times, at least once, and leaves counter at 0.
	repeat(counter scalar, body func())

	move(dst, src scalar)
	advance(dst, by scalar)
	advanceBy(dst scalar, bytes int)
	// address sets dst to base + 2^shift times the int32 at an offset from index.
	address(dst, base, index scalar, offset, shift int)

	load(dst vector, base scalar, offset int)
	store(base scalar, offset int, src vector)
	broadcast(dst vector, base scalar, offset int)
	zero(dst vector)
	add(dst, a, b vector)
	subtract(dst, a, b vector)
	multiply(dst, a, b vector)
	addProduct(dst, a, b vector)
	subtractProduct(dst, a, b vector)
	// addLoadedProduct is addProduct with a factor from memory.
	addLoadedProduct(dst, a vector, base scalar, offset int)
	// transpose transposes the square in the first vector registers, and may overwrite as many again. It returns the
	// register that holds the result's first row.
	transpose() vector

	write(path string) error
}

func main() {
	directory := flag.String("dir", ".", "where to write the assembly")
	flag.Parse()
	for name, m := range map[string]machine{"amd64": &avx2{code: build.NewContext()}, "arm64": &neon{}} {
		gather(m)
		scatter(m)
		combine(m)
		dot(m)
		transpose(m)
		sample(m)
		for radix := 2; radix <= 4; radix++ {
			butterflies(m, radix)
		}
		if err := m.write(*directory + "/rows_" + name + ".s"); err != nil {
			log.Fatal(err)
		}
	}
}
