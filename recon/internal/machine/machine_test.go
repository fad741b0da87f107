package machine

import (
	"runtime"
	"testing"
)

func TestSlurmsLimitsAreHonoured(t *testing.T) {
	for _, c := range []struct {
		perNode, perCPU, cpus string
		want                  int64
	}{
		{"", "", "", Unlimited}, {"0", "", "4", Unlimited}, {"lots", "-1", "", Unlimited},
		{"500", "", "4", 500 << 20}, {"", "100", "4", 400 << 20}, {"", "100", "", 100 << 20},
	} {
		t.Setenv("SLURM_CPUS_ON_NODE", "")
		t.Setenv("SLURM_MEM_PER_NODE", c.perNode)
		t.Setenv("SLURM_MEM_PER_CPU", c.perCPU)
		t.Setenv("SLURM_CPUS_PER_TASK", c.cpus)
		if got := Allowance(); got != min(c.want, systemAllowance()) {
			t.Errorf("%+v allows %d bytes", c, got)
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for cpus, want := range map[string]int{"": 4, "3": 3, "64": 4} {
		t.Setenv("SLURM_CPUS_PER_TASK", cpus)
		if got := Threads(); got != want {
			t.Errorf("%q CPUs give %d threads", cpus, got)
		}
	}
}

func TestTheMachinesMemoryIsKnown(t *testing.T) {
	if got := Memory(); got < 1<<28 || got == Unlimited {
		t.Errorf("%d bytes", got)
	}
}
