package main

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unwedge/unwedge/recon/setting"
)

// writeBlobs streams a stack of a few noisy blobs, and its angles. With no angles it is a tomogram.
func writeBlobs(t testing.TB, path string, nx, ny, nz int, angles bool) {
	file, err := os.Create(path)
	must(t, err)
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, uint64(len(path))))
	_, err = out.Write(mrcHeader(nx, ny, nz))
	must(t, err)
	var list strings.Builder
	profile, row := make([]float32, nx), make([]float32, nx)
	for z := range nz {
		degrees := -60 + 120*float64(z)/float64(nz-1)
		fmt.Fprintf(&list, "%.4f\n", degrees)
		for x := range profile {
			u := (float64(x) - float64(nx)/2 - 5*math.Sin(degrees*math.Pi/180)) / float64(nx)
			profile[x] = float32(math.Exp(-200*u*u) + math.Exp(-2000*(u-0.1)*(u-0.1)))
		}
		for y := range ny {
			for x := range row {
				row[x] = profile[x]*float32(1+y/8%2) + (random.Float32()-0.5)/4
			}
			must(t, binary.Write(out, binary.LittleEndian, row))
		}
	}
	must(t, errors.Join(out.Flush(), file.Close()))
	if angles {
		must(t, os.WriteFile(strings.TrimSuffix(path, ".mrc")+".tlt", []byte(list.String()), 0o600))
	}
}

func mrcHeader(nx, ny, nz int) []byte {
	header := make([]byte, 1024)
	for word, value := range map[int]int{0: nx, 1: ny, 2: nz, 3: 2, 7: nx, 8: ny, 9: nz, 16: 1, 17: 2, 18: 3} {
		binary.LittleEndian.PutUint32(header[4*word:], uint32(value))
	}
	copy(header[208:], "MAP DD")
	return header
}

// usage is what a process of the program printed and took.
type usage struct {
	output    string
	code      int
	peak      int64
	cpu, wall time.Duration
}

// measured runs the program with a limit on its address space, in KiB.
func measured(t testing.TB, limit, line string) usage {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "sh",
		append([]string{"-c", "ulimit -v " + limit + ` && exec "$@"`, "sh", self}, words(line)...)...)
	cmd.Env = append(os.Environ(), asProgram+"="+tellPeak)
	started := time.Now()
	out, _ := cmd.CombinedOutput() // The code says it.
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(out)
	if peak == nil {
		t.Fatalf("%s crashed:\n%.600s", line, out)
	}
	kibibytes, err := strconv.ParseInt(string(peak[1]), 10, 64)
	must(t, err)
	return usage{string(out), cmd.ProcessState.ExitCode(), kibibytes << 10, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(),
		time.Since(started)}
}

func angleList(count int) string {
	var list strings.Builder
	for view := range count {
		fmt.Fprintf(&list, "%.3f\n", -60+120*float64(view)/float64(count-1))
	}
	return list.String()
}

// bombHeader is a header that claims 2048 x 2048 x 500, packed by bzip2.
const bombHeader = "425a68393141592653590030304b000011f640f8440100402024024000080004082000314c0" +
	"0134122404f50da4455d9edaf932959810314b48a970a5a38f93fd5605d1772453850900030304b"

func TestHeadersAreCheckedBeforeAnythingIsLoaded(t *testing.T) {
	enterTinySeries(t)
	bomb, err := hex.DecodeString(bombHeader)
	must(t, err)
	put(t, "bomb.mrc.bz2", string(bomb))
	put(t, "bomb.tlt", angleList(500))

	file, err := os.Create("zeros.mrc.gz")
	must(t, err)
	packed, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
	must(t, err)
	_, err = packed.Write(mrcHeader(1024, 1024, 100))
	must(t, err)
	section := make([]byte, 4<<20)
	for range 100 {
		_, err = packed.Write(section)
	}
	must(t, errors.Join(err, packed.Close(), file.Close()))
	put(t, "zeros.tlt", angleList(100))
	succeed(t, words("fit TS.mrc -o m"+tiny)...)

	for _, line := range []string{
		"reconstruct bomb.mrc.bz2 -o a.mrc", "compare bomb.mrc.bz2 TS.mrc", "slices bomb.mrc.bz2 -o a.png",
		"batch bomb.mrc.bz2 -o out --method wbp --dry-run",
		"reconstruct zeros.mrc.gz -o a.mrc --memory 300M --dry-run", "fit zeros.mrc.gz -o a --memory 300M",
		"apply zeros.mrc.gz --model m -o a.mrc --memory 300M --raw",
		"refine zeros.mrc.gz zeros.mrc.gz --wedge 60 -o a.mrc --memory 300M",
		"reconstruct TS.mrc --mask zeros.mrc.gz -o a.mrc --memory 300M",
		"simulate --volume bomb.mrc.bz2 -o made", "simulate --size 900 -o made", "simulate --size 2048x2048x16 --angles=-60:60:0.5 -o made",
	} {
		if got := measured(t, "4000000", line); got.code != exitFailure || got.peak > 200<<20 || !strings.Contains(got.output, "error: ") {
			t.Errorf("%s took %s, and printed:\n%.600s", line, byteSize(got.peak), got.output)
		}
	}
	if got := measured(t, "unlimited", "slices zeros.mrc.gz -o a.png --figure"); got.code != 0 || got.peak > 200<<20 {
		t.Errorf("three slices of 400 MiB took %s:\n%.600s", byteSize(got.peak), got.output)
	}
}

func TestTheLimitOfTheAddressSpaceIsHonoured(t *testing.T) {
	t.Chdir(t.TempDir())
	writeBlobs(t, "TS.mrc", 512, 512, 5, true)
	got := measured(t, "3000000", "reconstruct TS.mrc -o a.mrc --method wbp --thickness 3000 --memory 64G")
	if got.code != exitFailure || !strings.Contains(got.output, "the limit is") {
		t.Errorf("it printed:\n%.600s", got.output)
	}
}

func TestTheBinningThatARefusalNamesIsAccepted(t *testing.T) {
	t.Chdir(t.TempDir())
	writeBlobs(t, "TS.mrc", 1400, 1000, 5, true)
	for _, flags := range []string{"--memory 400M", "--memory 700M --thickness 400", "--memory 200M --method wbp",
		"--memory 300M --method sirt --bin 2"} {
		line := "reconstruct TS.mrc -o a.mrc --dry-run --threads 2 " + flags
		refusal := invoke(t, words(line)...).stderr
		binning := regexp.MustCompile(`(\d+)( in all)?, or give a region`).FindStringSubmatch(refusal)
		if binning == nil {
			t.Fatalf("%s names no binning:\n%s", flags, refusal)
		}
		succeed(t, words(line+" --bin "+binning[1])...)
	}
}

// BenchmarkEstimates runs jobs of awkward shapes on one thread, each with its own estimate as the cap on memory.
// The estimate must bound the peak, and be at most twice the peak plus 100 MiB.
func BenchmarkEstimates(b *testing.B) {
	const sirt = "--method sirt --region 1,0,0,0" // A region makes it the slab that the estimate supposes.
	const ddw = "--preset quick --steps 25"
	for _, c := range []struct {
		name       string
		nx, ny, nz int
		flags      string
	}{
		{"usual/wbp", 64, 64, 41, "--method wbp"}, {"usual/sirt", 64, 64, 41, sirt}, {"usual/ddw", 64, 64, 41, "--steps 100"},
		{"tenfold/wbp", 640, 640, 41, "--method wbp"}, {"tenfold/sirt", 640, 128, 41, "--thickness 128 " + sirt},
		{"tenfold/ddw", 640, 320, 41, "--thickness 128 " + ddw}, {"tenfold/halves", 320, 320, 128, ddw},
		{"wide/wbp", 16384, 8, 41, "--method wbp"}, {"wide/sirt", 8192, 4, 21, "--thickness 32 " + sirt},
		{"wide/ddw", 8192, 16, 21, "--thickness 32 " + ddw},
		{"tall/wbp", 32, 16384, 41, "--method wbp"}, {"tall/ddw", 32, 8192, 41, ddw},
		{"views/wbp", 16, 64, 4096, "--method wbp"}, {"views/ddw", 16, 16, 4096, ddw},
		{"binned/wbp", 4096, 4096, 9, "--method wbp --bin 8 --thickness 64"},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.Chdir(b.TempDir())
			line, halves := "reconstruct a.mrc", strings.HasSuffix(c.name, "halves")
			writeBlobs(b, "a.mrc", c.nx, c.ny, c.nz, !halves)
			if halves {
				line = "refine a.mrc bb.mrc --wedge 60"
				writeBlobs(b, "bb.mrc", c.nx, c.ny, c.nz, false)
			}
			if c.name == "usual/sirt" { // On the blobs it runs to its limit of iterations, which no estimate can foresee.
				measured(b, "unlimited", "simulate -o .")
				line = "reconstruct tilt_series.mrc"
			}
			line += " -o out.mrc --force --insist --threads 1 " + c.flags
			expected, limit := parseEstimate(b, measured(b, "unlimited", line+" --dry-run").output)
			for b.Loop() {
				got := measured(b, "unlimited", fmt.Sprintf("%s --memory %dK", line, limit>>10))
				memory := float64(limit) / float64(got.peak)
				report := fmt.Sprintf("expected %s and %v, took %s and %v", limit, expected, byteSize(got.peak),
					got.cpu.Round(time.Second/10))
				b.Log(report)
				// The two clocks differ only on a busy machine. Estimates are printed in whole seconds.
				if got.code != 0 || memory < 1 || limit > byteSize(2*got.peak+100<<20) || expected < got.cpu/3 ||
					expected > 3*max(got.wall, time.Second) {
					b.Errorf("exit %d after %v; the estimate of memory is %.2f times the peak", got.code, got.wall, memory)
				}
			}
		})
	}
}

func parseEstimate(t testing.TB, output string) (duration time.Duration, memory byteSize) {
	parts := regexp.MustCompile(`Expected: about (.*) and (.*) of memory`).FindStringSubmatch(output)
	if parts == nil {
		t.Fatalf("no estimate in:\n%s", output)
	}
	duration, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(parts[1]))
	must(t, errors.Join(err, setting.Setting{Value: setting.Bytes((*int64)(&memory))}.Set(parts[2])))
	return duration, memory
}
