package viz

import (
	"image/color"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/hybridnet-go/lab/datasets"
)

// pictures has four images of each class, 2 high and 3 wide, each with one red pixel at the top right.
func pictures(classes int) *datasets.Data {
	d := &datasets.Data{Name: "pictures", Image: datasets.Shape{Height: 2, Width: 3, Channels: 3}}
	x := mat.NewDense(4*classes, 18, nil)
	for i := range 4 * classes {
		x.Set(i, 6, 255)
		d.Train.Labels = append(d.Train.Labels, i%classes)
	}
	for i := range classes {
		d.Classes = append(d.Classes, strconv.Itoa(i))
	}
	d.Train.X = x
	return d
}

func TestPixelsAreRowByRowWithChannelsLast(t *testing.T) {
	img := imageAt(pictures(1).Train, pictures(1).Image, 0)
	far := img.Bounds().Max
	if got := img.At(far.X-1, 0); got != (color.RGBA{R: 0xff, A: 0xff}) {
		t.Errorf("the top right is %v, want red", got)
	}
	if got := img.At(far.X-1, far.Y-1); got != (color.RGBA{A: 0xff}) {
		t.Errorf("the bottom right is %v, want black", got)
	}
}

func TestImagesOfFewAndManyClasses(t *testing.T) {
	for classes, want := range map[int]int{2: 8, 10: 30, 25: 25, 120: 100} {
		f := imageFigure(pictures(classes))
		checkInside(t, f)
		got := 0
		for _, action := range record(f) {
			if _, ok := action.(*recorder.DrawImage); ok {
				got++
			}
		}
		if got != want {
			t.Errorf("%d classes: %d images, want %d", classes, got, want)
		}
	}
}
