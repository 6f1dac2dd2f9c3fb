package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/download"
)

const (
	dataVariable = "HYBRIDNET_DATA"
	debianFolder = "/usr/share/datasets"
)

// origin says where the files of a benchmark set are to be had.
type origin struct {
	folder  string // its name within a folder of data sets
	debian  string // the package that installs it under debianFolder, if there is one
	mirrors []string
}

// cache returns the folder that downloads go to.
func (o origin) cache() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder to download to: %w", err)
	}
	return filepath.Join(dir, "hybridnet", "data", o.folder), nil
}

// folders returns where to look, in order.
func (o origin) folders() []string {
	var dirs []string
	add := func(dir string) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv(dataVariable)) {
		if dir != "" {
			add(filepath.Join(dir, o.folder))
			add(filepath.Clean(dir))
		}
	}
	if dir, err := o.cache(); err == nil {
		add(dir)
	}
	if o.debian != "" {
		add(filepath.Join(debianFolder, o.folder))
	}
	return dirs
}

// gather decodes every file of the named set, from this machine if it can and else by download.
func (o origin) gather(ctx context.Context, set string, status func(string), files []officialFile) error {
	status("reading " + set)
	absent := &absentError{origin: o, searched: o.folders()}
	for _, f := range files {
		found, refused := find(ctx, f, absent.searched)
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, why := range refused {
			status("not using " + why)
		}
		if !found {
			absent.files = append(absent.files, f)
			absent.refused = append(absent.refused, refused...)
		}
	}
	if absent.files == nil {
		return nil
	}
	absent.cause = o.download(ctx, set, status, absent.files)
	if absent.cause == nil {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return absent
}

// find decodes the first true copy of f in dirs, and says what was wrong with those before it.
func find(ctx context.Context, f officialFile, dirs []string) (found bool, refused []string) {
	for _, dir := range dirs {
		// MNIST's gzip headers spell the names with a dot, and some tools unpack to those.
		names := []string{f.published(), f.name, strings.Replace(f.name, "-idx", ".idx", 1)}
		for _, name := range slices.Compact(names) {
			path := filepath.Join(dir, name)
			err := f.readCopy(ctx, path)
			if err == nil {
				return true, refused
			}
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
				continue
			}
			if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathErr.Err
			}
			refused = append(refused, fmt.Sprintf("%s: %v", path, err))
		}
	}
	return false, refused
}

// download fetches files into the cache and decodes them.
func (o origin) download(ctx context.Context, set string, status func(string), files []officialFile) error {
	if data.IsOffline(ctx) {
		return data.ErrOffline
	}
	dir, err := o.cache()
	if err != nil {
		return err
	}
	var before, total int64
	for _, f := range files {
		total += f.size
	}
	client := download.Client{Mirrors: o.mirrors, Progress: func(done int64) {
		status(fmt.Sprintf("downloading %s: %.1f of %.1f MB", set, float64(before+done)/1e6, float64(total)/1e6))
	}}
	client.Progress(0) // connecting may take seconds
	for _, f := range files {
		path := filepath.Join(dir, f.published())
		// Another process may have fetched it since the search.
		if f.readCopy(ctx, path) != nil {
			wanted := download.File{Name: f.published(), Size: f.size, SHA256: f.packed}
			if err := client.Get(ctx, wanted, path); err != nil {
				return err
			}
			if err := f.readCopy(ctx, path); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		before += f.size
	}
	return nil
}
