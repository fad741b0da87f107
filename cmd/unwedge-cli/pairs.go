package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// pairsIn turns arguments into pairs of half-set tomograms. A folder stands for the pairs in it, and a tomogram of Warp or AreTomo for
// its two halves. Any other file is an even half, and the next argument is its odd half.
func pairsIn(cmd *cobra.Command, args []string) (pairs []recon.DDWPair, err error) {
	add := func(even, odd string) {
		if pair := (recon.DDWPair{Even: even, Odd: odd}); !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	for len(args) > 0 {
		path := args[0]
		args = args[1:]
		even, odd, found := locate.HalvesOf(path)
		isBeside := filepath.Dir(even) == filepath.Dir(odd) && (path == even || path == odd)
		switch {
		case isFolder(path):
			halves := halvesIn(path)
			if len(halves) == 0 {
				return nil, fmt.Errorf("%s: no half-set tomograms lie there, "+
					"with even and odd in their names or in folders so named; name the two halves", path)
			}
			for _, half := range halves {
				add(half.Path, half.Odd)
			}
			sayUsing(cmd, path, fmt.Sprintf("the halves of %d of its tomograms", len(halves)))
		case found && !isBeside && (len(args) == 0 || hasOwnHalves(args[0])):
			add(even, odd)
		case len(args) == 0:
			return nil, fmt.Errorf("%s: this tomogram has no other half, and two half-set tomograms are needed; "+
				"give each even half and then its odd half", path)
		default:
			pairs = append(pairs, recon.DDWPair{Even: path, Odd: args[0]})
			args = args[1:]
		}
	}
	return pairs, nil
}

func hasOwnHalves(path string) bool {
	_, _, found := locate.HalvesOf(path)
	return found || isFolder(path)
}

// halvesIn lists the pairs of halves in a folder, or else in its subfolder "reconstruction", where Warp puts them.
func halvesIn(folder string) []locate.Entry {
	for _, place := range []string{folder, filepath.Join(folder, "reconstruction")} {
		found := locate.Survey(place)
		found = slices.DeleteFunc(found, func(file locate.Entry) bool { return file.Role != locate.Halves })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
