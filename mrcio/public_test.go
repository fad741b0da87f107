package mrcio

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

// publicFiles returns a folder of files that other programs wrote, or skips the test.
func publicFiles(t *testing.T, kind string) string {
	if os.Getenv("UNWEDGE_SHARED") == "" {
		t.Skip("UNWEDGE_SHARED is not set")
	}
	return filepath.Join(os.Getenv("UNWEDGE_SHARED"), "data", kind) + string(filepath.Separator)
}

// The statistics are those that the Python package mrcfile gives.
func TestPublicMRCFiles(t *testing.T) {
	folder := publicFiles(t, "mrc")
	for name, want := range map[string][]float64{ // x, y, z, minimum, maximum, mean
		"EMD-3197.map":                    {20, 20, 20, -4.13375, 5.57674, 0.78361},
		"EMD-3197.map.bz2":                {20, 20, 20, -4.13375, 5.57674, 0.78361},
		"EMD-3001.map":                    {43, 25, 73, -0.36814, 0.72161, 0.00053},
		"emd_3001.map.gz":                 {43, 25, 73, -0.36814, 0.72161, 0.00053},
		"bigendian_digitalmicrograph.mrc": {10, 2, 1, -21.38634, 0.78197, -7.70119},
		"fei2_mode6_HAADFscan.mrc":        {16, 16, 1, 3923, 9399, 6066.19922},
		"float16.mrc":                     {64, 64, 1, -4.33984, 3.82031, 0.04113},
		"imod_mode1_tomo_crop.mrc":        {40, 30, 20, -27, 23, -0.63113},
		"mode0_3pqr.ccp4":                 {100, 69, 59, -128, 127, -36.39136},
		"mode0_blob_detect.rec":           {22, 32, 27, 19, 55, 36.50047},
		"portal_signed_ints.mrc":          {4, 4, 4, -128, 127, -0.5},
		"portal_unsigned_ints.mrc":        {4, 4, 4, 0, 255, 127.5},
	} {
		v := must(Read(folder + name))
		stats := v.Stats()
		if got := []float64{float64(v.NX), float64(v.NY), float64(v.NZ), stats.Min, stats.Max, stats.Mean}; !near(got, want, 1e-5) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	fei := must(ReadHeader(folder + "fei2_mode6_HAADFscan.mrc"))
	if !near(fei.TiltAngles, []float64{0.008116}, 1e-6) || fei.Voltage != 300 || math.Abs(fei.VoxelSize[0]-56.79) > 0.01 {
		t.Errorf("got %+v", fei)
	}
	for name, width := range map[string]int{"header_only.mrc": 32, "serialem_exthdr_header_only.st": 512} {
		if got := must(ReadHeader(folder + name)).NX; got != width {
			t.Errorf("%s: got a width of %d", name, got)
		}
		checkRefusal(t, Read, folder+name, "cut off")
	}
}

func near(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

func TestPublicSidecars(t *testing.T) {
	folder := publicFiles(t, "sidecars")
	list := func(name string) []float64 { return must(ReadAngles(folder + name)) }
	aln, mdoc := must(ReadAreTomo(folder+"aretomo3_Position_5_4.aln")), must(ReadMdoc(folder+"serialem_TS_01.mrc.mdoc"))
	ebic, tilts := must(ReadMdoc(folder+"serialem4_ebic.mdoc")), must(ReadTilts(folder+"aretomo3_TLT.txt"))
	xf := must(ReadTransforms(folder + "imod1_tilt_1.xf"))
	span := func(angles []float64) []float64 {
		return []float64{float64(len(angles)), slices.Min(angles), slices.Max(angles)}
	}
	for i, pair := range [][2][]float64{
		{span(list("etomo_TS_001.rawtlt")), {40, -60, 56.99}},
		{span(list("etomo_TS_001.tlt")), {40, -57.12, 59.84}},
		{span(list("fei_HAADF.rawtlt")), {77, -76, 76}},
		{span(list("imod1_tilt_1.tlt")), {59, -52.24, 63.76}},
		{span(list("pytom_multi_column.rawtlt")), {35, -51, 51}},
		{append(span(tilts.Angles), float64(tilts.Order[0]), tilts.Doses[0]), {31, -45.01, 44.99, 30, 1.49}},
		{append(span(aln.Angles), float64(aln.RawSize[0])), {31, -45.02, 44.98, 4096}},
		{append(span(mdoc.Angles), *mdoc.TiltAxis, mdoc.PixelSize, float64(len(mdoc.Order))), {41, -60, 60, 85.3, 5.4, 41}},
		{append(span(ebic.Angles), *ebic.TiltAxis, ebic.PixelSize, ebic.Voltage), {11, -12.01, 17.99, 83.8, 1.94, 300}},
		{{float64(len(xf)), xf[0].A[0][1], xf[0].D[1]}, {59, -0.9834202, 69.816}},
	} {
		if !near(pair[0], pair[1], 0.006) {
			t.Errorf("case %d: got %v, want %v", i, pair[0], pair[1])
		}
	}
	want := &TiltCom{
		Input: "mka2018-10-01-1_ali.mrc", Output: "mka2018-10-01-1_full_rec.mrc", TiltFile: "mka2018-10-01-1.tlt",
		XTiltFile: "mka2018-10-01-1.xtilt",
		Binning:   4, FullImage: [2]int{3708, 3832}, SubsetStart: [2]int{-2, 0}, Thickness: 2000, Log: new(0.0),
	}
	if got := must(ReadTiltCom(folder + "imod1_tilt.com")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	checkRefusal(t, ReadAreTomo, folder+"aretomo_darkframes_abridged.aln", "abridged")
	checkRefusal(t, ReadMdoc, folder+"serialem_frameset_not_tiltseries.mdoc", "movie frames")
	checkRefusal(t, ReadMdoc, folder+"serialem_montage_not_tiltseries.mdoc", "montage")
	checkRefusal(t, ReadTiltCom, folder+"imod1_newst.com", "none of the entries")
}

func TestPublicDefocusFiles(t *testing.T) {
	folder := publicFiles(t, "ctf")
	for name, want := range map[string][]float64{ // rows; the last one's defocus, astigmatism, azimuth and phase shift
		"imod_v2.defocus":  {35, 33540, 0, 0, 0},
		"imod_v3.defocus":  {3, 16600, 1600, 10, 72},
		"aretomo3_CTF.txt": {3, 20058.85, 1179.2, 77.32, 0},
	} {
		rows := must(ReadDefocus(folder + name)).Rows
		last := rows[len(rows)-1]
		if got := []float64{float64(len(rows)), last.Mean, last.Astigmatism, last.Azimuth, last.PhaseShift}; !near(got, want, 1e-6) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
