package main

import (
	"runtime/debug"
	"testing"

	"github.com/unwedge/unwedge/recon"
)

func TestAMemoryCapBindsTheCollectorToo(t *testing.T) {
	const limit = 500 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	flags := settingsFlags{recon.Settings{Memory: limit}}
	_, err := flags.settings()
	must(t, err)
	if got := debug.SetMemoryLimit(-1); got >= limit || got < limit/2 {
		t.Errorf("the collector aims at %d bytes", got)
	}
}
