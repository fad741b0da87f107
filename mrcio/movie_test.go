package mrcio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// tiffOf builds a little-endian TIFF with one strip a page. The tags overrule those of a plain page of bytes.
func tiffOf(width, height int, tags map[int]int, description string, strips ...[]byte) []byte {
	const ascii, long = 2, 4
	file := []byte("II*\x00\x00\x00\x00\x00" + description + "     ")
	linkAt := 4
	for _, strip := range strips {
		all := map[int]int{tagWidth: width, tagHeight: height, tagBitsPerSample: 8, tagStripOffsets: len(file), tagStripBytes: len(strip)}
		maps.Copy(all, tags)
		textBytes := uint32(len(description) + 5)
		entries := []tiffEntry{{tagDescription, ascii, textBytes, 8}, {tagEERMetadata, ascii, textBytes, 8}}
		for _, tag := range slices.Sorted(maps.Keys(all)) {
			entries = append(entries, tiffEntry{uint16(tag), long, 1, uint32(all[tag])})
		}
		file = append(file, strip...)
		binary.LittleEndian.PutUint32(file[linkAt:], uint32(len(file)))
		file = binary.LittleEndian.AppendUint16(file, uint16(len(entries)))
		file = must(binary.Append(file, binary.LittleEndian, entries))
		linkAt = len(file)
		file = append(file, 0, 0, 0, 0)
	}
	return file
}

// eerStrip encodes electrons in rising pixels, with runs of 7 bits and places of 4.
func eerStrip(pixels int, hits []int) (strip []byte) {
	bit := 0
	put := func(value, bits int) {
		for i := range bits {
			if bit%8 == 0 {
				strip = append(strip, 0)
			}
			strip[bit/8] |= byte(value >> i & 1 << (bit % 8))
			bit++
		}
	}
	next := 0
	for _, hit := range append(hits, pixels) {
		for ; hit-next >= 127; next += 127 {
			put(127, 7)
		}
		put(hit-next, 7)
		put(0, 4)
		next = hit + 1
	}
	return strip
}

func sumOfFrames(path string, first, count int) ([]float32, error) {
	movie, err := OpenMovie(path)
	if err != nil {
		return nil, err
	}
	defer movie.closer.(*os.File).Close()
	sum := make([]float32, movie.Header.NX*movie.Header.NY)
	return sum, movie.AddFrames(sum, first, min(count, movie.Header.NZ))
}

func wholeSum(path string) ([]float32, error) { return sumOfFrames(path, 0, math.MaxInt) }

func total(values []float32) (sum float64) {
	for _, value := range values {
		sum += float64(value)
	}
	return sum
}

// The Python package tifffile wrote these files, as gain (50 page + 7 row + column²) + offset.
func TestTIFFsOpenAsStacksAndAsMovies(t *testing.T) {
	for name, scale := range map[string][2]float32{
		"lzw_uint8.tif": {1, 100}, "lzw_int16_big_endian.tif": {100, -3000}, "deflate_uint16_bigtiff.tif": {600, 0},
		"deflate_float32.tif": {0.25, -1}, "plain_int8.tif": {1, -50},
	} {
		want := NewVolume(6, 5, 2)
		for i := range want.Data {
			page, row, column := i/30, 4-i/6%5, i%6
			want.Data[i] = scale[0]*float32(50*page+7*row+column*column) + scale[1]
		}
		path := filepath.Join("testdata", name)
		if got := must(Read(path)); got.NX != 6 || !slices.Equal(got.Data, want.Data) {
			t.Errorf("%s as a stack: got %v, want %v", name, got, want)
		}
		if got := must(sumOfFrames(path, 1, 1)); !slices.Equal(got, want.Section(1)) {
			t.Errorf("%s as a movie: got %v, want %v", name, got, want.Section(1))
		}
	}
}

func TestAnExportedTIFFComesBack(t *testing.T) {
	path, volume := filepath.Join(t.TempDir(), "out.tif"), tinyRamp()
	volume.VoxelSize = 12.5
	must(0, WriteConverted(path, volume, "a ramp", Conversion{}))
	if got := must(Read(path)); !slices.Equal(got.Data, volume.Data) || math.Abs(got.VoxelSize-12.5) > 1e-3 {
		t.Errorf("got %v, want %v", got, volume)
	}
}

func TestFourBitsInATIFF(t *testing.T) {
	nibbles := tiffOf(3, 1, map[int]int{tagBitsPerSample: 4}, "", []byte{0x12, 0x30})
	if got := must(wholeSum(saved(t, nibbles))); !slices.Equal(got, []float32{1, 2, 3}) {
		t.Errorf("samples of four bits: got %v", got)
	}
	source := rand.NewPCG(1, 2)
	draw := func(mean float64) byte { return byte(distuv.Poisson{Lambda: mean, Src: source}.Rand()) }
	for name, test := range map[string]struct {
		sample func() byte
		width  int
	}{
		"packed":        {func() byte { return draw(0.8) | draw(0.8)<<4 }, 200},
		"packed sparse": {func() byte { return draw(0.1) | draw(0.1)<<4 }, 200},
		"counts":        {func() byte { return draw(0.8) }, 100},
		"many counts":   {func() byte { return draw(17) }, 100},
		"scaled by 16":  {func() byte { return 16 * draw(0.8) }, 100},
		"scaled by 17":  {func() byte { return 17 * draw(0.8) }, 100},
		"uniform":       {func() byte { return byte(source.Uint64()) }, 100},
		"blank":         {func() byte { return 0 }, 100},
	} {
		strip := make([]byte, 100*100)
		for i := range strip {
			strip[i] = test.sample()
		}
		got := must(wholeSum(saved(t, tiffOf(100, 100, nil, "", strip))))
		if len(got) != 100*test.width || test.width == 200 && got[99*200+1] != float32(strip[0]>>4) {
			t.Errorf("%s: read %d pixels a row, want %d", name, len(got)/100, test.width)
		}
	}
}

func TestEERFramesAddUpAcrossBands(t *testing.T) {
	const width, height, frames = 300, 250, 70
	random := rand.New(rand.NewPCG(3, 4))
	want := make([]float32, width*height)
	var strips [][]byte
	for range frames {
		var hits []int
		for pixel := range want {
			if random.IntN(100) == 0 || pixel == len(want)-1 {
				hits = append(hits, pixel)
				want[(height-1-pixel/width)*width+pixel%width]++
			}
		}
		strips = append(strips, eerStrip(len(want), hits))
	}
	path := saved(t, tiffOf(width, height, map[int]int{tagCompression: compressedEER7}, "", strips...))
	if got := must(wholeSum(path)); !slices.Equal(got, want) {
		t.Errorf("counted %g electrons, want %g in their pixels", total(got), total(want))
	}
	checkRefusal(t, Read, path, "EER movie")
}

func TestMRCMovies(t *testing.T) {
	file := newRawFile(binary.LittleEndian, 3, 2, 2, 101).add([]byte{0x21, 0x03, 0x54, 0x06, 0x11, 0x01, 0x22, 0x02})
	for name, test := range map[string]struct {
		contents []byte
		want     []float32
	}{
		"plain":       {slices.Clone(file.bytes), []float32{2, 3, 4, 6, 7, 8}},
		"compressed":  {gzipped(file.bytes), []float32{2, 3, 4, 6, 7, 8}},
		"upside down": {file.set(68, int32(-2)).bytes, []float32{6, 7, 8, 2, 3, 4}},
	} {
		if got := must(wholeSum(saved(t, test.contents))); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestSerialEMsTitleGivesTheOrientations(t *testing.T) {
	for title, want := range map[string][2]Orientation{"scaled by 1.00  r/f 7\n  gain.dm4": {7, 0}, "r/f 0 need 5": {0, 5}, "": {}} {
		contents := tiffOf(1, 1, nil, title, []byte{0})
		applied, needed := must(newMovie(bytes.NewReader(contents), int64(len(contents)))).Orientations()
		if [2]Orientation{applied, needed} != want {
			t.Errorf("%q: got %d and %d, want %v", title, applied, needed, want)
		}
	}
}

func TestOrientations(t *testing.T) {
	image := []float32{1, 2, 3, 4, 5, 6} // The bottom row comes first.
	for o, want := range [Orientations][]float32{
		{1, 2, 3, 4, 5, 6}, {4, 1, 5, 2, 6, 3}, {6, 5, 4, 3, 2, 1}, {3, 6, 2, 5, 1, 4},
		{3, 2, 1, 6, 5, 4}, {6, 3, 5, 2, 4, 1}, {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6},
	} {
		got, back := make([]float32, 6), make([]float32, 6)
		Orientation(o).Apply(got, image, 3, 2)
		width, height := Orientation(o).Size(3, 2)
		Orientation(o).Inverse().Apply(back, got, width, height)
		if !slices.Equal(got, want) || !slices.Equal(back, image) {
			t.Errorf("%d: got %v and back %v, want %v", o, got, back, want)
		}
	}
}

func damagedMovies() map[string][][]byte {
	sound := tiffOf(4, 2, nil, "", make([]byte, 8), make([]byte, 8))
	looped := slices.Clone(sound)
	copy(looped[len(looped)-4:], looped[4:8])
	eer := map[int]int{tagCompression: compressedEER7}
	deflated := must(os.ReadFile("testdata/deflate_uint16_bigtiff.tif"))
	deflated[bytes.Index(deflated, []byte{0x78, 0x9c})+8] ^= 1
	return map[string][][]byte{
		"cut off": {
			sound[:len(sound)-10], tiffOf(4, 2, map[int]int{tagStripBytes: 1 << 30}, "", make([]byte, 8)),
			tiffOf(4, 2, eer, `<item name="numberOfFrames">2</item>`, eerStrip(8, nil)),
			newRawFile(binary.LittleEndian, 4096, 4096, 8, 0).bytes,
		},
		"impossible size": {tiffOf(1<<20, 1<<20, nil, "", make([]byte, 8)), tiffOf(0, 2, nil, "", nil)},
		"too few bytes": {
			tiffOf(16000, 16000, map[int]int{tagCompression: compressedLZW}, "", make([]byte, 8)),
			tiffOf(16000, 16000, eer, "", make([]byte, 8)),
			tiffOf(4, 2, map[int]int{tagRowsPerStrip: 1}, "", make([]byte, 8)),
		},
		"claim more bytes":    {tiffOf(20, 20, map[int]int{tagStripOffsets: 0, tagStripBytes: 400}, "", make([][]byte, 9)...)},
		"loop":                {looped},
		"compression 7":       {tiffOf(4, 2, map[int]int{tagCompression: 7}, "", make([]byte, 8))},
		"in colour":           {tiffOf(4, 2, map[int]int{tagSamplesPerPixel: 3}, "", make([]byte, 24))},
		"64 bits":             {tiffOf(1, 1, map[int]int{tagBitsPerSample: 64}, "", make([]byte, 8))},
		"past its last pixel": {tiffOf(4, 2, eer, "", eerStrip(20, nil))},
		"before its last":     {tiffOf(10, 10, eer, "", eerStrip(20, []int{3}))},
		"fields of 99":        {tiffOf(4, 2, map[int]int{tagCompression: compressedEER, tagEERRunBits: 99}, "", make([]byte, 99))},
		"damaged":             {deflated, tiffOf(4, 2, map[int]int{tagCompression: compressedLZW}, "", []byte{255, 255, 255})},
	}
}

func TestDamagedMoviesAreRefused(t *testing.T) {
	for cause, files := range damagedMovies() {
		for _, contents := range files {
			checkRefusal(t, wholeSum, saved(t, contents), cause)
		}
	}
}

func FuzzMovie(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.tif")) {
		f.Add(must(os.ReadFile(path)))
	}
	for _, files := range damagedMovies() {
		f.Add(files[0])
	}
	f.Add(tiffOf(30, 20, map[int]int{tagCompression: compressedEER7}, "", eerStrip(600, []int{5, 300, 599})))
	f.Fuzz(func(t *testing.T, raw []byte) {
		movie, err := newMovie(bytes.NewReader(raw), int64(len(raw)))
		if err != nil || movie.InOrder {
			return
		}
		h := movie.Header
		if h.NX*h.NY*h.NZ > 40000*len(raw) || !allFinite(h.VoxelSize[:]...) {
			t.Fatalf("accepted %+v in %d bytes", h, len(raw))
		}
		sum := make([]float32, h.NX*h.NY)
		if movie.AddFrames(sum, 0, h.NZ) == nil && movie.IsEER && total(sum) > float64(8*len(raw)) {
			t.Fatalf("%d bytes gave %g electrons", len(raw), total(sum))
		}
	})
}

// The values are those that the Python packages tifffile and imagecodecs give.
func TestPublicMovies(t *testing.T) {
	folder := publicFiles(t, "movies")
	frameTotals := func(name string, frames int) (totals []float64) {
		for frame := range frames {
			totals = append(totals, total(must(sumOfFrames(folder+name, frame, 1))))
		}
		return totals
	}
	for _, name := range []string{"lzw8.tif", "deflate8.tif", "lzw_packed4.tif"} {
		first := must(sumOfFrames(folder+name, 0, 1))
		if got := frameTotals(name, 3); !slices.Equal(got, []float64{7384, 7404, 7315}) || len(first) != 96*64 ||
			!slices.Equal(first[63*96:][:6], []float32{2, 0, 0, 0, 0, 1}) {
			t.Errorf("%s: %d pixels a frame, summing to %v", name, len(first), got)
		}
	}
	for name, want := range map[string]struct {
		totals []float64
		first  [][2]float64
	}{
		"c65001.eer": {[]float64{145, 154, 175, 167}, [][2]float64{{151. / 4, 0}, {457. / 4, 0}, {26. / 4, 2. / 4}}},
		"c65002.eer": {[]float64{172, 171, 143, 156}, [][2]float64{{176. / 2, 2. / 2}, {35. / 2, 5. / 2}, {143. / 2, 5. / 2}}},
	} {
		movie := must(OpenMovie(folder + name))
		electrons := must(movie.Electrons(0))
		slices.SortStableFunc(electrons, func(a, b [2]float64) int { return cmp.Compare(a[1], b[1]) })
		first := electrons[:3]
		if got := frameTotals(name, 4); !slices.Equal(got, want.totals) || !slices.Equal(first, want.first) || movie.Header.NX != 128 {
			t.Errorf("%s: got %v electrons, the first at %v; want %v", name, got, first, want)
		}
		must(0, movie.Close())
	}
	gain := must(ReadGain(folder + "float32_nonsquare.dm4"))
	if gain.NX != 128 || gain.NY != 64 || total(gain.Data) != 520192 || !slices.Equal(gain.Data[63*128:][:3], []float32{0, 1, 2}) {
		t.Errorf("the DM4 image is %d x %d, and sums to %g", gain.NX, gain.NY, total(gain.Data))
	}
	lines := must(splitLines(must(os.ReadFile(folder + "frame_set_multiple.mdoc"))))
	block := mdocBlock{}
	for _, line := range lines {
		key, value := splitMdocLine(line)
		line.text = value
		block[key] = line
	}
	exposure := readExposures(nil, []mdocView{{block, 0}})[0]
	if exposure.Frames != 243 || math.Abs(block.frameDoses()-243*0.63882) > 1e-9 {
		t.Errorf("the movie's .mdoc gives %+v and %g e/Å²", exposure, block.frameDoses())
	}
}

func BenchmarkEER(b *testing.B) {
	const side, frames = 4096, 32
	random := rand.New(rand.NewPCG(5, 6))
	var hits []int
	for pixel := 0; pixel < side*side; pixel += 1 + int(30*random.ExpFloat64()) {
		hits = append(hits, pixel)
	}
	strips := slices.Repeat([][]byte{eerStrip(side*side, hits)}, frames)
	file := tiffOf(side, side, map[int]int{tagCompression: compressedEER7}, "", strips...)
	movie := must(newMovie(bytes.NewReader(file), int64(len(file))))
	sum := make([]float32, side*side)
	for b.Loop() {
		must(0, movie.AddFrames(sum, 0, frames))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*frames*len(hits)), "ns/electron")
}
