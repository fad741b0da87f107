package fit

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/recon/internal/band"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// teamWorkers is how many workers one solver keeps busy. It projects a view a task, and has serial steps between.
const teamWorkers = 12

// teamCount is how many solvers run side by side, each with memory of its own.
func teamCount(problems, workers int) int { return min(problems, (workers+teamWorkers-1)/teamWorkers) }

// Bytes bounds the solvers' memory while so many workers choose a prior, or fit a volume of the given height.
func Bytes(g projection.Geometry, height, workers int) int64 {
	const rowBytes = 4 * band.Height
	volume, views := int64(g.NX)*int64(g.NZ), int64(len(g.Angles))*int64(g.Width)
	choosing := int64(teamCount(len(blurs), workers)) * (3*volume + int64(len(dampings)+4)*views)
	fitting := int64(teamCount(band.Count(height), workers)) * (2*volume + 6*views)
	return rowBytes * max(choosing, fitting)
}

// problemSolver works on one of several problems.
type problemSolver func(problem int) error

// inTeams solves count problems, in rounds of one a team. Each team gets its function from start,
// once. The share done is reported to progress, which may be nil.
func inTeams(ctx context.Context, pool *parallel.Pool, count int, progress func(float64), start func(team int) problemSolver) error {
	teams := make([]problemSolver, teamCount(count, pool.Workers()))
	for done := 0; done < count; {
		round := min(len(teams), count-done)
		err := pool.Branch(round, func(team int) error {
			if teams[team] == nil {
				teams[team] = start(team)
			}
			return cmp.Or(teams[team](done+team), ctx.Err())
		})
		if err != nil {
			return err
		}
		if done += round; progress != nil {
			progress(float64(done) / float64(count))
		}
	}
	return nil
}

// forTeam is the fitter itself for the first team, and otherwise a clone.
func (f *Fitter) forTeam(team int) *Fitter {
	if team == 0 {
		return f
	}
	return f.Clone()
}
