package model

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

const tinyPath = "testdata/tiny.ckpt"

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// largestError runs the network on an input of the given [z][y][x] size.
func largestError(c *DDWCheckpoint, size [3]int, input, want []float32) (largest float64) {
	values := make([]float32, len(input))
	for i, value := range input {
		values[i] = float32((float64(value) - c.Mean) / c.Deviation)
	}
	unet.NewEvaluator(engine.New(nil), c.Architecture).Forward(values, values, size, c.Weights)
	for i, value := range values {
		largest = max(largest, math.Abs(c.Mean+c.Deviation*float64(value)-float64(want[i])))
	}
	return largest
}

func TestMatchesPyTorchAndRunsNothing(t *testing.T) {
	var pair struct{ Input, Output []float32 }
	must(0, json.Unmarshal(must(os.ReadFile("testdata/tiny.json")), &pair))
	c := must(ReadDDWCheckpoint(tinyPath))
	if want := (unet.Architecture{Kind: unet.Paper, Channels: 2, Depth: 1}); c.Architecture != want {
		t.Errorf("got %+v, want %+v", c.Architecture, want)
	}
	if got := largestError(c, [3]int{4, 6, 8}, pair.Input, pair.Output); !(got < 1e-3) {
		t.Errorf("the output is off by %g", got)
	}
	if _, err := os.Stat("made-by-the-pickle"); err == nil {
		t.Error("the pickle's call was run")
	}
	if !IsDDWCheckpoint(tinyPath) || IsDDWCheckpoint("testdata/tiny.json") {
		t.Error("IsCheckpoint is wrong")
	}
}

func TestMatchesUpstream(t *testing.T) {
	folder := phantom.Shared(t, "cases/ddw-checkpoint")
	input, output := must(mrcio.Read(folder+"/input.mrc")), must(mrcio.Read(folder+"/output.mrc"))
	got := largestError(must(ReadDDWCheckpoint(folder+"/model.ckpt")), [3]int{input.NZ, input.NY, input.NX}, input.Data, output.Data)
	if t.Logf("the output is off by at most %g", got); !(got < 1e-3) {
		t.Fail()
	}
}

// edited returns the tiny checkpoint with one member changed, or dropped for nil.
func edited(name string, change func([]byte) []byte) []byte {
	raw := must(os.ReadFile(tinyPath))
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, member := range must(zip.NewReader(bytes.NewReader(raw), int64(len(raw)))).File {
		contents := must(io.ReadAll(must(member.Open())))
		if strings.HasSuffix(member.Name, "/"+name) {
			contents = change(contents)
		}
		if contents != nil {
			must(must(writer.Create(member.Name)).Write(contents))
		}
	}
	must(0, writer.Close())
	return out.Bytes()
}

func TestRefusals(t *testing.T) {
	whole := must(os.ReadFile(tinyPath))
	replaced := func(name, contents string) []byte {
		return edited(name, func([]byte) []byte { return []byte(contents) })
	}
	renamed := func(from, to string) []byte {
		return edited("data.pkl", func(raw []byte) []byte { return bytes.ReplaceAll(raw, []byte(from), []byte(to)) })
	}
	for cause, contents := range map[string][]byte{
		"empty":                  nil,
		"cut off":                whole[:len(whole)/2],
		"checksum":               bytes.Replace(whole, []byte("subtomos"), []byte("subtomoz"), 1),
		"not a PyTorch file":     []byte("chans: 64\n"),
		"before 1.6":             []byte(legacyMagic + "..."),
		"not PyTorch's":          edited("data.pkl", func([]byte) []byte { return nil }),
		"big-endian":             replaced("byteorder", "big"),
		"protocol 4":             replaced("data.pkl", "\x80\x04N."),
		"unexpected EOF":         replaced("data.pkl", "\x80\x02X\xff\xff\xff\xffabc."),
		"unexpected opcode":      replaced("data.pkl", "\x80\x02\x8e\xff\xff\xff\xff\xff\x00\x00\x00."),
		"malformed":              replaced("data.pkl", "\x80\x02}(Nu."),
		"past the limit":         replaced("data.pkl", strings.Repeat("N", maxPickleBytes+1)),
		`run "posix.system"`:     renamed("logging\nFileHandler", "posix\nsystem"),
		`run "__builtin__.eval"`: renamed("logging\nFileHandler", "__builtin__\neval"),
		"no state_dict":          renamed("state_dict", "state_dirt"),
		"another network":        renamed("unet.", "head."),
		"lacks unet.final_conv":  renamed("final_conv", "final_line"),
		"has the shape":          renamed("K\x04K\x02K\x03", "K\x05K\x02K\x03"),
		"unknown type":           renamed("HalfStorage", "BoolStorage"),
		"negative scale":         replaced("data/1", "\x00\x00\x80\xbf"),
		"NaN":                    replaced("data/1", "\x00\x00\xc0\x7f"),
		"fewer values":           replaced("data/2", "\x00\x00\x00\x00"),
		"is missing":             edited("data/2", func([]byte) []byte { return nil }),
	} {
		path := filepath.Join(t.TempDir(), "model.ckpt")
		must(0, os.WriteFile(path, contents, 0o666))
		if _, err := ReadDDWCheckpoint(path); err == nil || !strings.Contains(err.Error(), cause) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, cause)
		}
	}
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	whole, want := must(os.ReadFile(tinyPath)), must(ReadDDWCheckpoint(tinyPath))
	rapid.Check(t, func(t *rapid.T) {
		raw := slices.Clone(whole)
		raw[rapid.IntRange(0, len(raw)-1).Draw(t, "place")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if got, err := parseCheckpoint(bytes.NewReader(raw), int64(len(raw))); err == nil && !reflect.DeepEqual(got, want) {
			t.Fatal("the damage changed the network")
		}
	})
}

func checkUsable(t *testing.T, c *DDWCheckpoint, err error) {
	t.Helper()
	if err == nil && (c.Architecture.Check() != nil || len(c.Weights) != c.Architecture.WeightCount() || !(c.Deviation > 0)) {
		t.Fatalf("accepted %d weights for %+v, with a deviation of %g", len(c.Weights), c.Architecture, c.Deviation)
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(must(os.ReadFile(tinyPath)))
	f.Fuzz(func(t *testing.T, raw []byte) {
		c, err := parseCheckpoint(bytes.NewReader(raw), int64(len(raw)))
		checkUsable(t, c, err)
	})
}

// FuzzPickle reaches what the archive's checksums would shield.
func FuzzPickle(f *testing.F) {
	whole := must(os.ReadFile(tinyPath))
	saved := must(openArchive(bytes.NewReader(whole), int64(len(whole))))
	f.Add(must(saved.read("data.pkl", maxPickleBytes)))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if root, err := unpickle(raw); err == nil {
			c, err := saved.checkpoint(root)
			checkUsable(t, c, err)
		}
	})
}
