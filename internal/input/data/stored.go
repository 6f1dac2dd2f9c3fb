package data

import (
	"encoding/json"
	"errors"
	"slices"
)

// storedPreprocessor is a Preprocessor as a model file has it. The first release's readers pass over
// fields that they do not know, so columns that they would get wrong are not where they look.
type storedPreprocessor struct {
	Inputs       []Encoding `json:"inputs,omitempty"`
	FirstRelease []Encoding `json:"columns,omitempty"` // all of whose numbers are rounded
	PixelMeans   []float32  `json:"pixel_means,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (p *Preprocessor) MarshalJSON() ([]byte, error) {
	if !p.firstRelease {
		return json.Marshal(storedPreprocessor{Inputs: p.Columns, PixelMeans: p.PixelMeans})
	}
	columns := slices.Clone(p.Columns)
	for j := range columns {
		columns[j].Rounded = false
	}
	return json.Marshal(storedPreprocessor{FirstRelease: columns, PixelMeans: p.PixelMeans})
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Preprocessor) UnmarshalJSON(text []byte) error {
	var stored storedPreprocessor
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	*p = Preprocessor{Columns: stored.Inputs, PixelMeans: stored.PixelMeans}
	if stored.FirstRelease == nil {
		return nil
	}
	if stored.Inputs != nil {
		return errors.New("the preprocessing lists its columns twice")
	}
	p.Columns, p.firstRelease = stored.FirstRelease, true
	for j := range p.Columns {
		e := &p.Columns[j]
		e.Rounded = true
		for i, q := range e.Quantiles {
			e.Quantiles[i] = e.round(q) // they were written with a float32's digits
		}
	}
	return nil
}
