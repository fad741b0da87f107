package record

import (
	"os/exec"
	"testing"
)

func TestBashGetsEachWordBack(t *testing.T) {
	if LocalShell() != Bash {
		t.Skip("there may be no bash")
	}
	t.Setenv("HOME", "/home/a b")
	quoted := map[string]string{"/home/a b/it's": Bash.File("~/it's"), "./-o": Bash.File("-o")}
	for _, word := range []string{"", "it's $HOME", "~", "a,b", "{1,2}", "*", "\\'\x1b$", "two\nlines\n", "caf\xe9"} {
		quoted[word] = Bash.Quote(word)
	}
	for want, word := range quoted {
		out, err := exec.CommandContext(t.Context(), "bash", "-c", "printf '<%s>' "+word).Output()
		if err != nil || string(out) != "<"+want+">" || Unprintable.MatchString(word) {
			t.Errorf("%q, quoted as %q, became %q (%v)", want, word, out, err)
		}
	}
}

func TestPowerShellsQuoting(t *testing.T) {
	for word, want := range map[string]string{"it's $HOME": `'it''s $HOME'`, "1,5-7": "'1,5-7'", "\\'\x1b$": `"\'$([char]27)` + "`$\""} {
		if got := PowerShell.Quote(word); got != want {
			t.Errorf("%q becomes %s, want %s", word, got, want)
		}
	}
}
