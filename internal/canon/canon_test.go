package canon

import (
	"encoding/json"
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
		{drawing{Figures: []figure{}, hidden: 1}, `{}`},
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
	for _, f := range []figure{disc{}, &outer, circle{}, nil} {
		if text, err := codec.Marshal(&drawing{Figures: []figure{f}}, nil); err == nil || !strings.Contains(err.Error(), "Figures") {
			t.Errorf("%T gave %s, %v", f, text, err)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	circles := rapid.Map(rapid.Float64(), func(r float64) figure { return circle{r} })
	figures := rapid.OneOf(circles, rapid.Just[figure](point{}))
	for seed := range 200 {
		want := drawing{Title: rapid.String().Example(seed), Seed: rapid.Uint64().Example(seed), Figures: rapid.SliceOfN(figures, 1, 4).Example(seed)}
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
		`{"Colour":1}`:                 "Colour",
		`{"hidden":1}`:                 "hidden",
		`{"Seed":-1}`:                  "Seed",
		`{"Frame":null}`:               "Frame",
		`{"Figures":{}}`:               "Figures",
		`{"Frame":{"type":"square"}}`:  "square",
		`{"Frame":{"type":"drawing"}}`: "drawing",

		`{"Figures":[{"type":"point","Radius":1}]}`: "Radius",
	} {
		if err := codec.Unmarshal([]byte(text), new(drawing), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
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
