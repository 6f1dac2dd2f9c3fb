package machine

import (
	"fmt"
	"strings"

	"github.com/hybridnet-go/lab/internal/kernel"
)

// Describe says what m is, and how it was found.
func (m *Machine) Describe() string {
	what := m.kernel.Name
	switch family := m.kernel.Family.(type) {
	case kernel.Matern:
		what += fmt.Sprintf(" (ν %g)", family.Nu)
	case kernel.Laplacian:
		if family.Euclidean {
			what = "Euclidean " + what
		}
	}
	what += " kernel"
	if m.kernel.Gamma != 0 {
		what += fmt.Sprintf(" with γ %.3g", m.kernel.Gamma)
	}
	parts := append([]string{what, fmt.Sprintf("α %.3g", m.Alpha)}, m.describeMap()...)
	description := strings.Join(parts, ", ")
	judges := "the validation rows"
	if !m.Validated {
		judges = "training rows that were held out"
	}
	if m.Trials > 0 {
		description += fmt.Sprintf(" (by %s on %s)", counted(m.Trials, "trial"), judges)
	}
	how := map[Method]string{
		Factored: "exactly", Swept: "in sweeps", OnLandmarks: fmt.Sprintf("on %d landmarks", m.Centres()),
	}
	return fmt.Sprintf("%s; solved %s for %s", description, how[m.Method], counted(m.Rows, "distinct row"))
}

func (m *Machine) describeMap() (parts []string) {
	if m.Root {
		parts = append(parts, "square roots of the pixels")
	}
	switch {
	case m.learnsMetric() && m.Rounds == 0:
		parts = append(parts, "every input alike, since no learned metric did better")
	case m.Learn == kernel.PerInput:
		parts = append(parts, "a weight for each input from "+counted(m.Rounds, "round"))
	case m.Learn == kernel.FullMatrix:
		parts = append(parts, "a whole metric from "+counted(m.Rounds, "round"))
	case m.Map == mapName:
		parts = append(parts, counted(m.centres.cols, "principal component"))
	}
	return parts
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
