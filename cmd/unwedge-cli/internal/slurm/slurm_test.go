package slurm

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestScriptsKeepNamesAsNames(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts are for a POSIX shell")
	}
	names := []string{"two words", "it's", `"quoted"`, "$HOME", "`pwd`", "a;b", "*", "-n", "two\n#SBATCH --time=1", `back\slash`}
	group := Group{Name: "test", Folder: t.TempDir()}
	path, err := group.Write(Job{
		Step: "apply", CPUs: 4, Memory: 1<<30 + 1, Time: 61 * time.Second,
		Command: []string{"printf", "%s|%s", "Bob's $data"}, Tasks: names,
	})
	if err != nil {
		t.Fatal(err)
	}
	for task, name := range names {
		cmd := exec.CommandContext(t.Context(), "bash", path)
		cmd.Env = append(os.Environ(), fmt.Sprint("SLURM_ARRAY_TASK_ID=", task))
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != "Bob's $data|"+name {
			t.Errorf("task %d printed %q, %v; want %q", task, out, err, name)
		}
	}
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// sbatch reads no directive after the first command.
	directives, _, _ := strings.Cut(string(script), "\nset ")
	for _, want := range []string{"--cpus-per-task=4\n", "--mem=1025M\n", "--time=2\n", "--requeue\n", "--array=0-9"} {
		if !strings.Contains(directives, want) {
			t.Errorf("no %q in:\n%s", want, directives)
		}
	}
}

func TestAMissingSlurmIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Group{Name: "test", Folder: t.TempDir()}.SubmitChain(t.Context(), []Job{{Step: "fit"}})
	if err == nil || !strings.Contains(err.Error(), "no sbatch on the PATH") {
		t.Errorf("got %v", err)
	}
}
