package discover

import (
	"errors"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

func TestDefaultBinning(t *testing.T) {
	for _, test := range []struct {
		side      int
		pixelSize float64
		tiltAxis  *float64
		want      int
	}{
		{4096, 1.94, new(84.0), 6}, {5760, 0.83, new(84.0), 14}, {4096, 0, new(84.0), 4}, {2048, 13, new(84.0), 1},
		{512, 2, new(84.0), 1}, {1024, 2, nil, 1}, {768, 5, new(84.0), 2}, {768, 0, new(84.0), 1},
	} {
		s := &Series{GivenAlignment: GivenAlignment{TiltAxis: test.tiltAxis}}
		s.Header = mrcio.Header{NX: test.side, NY: test.side, Mode: 2}
		if got := defaultBin(s, test.pixelSize); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestTheHeadersPixelSizeMustFitTheExtendedHeaders(t *testing.T) {
	for _, test := range []struct {
		size    float64
		label   string
		refused bool
	}{{2, "", false}, {4, "", false}, {8, "", true}, {8, "NEWSTACK: Images copied", false}, {0.5, "NEWSTACK: Images copied", true}} {
		s := &Series{}
		s.Header = mrcio.Header{NX: 64, NY: 64, VoxelSize: [3]float64{test.size}, AcquiredPixelSize: 2, Labels: []string{test.label}}
		if _, err := chooseScale(s, &Report{}); errors.Is(err, ErrPixelSize) != test.refused {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
