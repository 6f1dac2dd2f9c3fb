package cluster

import (
	_ "embed"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

//go:embed submit.sh
var submit string

// scriptMark is in every script, and tells it from one of the user's own.
const scriptMark = "replaced whenever the plan is written"

// maxTasks keeps an array's indices under Slurm's default MaxArraySize.
const maxTasks = 1000

// script fills in submit.sh. Every string but Name and Options is a shell word.
type script struct {
	Name    string   // fit for a comment and a job's name
	Options []string // the user's #SBATCH lines

	Folder, Script, Jobs, Plan, Program, Home string

	Tasks, First int // the most in an array, and how many the first has

	Rounds    bool   // the program writes the next round's plan
	Arguments string // those with which it does
}

// write does without text/template, which would keep the linker from dropping any cell's unused methods.
func (s script) write(w io.Writer) error {
	var options, ifRounds string
	for _, line := range s.Options {
		options += "\n#SBATCH " + line
	}
	if s.Rounds {
		ifRounds = "$1"
	}
	_, err := strings.NewReplacer(
		"{{Name}}", s.Name, "{{Options}}", options, "{{Folder}}", s.Folder, "{{Script}}", s.Script, "{{Jobs}}", s.Jobs,
		"{{Plan}}", s.Plan, "{{Program}}", s.Program, "{{Home}}", s.Home, "{{Arguments}}", s.Arguments,
		"{{Tasks}}", strconv.Itoa(s.Tasks), "{{First}}", strconv.Itoa(s.First),
	).WriteString(w, roundsOnly.ReplaceAllString(submit, ifRounds))
	return err
}

var (
	roundsOnly = regexp.MustCompile(`(?s){{if Rounds}}\n(.*?){{end}}\n`)

	notInName = regexp.MustCompile(`[^\w.-]+`)
	reserved  = regexp.MustCompile(`(^|\s)(--array|--dependency|--chdir|-[adD])(\b|\d)`)
)

// optionLines checks the user's options for sbatch, which may come as lines from a script of theirs.
func optionLines(options string) (lines []string, err error) {
	for line := range strings.Lines(options) {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "#SBATCH"))
		switch {
		case line == "":
		case !strings.HasPrefix(line, "-"):
			return nil, fmt.Errorf("Slurm.Options has %q, which is not an option of sbatch; "+
				`write them as "--partition=gpu --time=4:00:00"`, line)
		case reserved.MatchString(line):
			return nil, fmt.Errorf("Slurm.Options has %s, which the script sets itself; "+
				"leave it out (Slurm.Tasks limits an array)", reserved.FindStringSubmatch(line)[2])
		default:
			lines = append(lines, line)
		}
	}
	return lines, nil
}
