package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

const (
	requestVersion = 2 // Version 1 lacks only Follow.
	maxStoredBytes = 64 << 20
)

// store writes the queue's request to the user's own file.
type store struct {
	path string // the file that holds the request; empty if it isn't kept
	lane *worker.Lane
}

type storedRequest struct {
	Version  int               `json:"version"`
	Inputs   []safefile.Path   `json:"inputs"`
	Folder   safefile.Path     `json:"folder"`
	Follow   bool              `json:"follow,omitempty"`
	Model    safefile.Path     `json:"model,omitempty"`
	Options  recon.OpenOptions `json:"options"`
	Settings recon.Settings    `json:"settings"`
	Own      []storedOwn       `json:"own,omitempty"`
}

type storedOwn struct {
	Stack safefile.Path `json:"stack"`
	batch.Own
}

func readStored(path string) (stored storedRequest, err error) {
	text, err := safefile.Read(path, maxStoredBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	} else if err != nil {
		return stored, err
	}
	if json.Unmarshal(text, &stored) != nil || stored.Version < 1 || stored.Version > requestVersion {
		return storedRequest{}, fmt.Errorf("%s: this file is damaged, or a newer Unwedge wrote it; delete it, or upgrade", path)
	}
	return stored, nil
}

// KeepIn names the file in which the queue is kept between runs of the program, and loads the queue that is there.
func (q *Queue) KeepIn(path string) {
	stored, err := readStored(path)
	if err != nil {
		log.Println("the queue will not be remembered:", safefile.Printable(err.Error()))
		return
	}
	q.store.path = path
	if len(stored.Inputs) == 0 || len(q.Request.Inputs) > 0 {
		return
	}
	q.Configure(func(request *batch.Request) {
		*request = batch.Request{
			Folder: string(stored.Folder), ModelPath: string(stored.Model), Options: stored.Options, Settings: stored.Settings,
			Own: map[string]batch.Own{}, Follow: stored.Follow,
		}
		for _, input := range stored.Inputs {
			request.Inputs = append(request.Inputs, string(input))
		}
		for _, own := range stored.Own {
			request.Own[string(own.Stack)] = own.Own
		}
	})
}

func (q *Queue) keep() {
	request := q.Request
	path := q.store.path
	if path == "" {
		return
	}
	stored := storedRequest{
		Version: requestVersion, Folder: safefile.Path(request.Folder), Model: safefile.Path(request.ModelPath), Options: request.Options,
		Settings: request.Settings, Follow: request.Follow,
	}
	for _, input := range request.Inputs {
		stored.Inputs = append(stored.Inputs, safefile.Path(input))
	}
	for _, stack := range slices.Sorted(maps.Keys(request.Own)) {
		stored.Own = append(stored.Own, storedOwn{safefile.Path(stack), request.Own[stack]})
	}
	q.store.lane.Submit(func(context.Context) func() {
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), safefile.WriteJSON(path, stored))
		return func() {
			if err != nil {
				q.Problem = err
				q.changed()
			}
		}
	})
}
