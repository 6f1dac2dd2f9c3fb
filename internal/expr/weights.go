package expr

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// pendingWeight is a weight whose shape is not known until the whole formula has been read. A nil width is 1.
type pendingWeight struct {
	Weight
	rows, cols *width
}

// mark says that a weight is positive, fixed or shared.
type mark struct{ weight, as string }

func isMarker(function string) bool {
	return function == "positive" || function == "fixed" || function == "shared"
}

// isMarking reports whether a statement only marks weights.
func isMarking(s ast.Stmt) bool {
	value, isValue := s.(*ast.ExprStmt)
	if !isValue {
		return false
	}
	name, _ := calledName(value.X)
	return isMarker(name)
}

// marks finds those of all the statements, since a mark holds wherever its weight is used.
func (r *reader) marks(statements []ast.Stmt) map[mark]bool {
	marks := map[mark]bool{}
	visit := func(n ast.Node) bool {
		e, isCall := n.(*ast.CallExpr)
		if !isCall {
			return true
		}
		if marker, _ := calledName(e); isMarker(marker) {
			for _, argument := range e.Args {
				marks[mark{r.markedWeight(argument, marker), marker}] = true
			}
		}
		return true
	}
	for _, s := range statements {
		ast.Inspect(s, visit)
	}
	return marks
}

// markedWeight returns the name in a marker's argument, which may have further markers around it.
func (r *reader) markedWeight(e ast.Expr, marker string) string {
	inner, call := calledName(e)
	if isMarker(inner) && len(call.Args) == 1 {
		return r.markedWeight(call.Args[0], marker)
	}
	if name, isName := e.(*ast.Ident); isName {
		if _, isWeight := r.spec.Weights[name.Name]; isWeight {
			return name.Name
		}
	}
	r.fail(e.Pos(), "%s takes the name of one of the Weights", marker)
	return ""
}

// declareWeights gives the named weights their nodes.
func (r *reader) declareWeights(statements []ast.Stmt) {
	if len(r.spec.Weights) > MostWeights {
		failWhole("there are %d weights, and the most is %d", len(r.spec.Weights), MostWeights)
	}
	marks := r.marks(statements)
	for _, name := range slices.Sorted(maps.Keys(r.spec.Weights)) {
		w := Weight{Name: name, Start: r.spec.Weights[name], Positive: marks[mark{name, "positive"}]}
		switch {
		case !token.IsIdentifier(name):
			failWhole("a weight cannot be called %q; use letters and digits, as for a variable in Go", name)
		case r.taken(name):
			failWhole("a weight cannot be called %s, which already has a meaning", name)
		case !(math.Abs(w.Start) <= math.MaxFloat32):
			failWhole("the weight %s starts at %v, which is not a finite float32", name, w.Start)
		case w.Positive && w.Start <= 0:
			failWhole("the weight %s is to be positive, but starts at %v", name, w.Start)
		case marks[mark{name, "fixed"}]:
			r.names[name] = term{node: r.number(w.Start)}
			continue
		}
		var t term
		if r.spec.Kind == Layer && !marks[mark{name, "shared"}] {
			t.columns = &width{}
		}
		if w.Positive {
			w.Start = math.Log(w.Start)
		}
		t.node = r.addWeight(pendingWeight{Weight: w, cols: t.columns})
		if w.Positive {
			t.node = r.apply(chain.Exp, t.node)
		}
		r.names[name] = t
	}
}

// declareMap returns the nodes of a linear map's matrix and bias. The maps are numbered as their calls end.
func (r *reader) declareMap(inputs, units *width, limit float64, at token.Pos) (w, bias *node) {
	r.maps++
	matrixName, biasName := fmt.Sprint("weights", r.maps), fmt.Sprint("bias", r.maps)
	for _, name := range []string{matrixName, biasName} {
		if _, clashes := r.spec.Weights[name]; clashes {
			r.fail(at, "this map has a tensor called %s; give the weight of that name another", name)
		}
	}
	w = r.addWeight(pendingWeight{Weight{Name: matrixName, Limit: limit}, inputs, units})
	bias = r.addWeight(pendingWeight{Weight{Name: biasName}, nil, units})
	return w, bias
}

func (r *reader) addWeight(w pendingWeight) *node {
	f := form{kind: leaf, width: w.cols}
	if w.cols != nil {
		f.extent = PerColumn
	}
	n := r.fresh(f)
	r.weights = append(r.weights, w)
	r.leaves = append(r.leaves, n)
	return n
}

func (r *reader) sizedWeights() []Weight {
	var weights []Weight
	for _, w := range r.weights {
		w.Rows, w.Cols = 1, 1
		if w.cols != nil {
			w.Cols = w.cols.columns(r.spec.Width)
		}
		if w.rows != nil {
			w.Rows = w.rows.columns(r.spec.Width)
		}
		if w.rows != nil && w.Limit == 0 {
			w.Limit = math.Sqrt(6 / float64(max(1, w.Rows+w.Cols))) // Glorot and Bengio's, as in a dense layer
		}
		weights = append(weights, w.Weight)
	}
	return weights
}
