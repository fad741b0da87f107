package prepare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestLoadMask(t *testing.T) {
	t.Chdir(t.TempDir())
	open := func(values []float32) (*mrcio.Volume, error) {
		must(t, mrcio.Write("mask.mrc", &mrcio.Volume{NX: 4, NY: 1, NZ: 1, Data: values}, ""))
		return LoadMask("mask.mrc")
	}
	for name, values := range map[string][]float32{
		"binary": {0, 1, 1, 0}, "labels": {0, 1, 7, 0}, "255 read as signed": {0, -1, -1, 0},
		"IMOD's bytes": {-128, -127, -127, -128}, "soft": {-0.05, 0.6, 1, 0.3},
	} {
		if got, err := open(values); err != nil || !slices.Equal(got.Data, []float32{0, 1, 1, 0}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for cause, values := range map[string][]float32{"selects nothing": {0, 0, 0, 0}, "not a mask": {-2.1, 0.3, 1.7, 0}} {
		_, err := open(values)
		if message := fmt.Sprint(err); !strings.HasPrefix(message, "mask.mrc") || !strings.Contains(message, cause) {
			t.Errorf("got %q, want %q", message, cause)
		}
	}
}
