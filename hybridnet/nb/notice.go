package nb

import (
	"fmt"
	"os"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/hybridnet-go/lab/hybridnet/internal/notice"
)

func init() { notice.Listen(showNotice) }

// showNotice leaves a program's standard output alone, since a model may be going there.
func showNotice(text string) {
	if !gonbui.IsNotebook {
		fmt.Fprintln(os.Stderr, text)
		return
	}
	s := newScreen()
	s.text(text)
	s.flush()
}
