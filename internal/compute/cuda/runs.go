package cuda

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

// The kernels' structs of the same names.
type (
	column struct {
		from, level        int32
		hot, cold, missing float32
	}
	expand struct {
		move           move
		columns, clock driver.Address
	}
)

var expandKernel = define[expand]("expand")

// columnsOf says where each of a table's columns comes from.
func columnsOf(t compute.Table) []column {
	columns := make([]column, 0, t.Cols)
	var from int32
	plainUpTo := func(end int) {
		for ; len(columns) < end; from++ {
			columns = append(columns, column{from: from, level: -1})
		}
	}
	for _, run := range t.Runs {
		plainUpTo(run.First)
		for level, hot := range run.Hot {
			c := column{from: from, level: int32(level), hot: hot}
			if run.Cold != nil {
				c.cold = run.Cold[level]
			}
			if run.Missing != nil {
				c.missing = run.Missing[level]
			}
			columns = append(columns, c)
		}
		from++
	}
	plainUpTo(t.Cols)
	return columns
}
