package engine

// Work is measured in floats that one operation passes over. A task is worth
// handing to a worker from leastWork on, and gains nothing past mostWork.
const leastWork, mostWork = 4 << 10, 64 << 10

// step is one pass over memory, in tasks that may run side by side. It computes a node
// with all that was fused into it, or something that such a step needs.
type step struct {
	dst   *slot
	reads []*slot
	late  bool // it runs just before its reader, so that dst is short-lived and still in cache
	work  int
	tasks int
	run   func(worker, task int)
}

// inRanges cuts count items, each so much work, into tasks.
func (s *step) inRanges(count, work, workers int, run func(worker, start, end int)) {
	size := taskSize(count, work, workers)
	s.work, s.tasks = count*work, ceilDiv(count, size)
	s.run = func(worker, task int) { run(worker, task*size, min(count, (task+1)*size)) }
}

// taskSize is how many of count items, each so much work, make a task.
func taskSize(count, work, workers int) int {
	rounds := ceilDiv(count*work, workers*mostWork)
	size := max(ceilDiv(count, rounds*workers), ceilDiv(leastWork, work))
	if size > 8*lineFloats { // so that no two workers write to one cache line
		size = alignUp(size)
	}
	return size
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
