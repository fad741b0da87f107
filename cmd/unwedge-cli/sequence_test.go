package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon/record"
)

var sequenceCount = flag.Uint64("sequences", 2, "how many random sequences of runs to try")

// variant is all that a sequence varies of one tomogram. Each looks clearly unlike the others.
type variant struct{ otherStack, shifted, flipped bool }

// lay writes the variant's files, and returns its flags.
func (v variant) lay(t *testing.T, stem string) string {
	writeTinySeries(t, stem, map[bool]string{false: "1", true: "2"}[v.otherStack])
	must(t, os.RemoveAll(stem+".xf"))
	if v.shifted {
		put(t, stem+".xf", strings.Repeat("1 0 0 1 0 3\n", 9))
	}
	return v.flags()
}

func (v variant) flags() string { return fmt.Sprintf(" --insist --flip-angles=%v", v.flipped) }

// sequence does random things in one folder, and tells what a tomogram was made from by its looks alone.
type sequence struct {
	*testing.T
	random *rand.Rand
	wbps   map[variant]string
	story  []string
}

func eachSequence(t *testing.T, play func(s *sequence)) {
	wbps, folder := map[variant]string{}, t.TempDir()
	for bits := range 8 {
		v, stem := variant{bits&1 != 0, bits&2 != 0, bits&4 != 0}, filepath.Join(folder, fmt.Sprint(bits))
		wbps[v] = stem + "_wbp.mrc"
		succeed(t, append(words("reconstruct --method wbp"+v.lay(t, stem)), stem+".mrc", "-o", wbps[v])...)
	}
	for seed := range *sequenceCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Chdir(t.TempDir())
			play(&sequence{T: t, random: rand.New(rand.NewPCG(seed, 7)), wbps: wbps})
		})
	}
}

func (s *sequence) expect(holds bool, format string, args ...any) {
	s.Helper()
	if !holds {
		s.Fatalf("%s, after:\n%s", fmt.Sprintf(format, args...), strings.Join(s.story, "\n"))
	}
}

func (s *sequence) oneIn(count int) bool { return s.random.IntN(count) == 0 }

// change may alter a variant's input, and then writes it.
func (s *sequence) change(v *variant, stem string) {
	v.otherStack, v.shifted = v.otherStack != s.oneIn(6), v.shifted != s.oneIn(6)
	v.lay(s.T, stem)
	s.story = append(s.story, fmt.Sprintf("%s is %+v", stem, *v))
}

// run starts the program, and half the time kills it after a random one of some texts.
func (s *sequence) run(line string, moments ...string) (output string, succeeded, killed bool) {
	moment := moments[s.random.IntN(len(moments))]
	if s.oneIn(2) {
		moment = "its end"
	}
	cmd := program(s.T, words(line)...)
	out, err := cmd.StdoutPipe()
	must(s.T, err)
	cmd.Stderr = cmd.Stdout
	must(s.T, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		output += "    " + lines.Text() + "\n"
		if strings.Contains(lines.Text(), moment) {
			killed = true
			_ = cmd.Process.Kill() // It may have ended by itself.
		}
	}
	s.story = append(s.story, fmt.Sprintf("%s, until %s:\n%s", line, moment, output))
	return output, cmd.Wait() == nil, killed
}

// made says what a tomogram looks like, and checks its record against that.
func (s *sequence) made(path string) (looks variant) {
	best := -1.0
	for v, wbp := range s.wbps {
		if likeness := correlation(s.T, path, wbp); likeness > best {
			looks, best = v, likeness
		}
	}
	itsRecord, err := record.Load(record.PathFor(path))
	if errors.Is(err, os.ErrNotExist) { // A kill may fall between the two renames.
		return looks
	}
	must(s.T, err)
	describes, err := record.Describes(itsRecord, path)
	must(s.T, err)
	shifted := slices.ContainsFunc(itsRecord.Inputs, func(line string) bool { return strings.Contains(line, ".xf") })
	s.expect(describes && itsRecord.Settings.FlipAngles == looks.flipped && shifted == looks.shifted,
		"%s looks like %+v, and has the record %+v", path, looks, itsRecord)
	return looks
}

// holdings returns a file's contents, or nil if it is missing.
func holdings(path string) []byte {
	data, _ := os.ReadFile(path)
	return data
}

func TestRandomSequencesOfOneJob(t *testing.T) {
	eachSequence(t, func(s *sequence) {
		var now, training variant
		for range 10 {
			now.flipped = now.flipped != s.oneIn(5)
			s.change(&now, "TS")
			if s.oneIn(3) {
				must(s.T, os.RemoveAll("out.mrc"))
			}
			force, volume, checkpoint := s.oneIn(4), holdings("out.mrc"), holdings("out.mrc.checkpoint")
			output, succeeded, killed := s.run(fmt.Sprintf("%s --force=%v%s", tinyJob, force, now.flags()), "Expected", "Epoch 1 ",
				"Epoch 2 ", "Wrote")

			ownJob, untouched := checkpoint != nil && training == now, bytes.Equal(checkpoint, holdings("out.mrc.checkpoint"))
			s.expect(force || volume == nil || bytes.Equal(volume, holdings("out.mrc")) || ownJob && s.made("out.mrc") == now,
				"the volume was replaced")
			s.expect(force || checkpoint == nil || ownJob || untouched, "another job's checkpoint was replaced")
			s.expect(!ownJob || !strings.Contains(output, "Epoch 1 "), "training began again")
			s.expect(succeeded || killed || !force && (volume != nil || checkpoint != nil && !ownJob), "the job was refused")
			if !untouched {
				training = now
			}
			if succeeded || holdings("out.mrc") != nil {
				s.expect(s.made("out.mrc") == now || !succeeded, "the volume isn't current")
			}
		}
	})
}

func TestRandomSequencesOfABatch(t *testing.T) {
	eachSequence(t, func(s *sequence) {
		names, now := []string{"a", "b"}, make([]variant, 2)
		flipped, forcing := false, false // A forced batch stays so until it has ended.
		for range 10 {
			flipped = flipped != s.oneIn(5)
			before, looks := map[string][]byte{"fitted.model": holdings("out/fitted.model")}, map[string]variant{}
			for i, name := range names {
				now[i].flipped = flipped
				s.change(&now[i], "data/"+name)
				before[name] = holdings("out/" + name + "_ddw.mrc")
				if before[name] != nil {
					looks[name] = s.made("out/" + name + "_ddw.mrc")
				}
			}
			line, force := "batch data -o out"+tiny+now[0].flags(), s.oneIn(4)
			listed := invoke(s.T, words(line+" --dry-run")...).stdout
			for i, name := range names {
				done := strings.Join(words("done "+absolute(s.T, "data/"+name+".mrc")), " ")
				isCalledDone := strings.Contains(strings.Join(words(listed), " "), done)
				s.expect(!isCalledDone || looks[name] == now[i], "%s is called done, and isn't current", name)
			}

			output, succeeded, killed := s.run(fmt.Sprintf("%s --force=%v", line, force), "Found", "Epoch 1 ", "a: running",
				"b: running", "b: done")
			forcing = forcing || force
			s.expect(succeeded || killed || !force && strings.Contains(output, "other settings"), "the batch failed")
			model := holdings("out/fitted.model")
			s.expect(before["fitted.model"] == nil || model != nil && (forcing || bytes.Equal(model, before["fitted.model"])),
				"the model has gone")
			for i, name := range names {
				path := "out/" + name + "_ddw.mrc"
				outdated := looks[name] != now[i] && looks[name].flipped == flipped
				s.expect(before[name] == nil || holdings(path) != nil &&
					(forcing || outdated || bytes.Equal(before[name], holdings(path))), "%s has gone", path)
				s.expect(!succeeded || s.made(path) == now[i], "%s isn't current", path)
			}
			forcing = forcing && !succeeded
		}
	})
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}
