package cluster

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A Shard is one of N shares of a plan. They are numbered from 1, and 0 is the
// same as N, so that counting from either covers the plan. The zero Shard is all of it.
type Shard struct{ I, N int }

func (s *Shard) String() string {
	if s.N == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.I, s.N)
}

// Set implements [flag.Value].
func (s *Shard) Set(text string) error {
	i, n, _ := strings.Cut(text, "/")
	var errI, errN error
	s.I, errI = strconv.Atoi(i)
	s.N, errN = strconv.Atoi(n)
	if errI != nil || errN != nil || s.N < 1 || s.I < 0 || s.I > s.N {
		return errors.New("write a shard as I/N, from 1/4 to 4/4 for example")
	}
	return nil
}

// Type names the value in the command's help.
func (*Shard) Type() string { return "I/N" }

func (s Shard) has(k int) bool { return s.N == 0 || (k+1)%s.N == s.I%s.N }

// arrayShard returns the share of this task of a Slurm array, or the whole outside one.
func arrayShard() (Shard, error) {
	if os.Getenv("SLURM_ARRAY_TASK_ID") == "" {
		return Shard{}, nil
	}
	get := func(name string, unset int) int {
		if n, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_" + name)); err == nil {
			return n
		}
		return unset
	}
	id := get("ID", -1)
	count := get("COUNT", 0)
	step := max(get("STEP", 1), 1)
	last := get("MIN", 0) + (count-1)*step
	if id < 0 || count < 1 || get("MAX", last) != last {
		return Shard{}, errors.New("the indices of this Slurm array are not an even range, " +
			"so they do not say how many shares there are: add --shard $SLURM_ARRAY_TASK_ID/N")
	}
	return Shard{id / step % count, count}, nil
}

// share returns the indices of a shard's stages. Those of one depth are dealt out in turn.
// If depth is 0 it is whole families that are, so that no two shards train one stage.
func (p *Plan) share(depth int, s Shard) (stages []int) {
	var families []int
	if depth == 0 {
		families = p.families()
	}
	dealt := 0
	mine := make([]bool, len(p.Stages))
	for i, stage := range p.Stages {
		if stage.Depth == depth || depth == 0 && families[i] == i {
			mine[i] = s.has(dealt)
			dealt++
		} else if depth == 0 {
			mine[i] = mine[families[i]]
		}
		if mine[i] {
			stages = append(stages, i)
		}
	}
	return stages
}

// families returns for each stage the first of its family, which is all the stages that need one another.
func (p *Plan) families() []int {
	first, index := make([]int, len(p.Stages)), map[string]int{}
	root := func(i int) int {
		for first[i] != i {
			i = first[i]
		}
		return i
	}
	for i, stage := range p.Stages {
		first[i], index[stage.ID] = i, i
		for _, id := range stage.Needs() {
			a, b := root(i), root(index[id])
			first[max(a, b)] = min(a, b)
		}
	}
	for i := range first {
		first[i] = root(i)
	}
	return first
}

// widths returns how many stages each depth has, from the first.
func (p *Plan) widths() (widths []int) {
	for _, s := range p.Stages {
		if s.Depth > len(widths) {
			widths = append(widths, 0)
		}
		widths[s.Depth-1]++
	}
	return widths
}

// arrays returns a line for each depth that has stages left to train: the depth,
// its number of shards, and those that have any as sbatch's --array takes them.
func (p *Plan) arrays(tasks int, left []bool) (lines []string) {
	for d, width := range p.widths() {
		n := min(width, tasks)
		var busy []int
		for i := 1; i <= n; i++ {
			if slices.ContainsFunc(p.share(d+1, Shard{i, n}), func(stage int) bool { return left[stage] }) {
				busy = append(busy, i)
			}
		}
		if busy != nil {
			lines = append(lines, fmt.Sprint(d+1, n, " ", ranges(busy)))
		}
	}
	return lines
}

// ranges writes ascending numbers as "1-3,7".
func ranges(numbers []int) string {
	var parts []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		part := strconv.Itoa(numbers[0])
		if n > 1 {
			part += "-" + strconv.Itoa(numbers[n-1])
		}
		parts = append(parts, part)
		numbers = numbers[n:]
	}
	return strings.Join(parts, ",")
}
