package discover

import (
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
		{512, 2, new(84.0), 1}, {1024, 2, nil, 1},
	} {
		s := Series{Header: mrcio.Header{NX: test.side, NY: test.side, Mode: 2}, PixelSize: test.pixelSize, TiltAxis: test.tiltAxis}
		if got := s.defaultBin(); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
