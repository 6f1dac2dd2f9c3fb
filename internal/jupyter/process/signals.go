package process

import (
	"os"
	"os/signal"
	"syscall"
)

// EndSignals are those that ask a command to end. It leaves out the terminal's hang-up under nohup.
func EndSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}
