package movie

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// ErrNoGain says that the frames plainly have a pattern which no gain reference at hand removes.
var ErrNoGain = errors.New("the frames lack their gain correction")

// gainUse is one way to apply a gain reference.
type gainUse struct {
	path        string
	orientation mrcio.Orientation
	divides     bool
}

func (u gainUse) String() string {
	if u.divides {
		return fmt.Sprintf("the gain reference, %s, as a divisor", u.orientation)
	}
	return fmt.Sprintf("the gain reference, %s, as a factor", u.orientation)
}

// gainFit is the regression of the frames' fine detail on that of a gain's logarithm. Its slope is -1 for
// a gain that multiplies, 1 for one that divides, and 0 for one that has no part in the frames.
type gainFit struct {
	gainUse
	slope, uncertainty float64
}

// isPlain reports whether the gain shows in the frames, at about its full strength.
func (f gainFit) isPlain() bool { return math.Abs(f.slope) > max(0.5, 5*f.uncertainty) }

// isRuledOut reports whether the gain would have shown, had it been in the frames.
func (f gainFit) isRuledOut() bool { return math.Abs(f.slope) < 0.5-3*f.uncertainty }

func (f gainFit) strength() float64 { return math.Abs(f.slope) / f.uncertainty }

// chooseGain tests each gain reference in each orientation, and both ways, against a sum of raw frames. It returns the
// factor for each pixel, which is 0 for a bad one, or nil if no reference suits the frames.
func (s *Series) chooseGain(raw image, report *Report) ([]float32, error) {
	var fits []gainFit
	var unreadable []error
	for _, path := range s.Gains {
		gain, err := readGain(path)
		if err != nil {
			unreadable = append(unreadable, err)
			continue
		}
		own := s.fitGain(path, gain, raw)
		if own == nil {
			unreadable = append(unreadable, fmt.Errorf("%s: its size of %d x %d doesn't suit frames of %d x %d; "+
				"give this camera's gain reference", path, gain.Width, gain.Height, raw.Width, raw.Height))
		}
		fits = append(fits, own...)
	}
	if len(fits) == 0 && s.NeedsGain {
		return nil, errors.Join(unreadable...)
	}
	if len(fits) == 0 {
		report.unusedGain = errors.Join(unreadable...)
		return nil, nil
	}
	// The first fit is the one that the files state. It stands unless another is plainly better.
	best := fits[0]
	for _, fit := range fits {
		if fit.isPlain() && (!best.isPlain() || fit.strength() > best.strength()+1) {
			best = fit
		}
	}
	switch {
	case best.isPlain():
		best.divides = best.slope > 0
		report.took(best.path, best.String()+", as the frames show")
	case best.isRuledOut():
		report.unusedGain = fmt.Errorf("%s: its pattern doesn't show in the frames, in any orientation", best.path)
		return nil, nil
	default:
		report.took(best.path, best.String())
		report.warn(best.path, "the frames have too few counts, or it has too little detail, to test its orientation")
	}
	gain, err := readGain(best.path)
	if err != nil {
		return nil, err
	}
	return best.factors(gain, raw.Width, raw.Height), nil
}

// readGain returns a gain reference with 0 for the pixels that can't be corrected.
func readGain(path string) (image, error) {
	const farthest = 8 // times the median, or its inverse
	volume, err := mrcio.ReadGain(path)
	if err != nil {
		return image{}, err
	}
	gain := imageops.ViewOf(volume, 0)
	usual := float32(median(sampleOf(gain)))
	if !(usual > 0) || math.IsInf(float64(usual), 0) {
		return image{}, fmt.Errorf("%s: most of its values are not positive, so it is no gain reference; give the right file", path)
	}
	for i, value := range gain.Pixels {
		if !(value > usual/farthest && value < usual*farthest) {
			gain.Pixels[i] = 0
		}
	}
	return gain, nil
}

// lookup returns the gain at each pixel of a frame, or nil if its size doesn't suit. A reference may be coarser or finer by a power of two.
func (u gainUse) lookup(gain image, width, height int) func(x, y int) float32 {
	back := u.orientation.Inverse()
	turnedWidth, turnedHeight := u.orientation.Size(gain.Width, gain.Height)
	at := func(x, y int) float32 {
		x, y = back.Move(x, y, turnedWidth, turnedHeight)
		return gain.Pixels[y*gain.Width+x]
	}
	for shift := range 3 {
		if turnedWidth<<shift == width && turnedHeight<<shift == height {
			return func(x, y int) float32 { return at(x>>shift, y>>shift) }
		}
	}
	if turnedWidth != 2*width || turnedHeight != 2*height {
		return nil
	}
	return func(x, y int) float32 {
		a, b, c, d := at(2*x, 2*y), at(2*x+1, 2*y), at(2*x, 2*y+1), at(2*x+1, 2*y+1)
		if a*b*c*d == 0 {
			return 0
		}
		return (a + b + c + d) / 4
	}
}

// factors returns what each pixel of a frame is multiplied by. The good pixels' factors have a mean of 1, so counts stay counts.
func (u gainUse) factors(gain image, width, height int) []float32 {
	at := u.lookup(gain, width, height)
	factors := make([]float32, 0, width*height)
	var total, good float64
	for y := range height {
		for x := range width {
			factor := at(x, y)
			if u.divides && factor != 0 {
				factor = 1 / factor
			}
			if factor != 0 {
				total += float64(factor)
				good++
			}
			factors = append(factors, factor)
		}
	}
	imageops.Rescale(&mrcio.Volume{Data: factors}, good/max(total, math.SmallestNonzeroFloat64), 0)
	return factors
}

// fitGain returns a fit for each orientation in which a gain has the frames' shape. That which the files state comes first.
func (s *Series) fitGain(path string, gain, raw image) (fits []gainFit) {
	const mostPixels = 1 << 19
	detail := newDetail(raw)
	rowStep := len(raw.Pixels)/mostPixels | 1
	for turn := range mrcio.Orientations {
		// Thermo's references for EER divide, unless they are .gain files.
		use := gainUse{path, (s.applied + turn) % mrcio.Orientations, s.isEER && filepath.Ext(path) != ".gain"}
		at := use.lookup(gain, raw.Width, raw.Height)
		if at == nil {
			continue
		}
		var count, gainSquares, products, rawSquares float64
		for y := 1; y < raw.Height-1; y += rowStep {
			for x := 1; x < raw.Width-1; x++ {
				centre, around := at(x, y), at(x-1, y-1)*at(x+1, y+1)
				if centre*around == 0 {
					continue
				}
				ofGain := math.Log(float64(centre*centre/around)) / 2
				ofRaw := detail.at(x, y)
				count++
				gainSquares += ofGain * ofGain
				products += ofGain * ofRaw
				rawSquares += ofRaw * ofRaw
			}
		}
		fit := gainFit{gainUse: use, uncertainty: math.Inf(1)}
		if gainSquares > 0 && rawSquares > 0 {
			fit.slope = products / gainSquares
			fit.uncertainty = math.Sqrt(detailOverlap * rawSquares / count / gainSquares)
		}
		fits = append(fits, fit)
	}
	return fits
}

// detail gives a pixel less the mean of two diagonal neighbours, as a share of the image's mean. A specimen has almost
// none of it, and a camera's pattern has much, whether that lies in pixels, in rows or in columns.
type detail struct {
	image
	perMean, limit float64
}

const (
	detailVariance = 1.5 // of the detail of white noise whose variance is 1
	detailOverlap  = 2   // by which a sum over neighbouring details varies more than one over independent ones
)

// newDetail gives all 0 for an image whose mean isn't positive, since that holds no counts.
func newDetail(m image) detail {
	const deviations = 6 // Past this lie hot pixels.
	mean, deviation := clippedMoments(sampleOf(m))
	if mean <= 0 {
		return detail{image: m}
	}
	return detail{m, 1 / mean, deviations * deviation / mean}
}

func (d detail) at(x, y int) float64 {
	i := y*d.Width + x
	value := d.perMean * float64(d.Pixels[i]-(d.Pixels[i-d.Width-1]+d.Pixels[i+d.Width+1])/2)
	if math.Abs(value) > d.limit {
		return math.Copysign(d.limit, value)
	}
	return value
}

// fixedPattern returns the deviation of the pattern that sums of different views share, as a share of their means,
// and a bound below which it surely doesn't lie.
func fixedPattern(first, second image) (deviation, least float64) {
	a, b := newDetail(first), newDetail(second)
	var count, sum, squares float64
	for y := 1; y < first.Height-1; y++ {
		for x := 1; x < first.Width-1; x++ {
			product := a.at(x, y) * b.at(x, y)
			count++
			sum += product
			squares += product * product
		}
	}
	if count == 0 {
		return 0, 0
	}
	uncertainty := math.Sqrt(detailOverlap*squares) / count
	return math.Sqrt(max(0, sum/count) / detailVariance), math.Sqrt(max(0, sum/count-4*uncertainty) / detailVariance)
}

// checkPattern refuses frames that keep a plain pattern after their correction. It would pin the frames to the camera
// when they are aligned, be the same in both halves, and put rings into the tomogram.
func (s *Series) checkPattern(first, second image, isCorrected, insist bool, report *Report) error {
	const plain = 0.015
	deviation, least := fixedPattern(first, second)
	finding := fmt.Sprintf("a pattern of %.1f%% is fixed on the camera", 100*deviation)
	switch {
	case least > plain && s.HasFrames() && !insist:
		cause := "and no gain reference was found beside the movies or the .mdoc"
		if isCorrected {
			cause = "even after " + filepath.Base(report.Sources[0].Path)
		} else if report.unusedGain != nil {
			cause = fmt.Sprintf("and the gain reference is of no use (%v)", report.unusedGain)
		}
		return fmt.Errorf("%s: %w: %s, %s; name the gain reference of this session", s.Name, ErrNoGain, finding, cause)
	case least > plain/2:
		report.warn(s.Name, finding+", so the frames may lack the right gain correction")
	case s.isEER && !isCorrected && report.unusedGain == nil:
		report.warn(s.Name, "no gain reference was found, and EER frames are never corrected by the camera")
	}
	if report.unusedGain != nil && s.HasFrames() {
		report.warn(s.Name, fmt.Sprintf("no gain was applied, as its frames seem corrected already (%v)", report.unusedGain))
	}
	return nil
}
