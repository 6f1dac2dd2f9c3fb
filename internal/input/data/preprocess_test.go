package data

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

// On its training rows, size has mean 5 and deviation 2, and colour the shares ¾, ¼ and 0.
func smallTable() *Set {
	return &Set{
		Schema: Schema{Columns: []Column{
			{Name: "size"}, {Name: "colour", Levels: []string{"red", "green", "blue"}},
			{Name: "constant"}, {Name: "empty"}, {Name: "unknown", Levels: []string{"a", "b"}},
		}},
		Values: []float32{
			3, 0, 0.1, nan, nan,
			7, 0, 0.1, nan, nan,
			1e6, 2, 1e6, 1e6, 1,
			3, 1, 0.1, nan, nan,
			7, nan, 0.1, nan, nan,
			nan, 0, 0.1, nan, nan,
		},
		Train: []int32{0, 1, 3, 4, 5},
		Test:  []int32{2},
	}
}

func smallImages() *Set {
	return &Set{
		Schema: Schema{Image: Shape{Height: 1, Width: 2, Channels: 1}},
		Pixels: []uint8{0, 10, 255, 255, 100, 20},
		Train:  []int32{0, 2},
	}
}

func TestApplyToATable(t *testing.T) {
	p := NewPreprocessor(smallTable())
	if p.Inputs() != 5 || p.Width() != 8 || p.PixelScale() != 0 || p.Check() != nil {
		t.Fatal(p.Inputs(), p.Width(), p.PixelScale(), p.Check())
	}
	for _, c := range []struct{ raw, want []float32 }{
		{[]float32{9, 2, 0.1, 4, 1}, []float32{2, 0, 0, 1, 0, 0, 0, 1}},
		{[]float32{4, 0, 0.2, 0, 0}, []float32{-0.5, 1, 0, 0, 0, 0, 1, 0}},
		{[]float32{nan, nan, nan, nan, nan}, []float32{0, 0.75, 0.25, 0, 0, 0, 1, 0}},
	} {
		got := slices.Repeat([]float32{99}, 8)
		if err := p.Apply(got, widen(c.raw)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v gave %v, %v; want %v", c.raw, got, err, c.want)
		}
	}
}

func TestApplyToImages(t *testing.T) {
	p := NewPreprocessor(smallImages())
	scale := p.PixelScale()
	if p.Inputs() != 2 || p.Width() != 2 || scale != float32(1.0/255) || p.Check() != nil {
		t.Fatal(p.Inputs(), p.Width(), scale, p.Check())
	}
	got := make([]float32, 2)
	for i := range 256 {
		x := float32(i)
		if err := p.Apply(got, widen([]float32{x, nan})); err != nil || got[0] != x*scale || got[1] != 15*scale {
			t.Fatalf("%v gave %v, %v", x, got, err)
		}
	}
}

func TestApplyRefuses(t *testing.T) {
	table, images := NewPreprocessor(smallTable()), NewPreprocessor(smallImages())
	narrow := &Preprocessor{Columns: []Encoding{{Name: "dose", Deviation: 1e-10}}}
	for _, c := range []struct {
		p    *Preprocessor
		raw  []float32
		want string
	}{
		{table, []float32{-inf, 0, 0, 0, 0}, `column 0 ("size") is -Inf`},
		{table, []float32{0, 3, 0, 0, 0}, `column 1 ("colour") is 3; give the index of one of its levels, 0 to 2`},
		{table, []float32{0, -1, 0, 0, 0}, `"colour"`},
		{table, []float32{0, 0.5, 0, 0, 0}, `"colour"`},
		{table, []float32{0, inf, 0, 0, 0}, `"colour"`},
		{table, []float32{0, 0}, "has 2 values, but the model takes 5"},
		{images, []float32{0, inf}, "column 1 is +Inf"},
		{narrow, []float32{1e30}, `"dose"`},
	} {
		if err := c.p.Apply(make([]float32, 8), widen(c.raw)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %q", c.raw, err, c.want)
		}
	}
	if table.Apply(make([]float32, 7), make([]float64, 5)) == nil {
		t.Error("a short destination was accepted")
	}
}

func TestApplyAllocatesNothing(t *testing.T) {
	for _, s := range []*Set{smallTable(), smallImages()} {
		p := NewPreprocessor(s)
		dst, raw := make([]float32, p.Width()), make([]float64, p.Inputs())
		s.Row(raw, 0)
		if n := testing.AllocsPerRun(10, func() { _ = p.Apply(dst, raw) }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}

func TestTrainingRowsComeOutStandard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32), 1, 50).Draw(t, "values")
		s := &Set{Schema: Schema{Columns: []Column{{Name: "x"}}}, Values: values}
		for i := range values {
			s.Train = append(s.Train, int32(i))
		}
		p := NewPreprocessor(s)
		checkRoundTrip(t, p)
		z, dst := make([]float64, len(values)), make([]float32, 1)
		for i := range values {
			if err := p.Apply(dst, widen(values[i:i+1])); err != nil {
				t.Fatal(err)
			}
			z[i] = float64(dst[0])
		}
		want := 1.0
		if slices.Min(values) == slices.Max(values) {
			want = 0
		}
		mean := stat.Mean(z, nil)
		if variance := stat.Moment(2, z, nil); !(math.Abs(mean) <= 1e-6 && math.Abs(variance-want) <= 1e-6) {
			t.Errorf("mean %v, variance %v", mean, variance)
		}
	})
}

func TestJSONRoundTrip(t *testing.T) {
	checkRoundTrip(t, NewPreprocessor(smallTable()))
	checkRoundTrip(t, NewPreprocessor(smallImages()))
}

func checkRoundTrip(t interface{ Fatal(...any) }, p *Preprocessor) {
	text, err := json.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	q := new(Preprocessor)
	if err := json.Unmarshal(text, q); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(p, q) || q.Check() != nil {
		t.Fatal(p, "became", q, q.Check())
	}
}

func TestColumnsOfTheFirstReleaseAreStillRounded(t *testing.T) {
	const stored = `{"columns":[{"name":"x","mean":16777216,"deviation":1},{"name":"q","mean":0,"deviation":1,"quantiles":[0,0.1,0.1,0.1,1]}]}`
	p := new(Preprocessor)
	if err := json.Unmarshal([]byte(stored), p); err != nil {
		t.Fatal(err)
	}
	checkRoundTrip(t, p)
	marked := p.Inherited([]Column{{Marks: []float64{-99.9}}, {}})
	checkRoundTrip(t, marked)
	got := make([]float32, 2)
	for _, p := range []*Preprocessor{p, marked} {
		if err := p.Apply(got, []float64{16777217, 0.1}); err != nil || got[0] != 0 || got[1] != 0.5 {
			t.Errorf("got %v, %v; want 0 and the middle rank", got, err)
		}
	}
	if err := marked.Apply(got, []float64{-99.9, 0}); err != nil || got[0] != 0 || p.Columns[0].Marks != nil {
		t.Errorf("a later stage's mark became %v, %v, and the first stage's marks are %v", got[0], err, p.Columns[0].Marks)
	}
}

func TestCheckRefuses(t *testing.T) {
	for _, text := range []string{
		`null`,
		`{}`,
		`{"columns":[{"deviation":1}],"pixel_means":[0]}`,
		`{"columns":[{"name":"x"}]}`,
		`{"columns":[{"deviation":-1}]}`,
		`{"columns":[{"shares":[]}]}`,
		`{"columns":[{"shares":[2]}]}`,
		`{"pixel_means":[-1]}`,
		`{"inputs":[{"deviation":1,"linear":{"low":1,"high":0}}]}`,
		`{"inputs":[{"deviation":1,"cycles":[{"amplitude":1}]}]}`,
	} {
		var p *Preprocessor
		if err := json.Unmarshal([]byte(text), &p); err != nil {
			t.Fatal(err)
		}
		if p.Check() == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func FuzzCheckedApply(f *testing.F) {
	for _, s := range []*Set{smallTable(), smallImages()} {
		text, _ := json.Marshal(NewPreprocessor(s))
		f.Add(text, float32(1))
	}
	f.Fuzz(func(t *testing.T, text []byte, x float32) {
		var p *Preprocessor
		if json.Unmarshal(text, &p) != nil || p.Check() != nil {
			return
		}
		dst := make([]float32, p.Width())
		if p.Apply(dst, widen(slices.Repeat([]float32{x}, p.Inputs()))) != nil {
			return
		}
		if slices.ContainsFunc(dst, func(y float32) bool { return !finite(float64(y)) }) {
			t.Errorf("%v gave %v", x, dst)
		}
	})
}

func widen(row []float32) (wide []float64) {
	for _, x := range row {
		wide = append(wide, float64(x))
	}
	return wide
}
