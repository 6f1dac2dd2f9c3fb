package canon

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type (
	figure interface{ figure() }
	circle struct{ Radius float64 }
	point  struct{}
	disc   struct{ circle }

	drawing struct {
		Title   string
		Seed    uint64
		Figures []figure
		Frame   figure
		hidden  int
	}
)

func (circle) figure() {}
func (point) figure()  {}

var codec = New(circle{}, point{}, drawing{})

func TestMarshal(t *testing.T) {
	for _, c := range []struct {
		value drawing
		want  string
	}{
		{drawing{Figures: []figure{}, hidden: 1}, `{"hidden":1}`},
		{drawing{Frame: circle{math.Copysign(0, -1)}}, `{"Frame":{"type":"circle"}}`},
		{
			drawing{Title: "a", Seed: math.MaxUint64, Figures: []figure{point{}, circle{0.1}}},
			`{"Figures":[{"type":"point"},{"Radius":0.1,"type":"circle"}],"Seed":18446744073709551615,"Title":"a"}`,
		},
	} {
		if got, err := codec.Marshal(&c.value, nil); err != nil || string(got) != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestOnlyExactTypesAreKnown(t *testing.T) {
	outer := circle{}
	type circle struct{ point } // has a known type's name
	for _, f := range []figure{disc{}, &outer, circle{}} {
		if text, err := codec.Marshal(&drawing{Figures: []figure{f}}, nil); err == nil ||
			!strings.Contains(err.Error(), "Figures") {
			t.Errorf("%T gave %s, %v", f, text, err)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	circles := rapid.Map(rapid.Float64(), func(r float64) figure { return circle{r} })
	figures := rapid.OneOf(circles, rapid.Just[figure](point{}))
	for seed := range 200 {
		want := drawing{
			Title: rapid.String().Example(seed), Seed: rapid.Uint64().Example(seed),
			Figures: rapid.SliceOfN(figures, 1, 4).Example(seed),
		}
		text, err := codec.Marshal(&want, nil)
		if err != nil {
			t.Fatal(err)
		}
		var got drawing
		if err := codec.Unmarshal(text, &got, nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}

func TestUnmarshalNamesWhatItDoesNotKnow(t *testing.T) {
	for text, want := range map[string]string{
		`{"Colour":1}`:                  "Colour",
		`{"Frame":{"type":"own:a/v1"}}`: "a/v1",
		`{"Seed":-1}`:                   "Seed",
		`{"Frame":{}}`:                  "Frame",
		`{"Figures":{}}`:                "Figures",
		`{"Frame":{"type":"square"}}`:   "square",
		`{"Frame":{"type":"drawing"}}`:  "drawing",

		`{"Figures":[{"type":"point","Radius":1}]}`: "Radius",
	} {
		if err := codec.Unmarshal([]byte(text), new(drawing), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

// sketch has every sort of field that a user's type may, and one with the name of a key.
type sketch struct {
	circle
	ref    string
	grid   [2][]float32
	names  map[int]string
	next   *sketch
	parts  []figure
	action func()
}

func TestRegisteredTypes(t *testing.T) {
	codec := New(circle{}, point{})
	codec.Register("sketch/v1", sketch{})
	want := drawing{Frame: sketch{
		circle: circle{math.Inf(1)}, ref: "a", grid: [2][]float32{{0.1}, {2, 3}}, names: map[int]string{7: "b"},
		next: &sketch{ref: "c"}, parts: []figure{point{}, nil, sketch{}},
	}}
	var got drawing
	text, err := codec.Marshal(&want, nil)
	if err != nil || codec.Unmarshal(text, &got, nil) != nil || !reflect.DeepEqual(got, want) || codec.Knows(sketch{}) {
		t.Errorf("%s gave %+v, %v", text, got, err)
	}
	loop := &sketch{}
	loop.next = loop
	for words, s := range map[string]sketch{
		"action: it is a func": {action: func() {}}, "contains itself": *loop, "disc": {parts: []figure{disc{}}},
	} {
		if _, err := codec.Marshal(&drawing{Frame: s}, nil); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got the error %v, want one with %q", err, words)
		}
	}
	codec.Register("sketch/v1", disc{})
	if _, err := codec.Marshal(&want, nil); !errors.Is(err, ErrUnregistered) {
		t.Errorf("a type whose label was taken gave %v", err)
	}
}

func TestNumbersSurviveJSON(t *testing.T) {
	for _, x := range []float64{0, 0.1, -1e300, math.SmallestNonzeroFloat64, math.Inf(1), math.Inf(-1), math.NaN()} {
		text, err := json.Marshal(Number(x))
		var got Number
		if err != nil || json.Unmarshal(text, &got) != nil || math.Float64bits(float64(got)) != math.Float64bits(x) {
			t.Errorf("%v became %s and then %v (%v)", x, text, got, err)
		}
	}
}
