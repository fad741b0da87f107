package batch

import (
	"encoding/json"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/locate"
)

const (
	failuresVersion  = 1
	maxFailuresBytes = 1 << 24
)

// failures lists the attempts that failed in a folder's watches, so that none is repeated.
type failures struct {
	Version  int      `json:"version"`
	Attempts []string `json:"attempts"` // a digest of each one's files and settings
}

// readFailures returns none if the file can't be used, which costs each broken series one more attempt.
func readFailures(path string) (f failures) {
	text, err := safefile.Read(path, maxFailuresBytes)
	if err != nil || json.Unmarshal(text, &f) != nil || f.Version != failuresVersion {
		return failures{Version: failuresVersion}
	}
	return f
}

// has reports whether an item has failed with its present files and settings.
func (f *failures) has(item Item, series arrival) bool {
	return item.Problem != "" && slices.Contains(f.Attempts, attemptDigest(item, series))
}

func (f *failures) add(path string, item Item, series arrival) error {
	f.Attempts = append(f.Attempts, attemptDigest(item, series))
	return safefile.WriteJSON(path, f)
}

func attemptDigest(item Item, series arrival) string {
	// The plan stores these too, so they are valid JSON.
	options, _ := json.Marshal(item.Options)
	settings, _ := json.Marshal(item.Settings)
	return locate.DigestOfText(series.state + string(options) + string(settings))
}
