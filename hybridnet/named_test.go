package hybridnet_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func TestRowsFromNamedValues(t *testing.T) {
	var text strings.Builder
	text.WriteString("mass,ward,day,dose,y\n")
	for i := range 60 {
		fmt.Fprintf(&text, "%d kg,%s,%02d/03/2024,%d.5,%d\n", 50+i%17, []string{"east", "west"}[i%2], 1+i%28, i%7, i%5%2)
	}
	m := fit(t, hn.Run{Data: fileOf(t, text.String()), Net: hn.Net{}, Trainer: hn.Adam{}, Epochs: 1})
	day, dose := time.Date(2024, 3, 2, 0, 0, 0, 0, time.UTC), float32(0.1)
	x := must(m.Rows(
		map[string]any{"mass": 61, "ward": "west", "day": day, "dose": &dose, "other": "passed over"},
		map[string]any{"mass": "61 kg", "ward": " West", "day": "02/03/2024", "dose": "0.1"},
		map[string]any{"mass": 61.0, "ward": "WEST", "day": "2024-03-02", "dose": 0.1},
		map[string]any{"mass": nil, "ward": "", "day": (*time.Time)(nil), "dose": math.NaN()},
	))(t)
	for i, want := range []string{"[61 1 1.7093376e+09 0.1]", "[61 1 1.7093376e+09 0.1]", "[61 1 1.7093376e+09 0.1]", "[NaN NaN NaN NaN]"} {
		if got := fmt.Sprint(x.RawRowView(i)); got != want {
			t.Errorf("record %d is %s, want %s", i+1, got, want)
		}
	}
	for want, record := range map[string]map[string]any{
		`lacks "mass"`:              {"Mas": 1, "ward": nil, "day": nil, "dose": nil},
		`"mass" is "61 lb"`:         {"mass": "61 lb", "ward": nil, "day": nil, "dose": nil},
		`has no category "north"`:   {"mass": 1, "ward": "north", "day": nil, "dose": nil},
		`has no category "1"`:       {"mass": 1, "ward": 1, "day": nil, "dose": nil},
		`"day" is "soon"; give a t`: {"mass": 1, "ward": nil, "day": "soon", "dose": nil},
	} {
		_, err := m.Rows(record)
		wantError(t, err, want)
	}
}

func ExampleModel_Rows() {
	m, err := hn.Fit(context.Background(), hn.Run{Data: datasets.Titanic, Net: hn.Net{}})
	if err != nil {
		panic(err)
	}
	x, err := m.Rows(map[string]any{"class": "1st", "sex": "female", "age": "adult"})
	if err != nil {
		panic(err)
	}
	p, err := m.Predict(x)
	fmt.Println(m.Classes[1], p.At(0, 1) > 0.5, err)
	// Output: yes true <nil>
}
