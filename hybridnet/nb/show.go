package nb

import (
	"context"
	"fmt"
	"reflect"
	"runtime"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// Show displays each thing in turn:
//
//	*viz.Figure, *plot.Plot  as a picture
//	*viz.Table               as a table
//	hybridnet.Run            its stages and settings, defaults filled in; nothing is trained
//	*hybridnet.Model         its summary
//	[]*hybridnet.Model       their results
//	*study.Results           what [Study] leaves
//	datasets.Source          its classes, columns and credit, and samples if it is images
//	mat.Matrix               as a table, with the middle of a large one left out
//	error                    its message, and the cell fails
//
// Anything else is printed as text, but for nil: Show(f.Save(path)) says nothing
// unless the save fails. A figure or table whose Err is set is shown as that error.
func Show(things ...any) {
	s := newScreen()
	for _, thing := range things {
		if err := show(s, thing); err != nil {
			s.withdraw()
			fail(s, statusFailed, err)
		}
	}
	s.flush()
}

func show(s screen, thing any) error {
	if v := reflect.ValueOf(thing); v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("nb.Show: the %T is nil", thing)
	}
	switch x := thing.(type) {
	case nil:
	case error:
		return x
	case *viz.Figure:
		if x.Err != nil {
			return x.Err
		}
		return s.figure(x)
	case *viz.Table:
		if x.Err != nil {
			return x.Err
		}
		s.table(x)
	case viz.Figure:
		return show(s, &x)
	case viz.Table:
		return show(s, &x)
	case *plot.Plot:
		return show(s, &viz.Figure{Plots: []*plot.Plot{x}})
	case hybridnet.Run:
		return show(s, runTable(x))
	case *hybridnet.Run:
		return show(s, runTable(*x))
	case *hybridnet.Model:
		return show(s, summaryOf(x, choosing.Load()))
	case []*hybridnet.Model:
		return show(s, resultsOf(x, choosing.Load()))
	case *study.Results:
		return showStudy(s, x)
	case datasets.Source:
		return showSource(s, x)
	case mat.Matrix:
		return show(s, matrixTable(x))
	default:
		s.text(fmt.Sprintf("%+v", x))
	}
	return nil
}

// showSource opens the data itself, to show the progress of a download. While
// it holds the set, viz finds it open.
func showSource(s screen, src datasets.Source) error {
	spec, err := sources.SpecOf(src)
	if err != nil {
		return err
	}
	display := startLive(s.progress)
	set, err := sources.Open(context.Background(), spec, func(status string) {
		display.show(frame{Progress: hybridnet.Progress{Run: hybridnet.Run{Data: src}, Status: status}})
	})
	display.stop()
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(set)
	if err := show(s, viz.Describe(src)); err != nil || set.Image == (data.Shape{}) {
		return err
	}
	return show(s, viz.Images(src))
}
