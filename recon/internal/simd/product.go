package simd

import "unsafe"

//go:generate go -C gen run ./network -out ../network_amd64.s -neon ../network_arm64.s -pkg simd

// Product describes a matrix product whose sum runs over several stretches of memory:
//
//	c[i*CRow+j] = Σ over Segments s, Σ over k < K, of a[s.A+i*ARow+k*AStep] * b[s.B+k*BStep+j]
//
// for i < M and j < N. Every form of convolution reduces to it. Strides and offsets count floats and are never negative.
type Product struct {
	M, N, K     int
	ARow, AStep int
	BStep, CRow int
	Segments    []Segment // nil means one segment at the start
	Accumulate  bool      // add to c
	Ahead       *Ahead    // may be nil
}

// Segment is where one stretch of a [Product]'s sum starts in each factor.
type Segment struct{ A, B int }

// These many rows of sums fit in the vector registers.
const (
	maxBlockRows = 6  // with 16 sums a row
	maxWideRows  = 12 // with 32 sums a row, in AVX-512
)

// productBlocks is a column of equal blocks. The assembly knows its layout.
type productBlocks struct {
	c, a, b                  *float32
	segments                 *Segment
	segmentCount, k          int
	aRow, aStep, bStep, cRow int // bytes
	rows, columns, count     int // count blocks of rows x columns, which are one or two vectors
	ahead                    *Ahead
	accumulate               bool
}

var wholeFactors = []Segment{{}}

// Run computes the product. Each sum is taken in the same order whatever M is.
func (p *Product) Run(c, a, b []float32) {
	if p.M == 0 || p.N == 0 {
		return
	}
	segments := p.Segments
	if segments == nil {
		segments = wholeFactors
	}
	done := 0
	if useVector && p.K > 0 && len(segments) > 0 {
		done = p.N &^ 7
		p.runVector(c, a, b, segments, done)
	}
	if done < p.N {
		p.runGo(c, a, b, segments, done)
	}
}

func (p *Product) runVector(c, a, b []float32, segments []Segment, columns int) {
	lastA, lastB := (p.M-1)*p.ARow+(p.K-1)*p.AStep, (p.K-1)*p.BStep+p.N-1
	for _, segment := range segments {
		_, _ = a[segment.A:][lastA], b[segment.B:][lastB]
	}
	_ = c[(p.M-1)*p.CRow+p.N-1]
	call := productBlocks{
		segments: &segments[0], segmentCount: len(segments), k: p.K, accumulate: p.Accumulate, ahead: p.Ahead,
		aRow: 4 * p.ARow, aStep: 4 * p.AStep, bStep: 4 * p.BStep, cRow: 4 * p.CRow,
	}
	wideColumns := 0
	if useWide {
		wideColumns = columns &^ 15
		p.runBlocks(&call, c, a, b, 0, wideColumns, true)
	}
	if wideColumns < columns {
		p.runBlocks(&call, c, a, b, wideColumns, columns, false)
	}
}

// runBlocks computes the columns from first to before end.
func (p *Product) runBlocks(call *productBlocks, c, a, b []float32, first, end int, wide bool) {
	// The blocks are nearly equal in height, since a last block of one or two rows would wait on the latency of FMA.
	blocks, width := int(uint32(p.M+maxBlockRows-1)/maxBlockRows), 16
	if wide {
		blocks, width = int(uint32(p.M+maxWideRows-1)/maxWideRows), 32
	}
	height := int(uint32(p.M) / uint32(blocks))
	taller := p.M - height*blocks
	split := taller * (height + 1)
	for j := first; j < end; j += width {
		call.b = &b[j]
		call.columns = min(width, end-j)
		if taller > 0 {
			call.c, call.a, call.rows, call.count = &c[j], &a[0], height+1, taller
			call.run(wide)
		}
		call.c, call.a, call.rows, call.count = &c[split*p.CRow+j], &a[split*p.ARow], height, blocks-taller
		call.run(wide)
	}
}

func (b *productBlocks) run(wide bool) {
	if wide {
		productWide(b)
	} else {
		productVector(b)
	}
}

func (p *Product) runGo(c, a, b []float32, segments []Segment, firstColumn int) {
	for i := range p.M {
		sums := c[i*p.CRow+firstColumn : i*p.CRow+p.N]
		if !p.Accumulate {
			clear(sums)
		}
		for _, segment := range segments {
			for k := range p.K {
				factor := a[segment.A+i*p.ARow+k*p.AStep]
				for j, value := range b[segment.B+k*p.BStep+firstColumn:][:len(sums)] {
					sums[j] += factor * value
				}
			}
		}
	}
}

// aheadFloats is how much memory one entry of the queue covers: eight cache lines.
const aheadFloats = 128

// Ahead is a queue of memory to prefetch. A [Product] leaves the memory bus idle, so it fetches a little of the queue with each segment
// of each block. Prefetching changes no result. Only the x86 kernels do it, and they know this struct's layout.
type Ahead struct {
	next, count int
	places      [768]uintptr
}

// Reset empties the queue.
func (a *Ahead) Reset() { a.next, a.count = 0, 0 }

// Add queues the memory, or as much of it as fits.
func (a *Ahead) Add(memory []float32) {
	count := a.count
	for i := 0; i < len(memory) && count < len(a.places); i += aheadFloats {
		a.places[count] = uintptr(unsafe.Pointer(&memory[i]))
		count++
	}
	a.count = count
}
