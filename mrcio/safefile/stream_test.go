package safefile

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileOfSeveralPiecesIsWrittenWhole(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "large"), bytes.Repeat([]byte("seven b"), pieceBytes/3)
	err := Write(path, func(w io.Writer) error {
		_, err := w.Write(want)
		return err
	})
	if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d of %d bytes, and the error %v", len(got), len(want), err)
	}
}
