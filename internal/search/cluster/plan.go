// Package cluster writes runs to a plan, with a script that submits it to Slurm,
// and trains a plan or a share of one.
//
// Tasks never talk to each other. Each works out its share from the plan alone,
// and the store is all that they have in common.
package cluster

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/bundle"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// formatVersion is that of the plans written. A plan is a zip file of manifest and of its bundle's parts.
const (
	formatVersion = 1
	manifest      = "plan.json"
)

// A Plan is runs to train, and where to keep them.
type Plan struct {
	Format int `json:"hybridnet_plan"`

	// Home is the working folder of what wrote the plan, from the plan's own
	// folder. Store and the paths of data files are from Home. Each is relative
	// where the one holds the other, so that a project can be copied to a cluster.
	Home  string `json:"home"`
	Store string `json:"store"`

	bundle.Bundle
	Goals []Goal `json:"goals"` // by stage

	path string
	runs []hybridnet.Run // by stage
}

// A Goal is what is wanted of a stage.
type Goal struct {
	Label string `json:"label"`
	Pause int    `json:"pause,omitempty"` // the epochs to train, if not all
	Below bool   `json:"below,omitempty"` // it is wanted only for the stages that build on it
}

func (p *Plan) encode() ([]byte, error) {
	files := map[string][]byte{}
	maps.Copy(files, p.Parts)
	var err error
	files[manifest], err = json.MarshalIndent(p, "", " ")
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := z.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = w.Write(files[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err = z.Close()
	return file.Bytes(), err
}

// ErrNotAPlan is wrapped by the error for a file of some other kind.
var ErrNotAPlan = errors.New("it is not a plan; name the file that nb.Plan wrote")

// readFiles returns the contents of a plan's file, checked against their checksums.
func readFiles(path string) (files map[string][]byte, err error) {
	var content []byte
	err = store.Read(path, func(f *os.File) (err error) {
		content, err = io.ReadAll(f)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(content, []byte("PK")) {
		return nil, ErrNotAPlan
	}
	damaged := func(err error) error {
		return fmt.Errorf("it is %w (%w); copy it or write it again", hybridnet.ErrDamaged, err)
	}
	z, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, damaged(err)
	}
	if !slices.ContainsFunc(z.File, func(f *zip.File) bool { return f.Name == manifest }) {
		return nil, ErrNotAPlan
	}
	files = map[string][]byte{}
	for _, f := range z.File {
		r, err := f.Open()
		if err == nil {
			files[f.Name], err = io.ReadAll(r)
		}
		if err != nil {
			return nil, damaged(err)
		}
	}
	return files, nil
}

// Read reads a plan, and checks that this program gives each run the key that its writer did, unless
// that was an earlier release. A stage whose file has changed gets an Err.
// The paths in the result are fit to open, and HYBRIDNET_STORE overrides the plan's store.
func Read(path string) (*Plan, error) {
	p, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no plan %s: check the path, or write it with nb.Plan", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func read(path string) (*Plan, error) {
	files, err := readFiles(path)
	if err != nil {
		return nil, err
	}
	path, err = store.Physical(path)
	if err != nil {
		return nil, err
	}
	folder := filepath.Dir(path)
	if isSnapshot(path) {
		folder = filepath.Dir(folder)
	}
	const otherProgram = "train it with the program in its " + jobsExtension + " folder, or write it again"
	p := &Plan{path: path}
	err = json.Unmarshal(files[manifest], p)
	if p.Format > formatVersion {
		return nil, fmt.Errorf("its format is version %d and this program reads up to %d; %s",
			p.Format, formatVersion, otherProgram)
	}
	p.Parts = files
	if err != nil || p.Format < 1 || !p.consistent() {
		return nil, ErrNotAPlan
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	p.Home = from(folder, p.Home)
	p.Written, p.Folder = info.ModTime(), p.Home
	p.movePaths(func(path string) string { return from(p.Home, path) })
	p.Store = cmp.Or(os.Getenv(store.Variable), p.Store)
	p.runs, err = p.Runs()
	if label, own := errors.AsType[canon.UnknownLabel](err); own {
		return nil, fmt.Errorf("it uses the code registered as %q, which this program lacks; "+
			"give the same arguments to the program that wrote it, or to the copy in its %s folder",
			string(label), jobsExtension)
	} else if err != nil {
		return nil, fmt.Errorf("%w; %s", err, otherProgram)
	}
	return p, nil
}

// consistent reports whether what shares are worked out from agrees with itself.
func (p *Plan) consistent() bool {
	depths := map[string]int{}
	for _, s := range p.Stages {
		deepest := 0
		for _, id := range s.Needs() {
			deepest = max(deepest, depths[id])
		}
		if s.Depth != deepest+1 {
			return false
		}
		depths[s.ID] = s.Depth
	}
	return len(p.Goals) == len(p.Stages) && !slices.ContainsFunc(p.Goals, func(g Goal) bool { return g.Pause < 0 })
}

// movePaths rewrites the store's path and those of data files.
func (p *Plan) movePaths(move func(string) string) {
	p.Store = move(p.Store)
	for i := range p.Stages {
		p.Stages[i].Data = p.Stages[i].Data.Moved(move)
	}
}

// from returns a path that may be relative to folder.
func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, filepath.FromSlash(path))
}

// within returns an absolute path from folder if it lies in that, and otherwise as it is.
func within(folder, path string) string {
	if rel, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// A plan's folder of jobs holds its programs, its logs, and a snapshot of each version of it.
const (
	jobsExtension  = ".jobs"
	snapshotPrefix = "plan-"
)

func isSnapshot(path string) bool {
	return strings.HasPrefix(filepath.Base(path), snapshotPrefix) && filepath.Ext(filepath.Dir(path)) == jobsExtension
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// jobsFolder returns the folder of jobs of a plan, or of one of its snapshots.
func jobsFolder(plan string) string {
	if isSnapshot(plan) {
		return filepath.Dir(plan)
	}
	return stem(plan) + jobsExtension
}
