package parallel

import (
	"runtime"
	"time"
)

// A training step is dozens of short loops, and waking a thread costs as much as
// one of them. So an idle worker polls for spinTime, and then until pollTime while
// it lets other goroutines go first. Only then does it sleep.
const (
	spinTime = 50 * time.Microsecond
	pollTime = 2 * time.Millisecond
)

// keepPolling reports whether an idle worker should look for work again without sleeping.
func keepPolling(idleSince time.Time) bool {
	idle := time.Since(idleSince)
	if idle > spinTime {
		runtime.Gosched()
	}
	return idle < pollTime
}

// pause waits for a moment. It is for a loop's caller, which must keep polling since nothing wakes it.
func pause(idleSince time.Time) {
	if !keepPolling(idleSince) {
		time.Sleep(spinTime)
	}
}

func (p *Pool) serve(worker int) {
	for idleSince := time.Now(); ; {
		if p.help(&worker) {
			idleSince = time.Now()
		} else if !keepPolling(idleSince) {
			if !p.sleep() {
				return
			}
			idleSince = time.Now()
		}
	}
}

// help works on open branches or else on an open loop, and reports whether it found either. It may change the worker's seat.
func (p *Pool) help(worker *int) bool {
	if branches := p.branches.Load(); branches.isOpen() {
		p.free <- *worker // The branches' own loops need the seat.
		branches.work(0)
		*worker = <-p.free
		return true
	}
	l := p.openLoop(*worker)
	if l != nil {
		l.work(*worker)
	}
	return l != nil
}

// openLoop returns a loop that has indices left, or nil. Each worker searches from its own seat, so that they spread over the loops.
func (p *Pool) openLoop(from int) *loop {
	for range p.workers {
		from++
		if from == p.workers {
			from = 0
		}
		if l := p.loops[from].Load(); l.isOpen() {
			return l
		}
	}
	return nil
}

func (p *Pool) wakeUp(workers int) {
	for range min(int(p.sleepers.Load()), workers) {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// sleep waits for work, and returns false once the pool is closed.
func (p *Pool) sleep() bool {
	p.sleepers.Add(1)
	defer p.sleepers.Add(-1)
	if p.branches.Load().isOpen() || p.openLoop(0) != nil {
		return true
	}
	select {
	case <-p.wake:
		return true
	case <-p.closed:
		return false
	}
}
