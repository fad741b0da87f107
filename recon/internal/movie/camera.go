package movie

import (
	"fmt"
	"math"
	"sync"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// camera corrects raw frames. The zero value changes nothing.
type camera struct {
	gain    []float32 // a factor for each pixel; nil for none
	patches []patch
}

func (c camera) correct(frame []float32) {
	if c.gain != nil {
		simd.Multiply.Apply(frame, frame, c.gain, 0)
	}
	for _, p := range c.patches {
		frame[p.bad] = frame[p.good]
	}
}

// calibrate finds the camera's correction from the raw sums of a few views, and the scale of the stored sums.
func (m *summer) calibrate() error {
	pooled, brightest, err := m.poolViews()
	if err != nil {
		return err
	}
	if m.HasFrames() && brightest > 0 {
		// This leaves room for views that are thirty times as bright, and rounding adds nothing to the noise.
		const storedMean = 1024
		m.report.Scale = math.Exp2(math.Floor(math.Log2(storedMean / (brightest * float64(m.binning*m.binning)))))
	}
	both := pooled[0].Clone()
	imageops.AddScaled(both.Pixels, 1, pooled[1].Pixels)
	m.camera.gain, err = m.chooseGain(both, &m.report)
	if err != nil || m.camera.gain == nil && !m.HasFrames() {
		return err
	}
	bad := make([]bool, len(both.Pixels))
	for i, factor := range m.camera.gain {
		bad[i] = factor == 0
	}
	if m.Defects != "" {
		if err := m.markListed(bad); err != nil {
			m.report.Warnings = append(m.report.Warnings, fmt.Sprintf("not used: %v", err))
		} else {
			m.report.took(m.Defects, "the camera's defects")
		}
	}
	for _, sum := range pooled {
		m.camera.correct(sum.Pixels)
	}
	markFound(bad, pooled[0], pooled[1])
	if err := m.patch(bad); err != nil {
		return err
	}
	for _, sum := range pooled {
		camera{patches: m.camera.patches}.correct(sum.Pixels)
	}
	return m.checkPattern(pooled[0], pooled[1], m.camera.gain != nil, m.Insist, &m.report)
}

// patch settles what replaces the bad pixels.
func (m *summer) patch(bad []bool) error {
	count := 0
	for _, isBad := range bad {
		if isBad {
			count++
		}
	}
	if 4*count > len(bad) {
		return fmt.Errorf("%s: its gain reference and its defects make %.0f%% of the camera's pixels bad; give this camera's",
			m.Name, 100*float64(count)/float64(len(bad)))
	}
	if count > 0 {
		m.camera.patches = patchesFor(bad, m.frame.NX, m.frame.NY)
		m.report.did("replaced %d bad pixels of the camera in each frame", count)
	}
	return nil
}

// poolViews returns two sums of raw frames, from views in the first half of the series and in the second.
// It also returns the greatest mean magnitude of a view's own sum.
func (m *summer) poolViews() (pooled [2]image, brightest float64, err error) {
	const wantedPixels, least, most = 1 << 26, 4, 8
	views := m.usable()
	count := min(max(least, wantedPixels/(m.frame.NX*m.frame.NY)), most, len(views))
	pooled = [2]image{imageops.NewImage(m.frame.NX, m.frame.NY), imageops.NewImage(m.frame.NX, m.frame.NY)}
	sum := imageops.NewImage(m.frame.NX, m.frame.NY)
	var adding sync.Mutex
	for i := range count {
		clear(sum.Pixels)
		_, fault := m.readFractions(views[(2*i+1)*len(views)/(2*count)], func(worker, _ int) {
			adding.Lock()
			defer adding.Unlock()
			imageops.AddScaled(sum.Pixels, 1, m.raw[worker].Pixels)
		})
		if err := m.ctx.Err(); err != nil {
			return pooled, 0, err
		}
		m.Progress.Report(calibrationShare * float64(i+1) / float64(count+1))
		if fault != nil {
			continue // Summing will report it.
		}
		imageops.AddScaled(pooled[2*i/count].Pixels, 1, sum.Pixels)
		mean, deviation := clippedMoments(sampleOf(sum))
		brightest = max(brightest, math.Abs(mean), deviation)
	}
	return pooled, brightest, nil
}
