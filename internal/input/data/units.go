package data

import "fmt"

// Input describes one value of a table's preprocessed row.
type Input struct {
	Column  int     // of the data, that it is made from
	Name    string  // of that column
	Unit    float64 // how much the column changes by when the input changes by 1
	Bent    bool    // that is so for some of its values only, or none
	Derived bool    // it is not the column's value or one of its levels, but a date's season or a flag
}

// Describe returns what each value of a preprocessed row is, or nil for images.
func (p *Preprocessor) Describe() (inputs []Input) {
	for j, e := range p.Columns {
		first, values := len(inputs), e.width()-2*len(e.Cycles)
		if e.Flag {
			values--
		}
		for i := range e.width() {
			inputs = append(inputs, Input{Column: j, Name: e.Name, Unit: 1, Derived: i >= values})
		}
		if len(e.Shares) == 0 {
			inputs[first].Unit = e.Deviation
			inputs[first].Bent = e.bent()
		}
	}
	return inputs
}

// bent reports whether a number is anything but moved and scaled. A constant column is not, since it is always 0.
func (e *Encoding) bent() bool {
	if e.Known != nil && e.Known.Low == e.Known.High {
		return false
	}
	return e.Log || len(e.Quantiles) > 0 || e.Linear != nil || e.Held != nil || e.Known != nil
}

// KeepUnits makes p only move and scale column j, however far out a value is, so that the column's own units can
// be had back. It is for a preprocessor that has just been learned from s.
func (p *Preprocessor) KeepUnits(s *Set, j int) {
	e := &p.Columns[j]
	if !e.bent() {
		return
	}
	if e.Log || len(e.Quantiles) > 0 {
		_, values := e.present(s, j)
		line := e.straightened(values)
		line.Cycles = e.Cycles
		*e = line
	}
	e.Linear, e.Held, e.Known = nil, nil, nil
}

// Labels names each value of a preprocessed row, given the table's columns.
func (p *Preprocessor) Labels(columns []Column) (labels []string) {
	for j, e := range p.Columns {
		if len(e.Shares) == 0 {
			labels = append(labels, e.Name)
		}
		for level := range e.Shares {
			if !e.Unseen(level) {
				labels = append(labels, e.Name+" = "+columns[j].Levels[level])
			}
		}
		for _, c := range e.Cycles {
			cycle := fmt.Sprintf(" of a %.4g-day cycle)", c.Period/(24*60*60))
			labels = append(labels, e.Name+" (sine"+cycle, e.Name+" (cosine"+cycle)
		}
		if e.Flag {
			labels = append(labels, e.Name+" (missing)")
		}
	}
	return labels
}
