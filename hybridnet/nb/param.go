package nb

import (
	"os"

	"github.com/hybridnet-go/lab/internal/jupyter/parameter"
)

// Param declares a parameter of the notebook and returns its value: preset,
// unless the notebook is run with `hybridnet report --set name=value` or the
// variable HYBRIDNET_PARAM_name is set.
//
//	var size = nb.Param("size", "standard", "quick", "standard", "paper")
//	var epochs = nb.Param("epochs", 20)
//
// If any allowed values are listed, others are refused. A value that is refused,
// or is not a T, fails the cell. Write the name out in the call, since report
// looks for it before any cell runs.
func Param[T ~string | ~int | ~float64 | ~bool](name string, preset T, allowed ...T) T {
	value := preset
	err := parameter.Check(name, preset, allowed)
	text, set := os.LookupEnv(parameter.Variable(name))
	if set && err == nil {
		value, err = parameter.Parse(name, text, allowed)
	}
	if err != nil {
		fail(newScreen(), statusFailed, err)
	}
	return value
}
