package rehearsal

import (
	"math"
	"time"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// handOver is what it is taken to cost to tell the cores of a loop, and to learn that all are done.
const handOver = 3 * time.Microsecond

const never = time.Duration(math.MaxInt64)

type core struct {
	free  time.Duration
	own   []loop // what is left of its branch
	deal  *deal  // its branch's current loop
	joint *deal  // the loop that it takes tasks from
	run   int    // how many of that loop's runs it has emptied
}

// deal is a loop under way.
type deal struct {
	runs       [][]time.Duration // of tasks that nobody has taken
	left       int
	start, end time.Duration
}

func newDeal(tasks []time.Duration, cores int, start time.Duration) *deal {
	d := &deal{runs: make([][]time.Duration, min(cores, len(tasks))), left: len(tasks), start: start, end: start}
	for run := range d.runs {
		d.runs[run] = tasks[parallel.RunStart(len(tasks), len(d.runs), run):parallel.RunStart(len(tasks), len(d.runs), run+1)]
	}
	return d
}

// replay returns when the last branch ends. The core that is free first always moves next.
func replay(count int, branches [][]loop) (end time.Duration) {
	cores := make([]core, count)
	for {
		seat := 0
		for i := range cores {
			if cores[i].free < cores[seat].free {
				seat = i
			}
		}
		switch c := &cores[seat]; {
		case c.free == never:
			return end
		case c.joint != nil && c.joint.left > 0:
			c.takeTask(seat)
		case c.deal != nil:
			c.free, c.deal = max(c.free, c.deal.end), nil
			end = max(end, c.free)
		case len(c.own) > 0:
			c.startLoop(count)
		case len(branches) > 0:
			c.own, branches = branches[0], branches[1:]
		default:
			c.seekLoop(cores, seat)
		}
	}
}

func (c *core) takeTask(seat int) {
	d := c.joint
	for len(d.runs[(seat+c.run)%len(d.runs)]) == 0 {
		c.run++
	}
	run := &d.runs[(seat+c.run)%len(d.runs)]
	c.free, *run = c.free+(*run)[0], (*run)[1:]
	d.left, d.end = d.left-1, max(d.end, c.free)
}

func (c *core) startLoop(cores int) {
	next := c.own[0]
	if c.free, c.own = c.free+next.serial, c.own[1:]; len(next.tasks) > 1 {
		c.free += handOver
	}
	c.deal = newDeal(next.tasks, cores, c.free)
	c.joint, c.run = c.deal, 0
}

// seekLoop joins an open loop, or else waits until some branch moves on.
func (c *core) seekLoop(cores []core, seat int) {
	next := never
	for i := range cores {
		other := &cores[(seat+1+i)%len(cores)]
		if d := other.deal; d != nil && d.left > 0 && d.start <= c.free {
			c.joint, c.run = d, 0
			return
		}
		if other.deal != nil || len(other.own) > 0 {
			next = min(next, max(other.free, c.free+1))
		}
	}
	c.free = next
}
