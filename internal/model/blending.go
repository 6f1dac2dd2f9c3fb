package model

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/blend"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// fulfilEnsemble gets the members of an ensemble that the store lacks, and blends them.
func (q *request) fulfilEnsemble(ctx context.Context) (Outcome, error) {
	members, err := q.FitMembers()
	if err != nil {
		return Outcome{}, err
	}
	if !slices.ContainsFunc(members, isSound) {
		return Outcome{}, fmt.Errorf("%w in every member; give them lower rates", train.ErrDiverged)
	}
	if q.fitter.Looking {
		return Outcome{}, train.Unfinished("the store has its members, which are yet to be blended")
	}
	for _, member := range members {
		if q.key != "" && member.Unstorable() != nil {
			q.key, q.refs.reasons = "", member.record.refs.reasons
		}
	}
	m, err := q.blend(ctx, members)
	if err == nil && q.storing() {
		m = q.publish(m)
	}
	return Outcome{Model: m}, err
}

// isSound reports whether a member may have a weight.
func isSound(member *Model) bool { return member.Scored() && member.Stop != train.Diverged }

// A blending is an ensemble being made from its members' stored predictions. It runs none of them.
type blending struct {
	*request
	members []*Model
	sound   []*Model
	pool    blend.Pool

	validation, test [][]float64 // each sound member's terms
	tensors          safetensors.Map
}

func (q *request) blend(ctx context.Context, members []*Model) (*Model, error) {
	began := time.Now()
	b := &blending{request: q, members: members, tensors: safetensors.Map{}}
	b.sound = slices.DeleteFunc(slices.Clone(members), func(m *Model) bool { return !isSound(m) })
	q.Progress(train.Progress{Status: "weighing the members", Device: b.sound[0].TrainedOn, Train: score.Unmeasured()})
	if err := b.gather(ctx); err != nil {
		return nil, err
	}
	r, err := b.record(ctx, began)
	if err != nil {
		return nil, err
	}
	m, err := r.open(q.fitter.Decoder, sourceOf(b.tensors, members))
	if err != nil {
		return nil, err
	}
	m.setRun(q.Run)
	return m, nil
}

// gather reads the data and the members' predictions, which must all be of the same rows.
func (b *blending) gather(ctx context.Context) error {
	opened, err := b.openData(ctx, nil)
	if err != nil {
		return err
	}
	set := *withPositive(opened)
	b.data = train.Data{Name: b.Run.Data.String(), Set: &set, Preprocessor: b.sound[0].record.Preprocessing}
	b.scales = data.TargetScales(&set)
	b.head = b.Run.Settings.Head(set.Schema, b.scales)
	b.pool = blend.PoolFor(b.head, b.scales)
	for i, member := range b.sound {
		number := slices.Index(b.members, member) + 1
		if err := member.accepts(b.Run.Data, set.Schema, true); err != nil {
			return fmt.Errorf("member %d: %w", number, err)
		}
		validation, test, err := member.Predictions()
		if err != nil {
			return fmt.Errorf("member %d: %w", number, err)
		}
		if i == 0 {
			set.Validation, set.Test = validation.rows(), test.rows()
		}
		if !slices.Equal(validation.rows(), set.Validation) || !slices.Equal(test.rows(), set.Test) {
			return fmt.Errorf("members %d and %d have different validation or test rows, since an earlier stage "+
				"had some of those rows in other parts; build them on the same stages, or on data with none of them",
				slices.Index(b.members, b.sound[0])+1, number)
		}
		b.validation = append(b.validation, b.terms(member.Head, validation))
		b.test = append(b.test, b.terms(member.Head, test))
	}
	return nil
}

func (p *Predictions) rows() []int32 {
	rows := make([]int32, len(p.Rows))
	for i, row := range p.Rows {
		rows[i] = int32(row)
	}
	return rows
}

// terms returns what a member's predictions give to the pool.
func (b *blending) terms(member train.Head, p *Predictions) []float64 {
	width := b.head.Outputs()
	terms := make([]float64, len(p.Rows)*width)
	for i := range p.Rows {
		a := blend.Answer{Head: member, Values: p.Values.RawRowView(i)}
		if p.outputs != nil {
			a.Outputs = p.outputs[i*member.Outputs():][:member.Outputs()]
		}
		b.pool.Terms(terms[i*width:][:width], a)
	}
	return terms
}

// record weighs the members, and writes down the ensemble with its own tensors.
func (b *blending) record(ctx context.Context, began time.Time) (record, error) {
	set, watch := b.data.Set, b.Run.Watch
	weights, heldOut := blend.Problem{Head: b.head, Pool: b.pool, Watch: watch, Set: set, Terms: b.validation}.Solve()
	validation, test := blend.Mix(b.pool, b.validation, weights), blend.Mix(b.pool, b.test, weights)
	whole := train.Epoch{
		Train: score.Unmeasured(), Validation: b.head.Score(validation, set, set.Validation),
		Time: time.Since(began) + b.trainingTime(),
	}
	r, err := b.recordOf(&train.Result{Device: b.sound[0].TrainedOn, Account: train.Account{
		Layers: b.Run.Settings.Recipe(nil, b.head).Layers, History: []train.Epoch{whole}, Stop: train.Completed,
	}})
	if err != nil {
		return r, err
	}
	last := r.last()
	last.Notes, last.Blending = b.notes(), describeBlending(watch, len(set.Validation))
	last.keepPredictions(b.tensors, b.head, set, validation, test)
	errs := errorsOf(b.head, heldOut, set, set.Validation)
	last.Test = recordScore(scoreWith(errs, b.head, test, set, set.Test))
	if errs != nil {
		values := train.EachRow(b.head, heldOut, len(b.scales), b.head.Predict)
		b.tensors[heldOutName] = safetensors.Tensor{Rows: len(set.Validation), Cols: len(b.scales), Doubles: values}
	}

	digests := safetensors.Map{} // each member's weight, under the digest of its own tensors
	for i, member := range b.members {
		stored := memberRecord{record: member.record}
		if at := slices.Index(b.sound, member); at >= 0 {
			stored.Weight = weights[at]
		}
		stored.Stages = slices.Clone(stored.Stages)
		r.Members = append(r.Members, stored)
		digests[memberPrefix(i)+member.Weights()] = safetensors.Tensor{Doubles: []float64{stored.Weight}}
	}
	last.Weights = digests.Digest()
	return r, b.putSeen(ctx, last)
}

func describeBlending(watch score.Metric, rows int) string {
	if rows < blend.FewestRows {
		return fmt.Sprintf("equal weights, since %d validation rows are too few to choose others", rows)
	}
	return fmt.Sprintf("the members' weights, by the %s on %d random halves of the %d validation rows",
		watch, blend.Halves, rows)
}

// trainingTime is that of all the members' stages, each counted once.
func (b *blending) trainingTime() (total time.Duration) {
	counted := map[string]bool{}
	for _, member := range b.members {
		for _, stage := range member.record.Stages {
			if counted[stage.Weights] {
				continue
			}
			counted[stage.Weights] = true
			for _, e := range stage.History {
				total += e.Time
			}
		}
	}
	return total
}

// notes returns those that all the members have, such as the data's, and tells of members that are left out.
func (b *blending) notes() []string {
	notes := slices.Clone(b.sound[0].Notes)
	for _, member := range b.sound {
		notes = slices.DeleteFunc(notes, func(note string) bool { return !slices.Contains(member.Notes, note) })
	}
	for i, member := range b.members {
		if !isSound(member) {
			notes = append(notes, fmt.Sprintf("Member %d diverged, and so has no weight.", i+1))
		}
	}
	return notes
}

// putSeen gives the ensemble the fingerprints of every row that a member has seen.
func (b *blending) putSeen(ctx context.Context, last *stageRecord) error {
	var all []data.Fingerprints
	for _, member := range b.sound {
		seen, _, err := member.fingerprints(ctx, b.data.Set, b.id.Data)
		if err != nil {
			return err
		}
		for _, f := range seen {
			all = slices.DeleteFunc(all, func(other data.Fingerprints) bool { return slices.Equal(other.Hashes, f.Hashes) })
			all = append(all, f)
		}
	}
	last.Seen = putFingerprints(b.tensors, all[:len(all)-1], all[len(all)-1])
	return nil
}

// sourceOf returns an ensemble's own tensors and its members'.
func sourceOf(own safetensors.Map, members []*Model) safetensors.Source {
	return func(name string) (safetensors.Tensor, error) {
		for i, member := range members {
			if rest, found := strings.CutPrefix(name, memberPrefix(i)); found {
				return member.tensors(rest)
			}
		}
		return own.Get(name)
	}
}
