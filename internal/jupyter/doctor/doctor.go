// Package doctor examines what a machine has for training and for notebooks,
// and changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/jupyter/setup"
)

// State says whether the user has to act.
type State string

// The states of a finding.
const (
	OK      State = "ok"
	Absent  State = "absent" // but not needed, or fetched or made when it is
	Problem State = "problem"
)

// A Finding is what one check found, followed by what to do about it.
type Finding struct {
	State   State
	Subject string
	Detail  string
}

func (f Finding) String() string {
	head := fmt.Sprintf("%-8s %-14s ", f.State, f.Subject)
	return head + strings.ReplaceAll(f.Detail, "\n", "\n"+strings.Repeat(" ", len(head)))
}

// Examine yields each finding as it is made, since some take seconds.
func Examine(ctx context.Context, onlyGPUs bool) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		checks := gpuChecks(ctx, onlyGPUs)
		if !onlyGPUs {
			checks = slices.Concat(notebookChecks(ctx), []func() Finding{processor}, checks, []func() Finding{store})
			for _, source := range []datasets.Source{
				datasets.Spambase, datasets.Titanic, datasets.MNIST, datasets.FashionMNIST, datasets.CIFAR10,
				datasets.CIFAR100, datasets.SVHN,
			} {
				checks = append(checks, func() Finding { return dataSet(ctx, source) })
			}
		}
		for _, check := range checks {
			if !yield(check()) {
				return
			}
		}
	}
}

func notebookChecks(ctx context.Context) []func() Finding {
	s, err := setup.New(ctx, io.Discard)
	if err != nil {
		return []func() Finding{func() Finding { return Finding{Problem, "notebooks", err.Error()} }}
	}
	const needed = "`hybridnet lab` or `report` builds it, which needs the network once"
	const optional = "it only adds completion and hover; `hybridnet lab` builds it in the background"
	return []func() Finding{
		func() Finding { return Finding{OK, "Go", s.Go.Version + " in " + s.Go.Root} },
		func() Finding { return Finding{OK, "module", s.Module} },
		func() Finding { return folder("cache", s.Cache, "XDG_CACHE_HOME") },
		func() Finding { return tool(s, setup.GoNB, needed) },
		func() Finding { return tool(s, setup.Goimports, needed) },
		func() Finding { return tool(s, setup.Gopls, optional) },
		func() Finding { return jupyter(ctx, s, setup.JupyterLab, "lab") },
		func() Finding { return jupyter(ctx, s, setup.NBConvert, "report") },
	}
}

func tool(s *setup.Setup, t setup.Tool, advice string) Finding {
	if !s.Has(t) {
		return Finding{Absent, t.Name, t.Version + ": " + advice}
	}
	return Finding{OK, t.Name, t.Version + " at " + s.Path(t)}
}

func jupyter(ctx context.Context, s *setup.Setup, app setup.App, command string) Finding {
	argv, err := s.FindJupyter(ctx, app)
	if err == nil {
		return Finding{OK, app.Name, strings.Join(argv, " ")}
	}
	installers := setup.Installers()
	if len(installers) == 0 {
		return Finding{Problem, app.Name, fmt.Sprintf("%v\n%s", err, setup.NoInstaller)}
	}
	with := strings.Join(installers, ", or else ")
	return Finding{Absent, app.Name, fmt.Sprintf("%v\n`hybridnet %s` installs one with %s", err, command, with)}
}

func processor() Finding {
	device, err := cpu.Open(0)
	if err != nil {
		return Finding{Problem, "processor", err.Error()}
	}
	defer device.Close()
	return Finding{OK, "processor", device.Name() + "; levels here: " + strings.Join(cpu.Levels(), ", ")}
}

func dataSet(ctx context.Context, source datasets.Source) Finding {
	d, err := datasets.Load(data.Offline(ctx), source)
	switch {
	case errors.Is(err, data.ErrOffline):
		// The rest of the error is about a download that was never tried.
		_, advice, _ := strings.Cut(err.Error(), "\n")
		advice, _, _ = strings.Cut(advice, "\nFolders searched:")
		return Finding{Absent, source.String(), "it is downloaded when first used. Without the network:\n" + advice}
	case err != nil:
		return Finding{Problem, source.String(), err.Error()}
	}
	rows := len(d.Train.Rows) + len(d.Validation.Rows) + len(d.Test.Rows)
	return Finding{OK, source.String(), fmt.Sprintf("%d rows, %d classes", rows, len(d.Classes))}
}
