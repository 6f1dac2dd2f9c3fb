package nb_test

import (
	"fmt"
	"os"

	"github.com/hybridnet-go/lab/hybridnet/nb"
)

func ExampleParam() {
	// As `hybridnet report NOTEBOOK --set size=quick --set rate=3e-3` does.
	for name, value := range map[string]string{"HYBRIDNET_PARAM_size": "quick", "HYBRIDNET_PARAM_rate": "3e-3"} {
		_ = os.Setenv(name, value)
		defer os.Unsetenv(name)
	}

	size := nb.Param("size", "standard", "quick", "standard", "paper")
	fmt.Println(size, nb.Param("rate", 1e-3), nb.Param("epochs", 20))
	// Output: quick 0.003 20
}
