package gui

import (
	"testing"

	"fyne.io/fyne/v2/test"

	"github.com/unwedge/unwedge/recon"
)

func TestFollowLetsTheQueueStartOnAnEmptyFolder(t *testing.T) {
	h := newHarness(t, recon.Run)
	h.ui.do(func() { h.enqueue([]string{t.TempDir()}) })
	h.settle()
	panel := h.queuePage.settings
	if !panel.start.Disabled() {
		t.Error("it can start with no series")
	}
	test.Tap(panel.follow)
	h.settle()
	if panel.start.Disabled() || h.queue.Problem != nil || !h.says("Press Start to follow") {
		t.Errorf("it isn't ready to follow (%v)", h.queue.Problem)
	}
}
