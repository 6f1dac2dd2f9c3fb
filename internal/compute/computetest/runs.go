package computetest

import "github.com/hybridnet-go/lab/internal/compute"

// tableOfRuns returns all but the first row of a table of runs and plain columns, and the values that it stands for.
func (c *trial) tableOfRuns(rows, cols int) (compute.Matrix, [][]float32) {
	draws := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = c.rng.Float32()
		}
		return values
	}
	t := compute.Table{Rows: rows + 1, Cols: cols}
	for first := c.rng.IntN(min(3, cols)); first < cols; {
		levels := 1 + c.rng.IntN(cols-first)
		run := compute.Run{First: first, Hot: draws(levels)}
		if c.coin() {
			run.Cold = draws(levels)
		}
		if c.coin() {
			run.Missing = draws(levels)
		}
		t.Runs = append(t.Runs, run)
		first += levels + c.rng.IntN(3)
	}
	var want [][]float32
	for range t.Rows {
		row, done := draws(cols), 0
		for _, run := range t.Runs {
			code := c.rng.IntN(len(run.Hot)+1) - 1
			t.Values = append(append(t.Values, row[done:run.First]...), float32(code))
			done = run.First + len(run.Hot)
			for level := range run.Hot {
				row[run.First+level] = valueOfLevel(run, code, level)
			}
		}
		t.Values = append(t.Values, row[done:]...)
		want = append(want, row)
	}
	table := c.d.Table(t)
	c.Cleanup(func() { c.d.Free(table) })
	return table.Slice(1, t.Rows), want[1:]
}

func valueOfLevel(run compute.Run, code, level int) float32 {
	switch {
	case code == level:
		return run.Hot[code]
	case code == compute.NoLevel && run.Missing != nil:
		return run.Missing[level]
	case code != compute.NoLevel && run.Cold != nil:
		return run.Cold[code]
	}
	return 0
}

func copyRuns(c *trial) {
	dst := c.matrix(c.m, c.n)
	src, want := c.tableOfRuns(c.m, c.n)
	c.d.Copy(dst.Matrix, src)
	dst.want = exactly(func(i, j int) float64 { return float64(want[i][j]) })
	if !panics(func() { c.d.Copy(dst.Columns(1, c.n), src.Columns(1, c.n)) }) {
		c.Error("Copy took some of the columns of a table with runs")
	}
}

// gatherRuns replays its step often enough for a device to have made a graph of it.
func gatherRuns(c *trial) {
	const steps = 4
	dst, order := c.matrix(c.m, c.n), make([]int32, c.m+steps)
	src, want := c.tableOfRuns(c.k, c.n)
	for i := range order {
		order[i] = c.rng.Int32N(int32(c.k))
	}
	var schedule []compute.Step
	for i := range steps {
		schedule = append(schedule, compute.Step{First: i, Number: i + 1})
	}
	c.d.Schedule(order, schedule)
	step := c.d.Record(func() {
		c.d.Gather(dst.Matrix, src)
		c.d.Tick()
	})
	for range steps {
		step()
	}
	dst.want = exactly(func(i, j int) float64 { return float64(want[order[steps-1+i]][j]) })
}
