package expr

import "github.com/hybridnet-go/lab/internal/compute/chain"

// slopes are the derivatives of each operation y by its arguments a, b and c. Where a function has
// a corner, its slope is the mean of the two sides, and where it would be infinite at 0 it is 0.
var slopes = map[chain.Op][]string{
	chain.Add:      {"1", "1"},
	chain.Subtract: {"1", "-1"},
	chain.Multiply: {"b", "a"},
	chain.Carry:    {"b", "a"},
	chain.Divide:   {"1/b", "-y*(1/b)"},
	chain.Min:      {"0.5 - 0.5*sign(a - b)", "0.5 + 0.5*sign(a - b)"},
	chain.Max:      {"0.5 + 0.5*sign(a - b)", "0.5 - 0.5*sign(a - b)"},
	chain.Less:     {"0", "0"},
	chain.AtMost:   {"0", "0"},
	chain.Equal:    {"0", "0"},
	chain.Select:   {"0", "a", "1 - a"},
	chain.Abs:      {"sign(a)"},
	chain.Sign:     {"0"},
	chain.Sqrt:     {"where(a == 0, 0, 0.5/y)"},
	chain.Exp:      {"y"},
	chain.Log:      {"1/a"},
	chain.Sin:      {"cos(a)"},
	chain.Cos:      {"-sin(a)"},
	chain.Atan:     {"1/(1 + a*a)"},
	chain.Tanh:     {"1 - y*y"},
	chain.Sigmoid:  {"y*(1 - y)"},
	chain.Softplus: {"sigmoid(a)"},
	chain.Erf:      {"2/sqrt(pi)*exp(-a*a)"},
}

// primitives are the functions of one argument that devices have.
var primitives = map[string]chain.Op{
	"abs": chain.Abs, "sign": chain.Sign, "sqrt": chain.Sqrt, "exp": chain.Exp, "log": chain.Log,
	"sin": chain.Sin, "cos": chain.Cos, "atan": chain.Atan, "tanh": chain.Tanh,
	"sigmoid": chain.Sigmoid, "softplus": chain.Softplus, "erf": chain.Erf,
}

// defined are the functions of one argument a that are made of others.
var defined = map[string]string{
	"tan":  "sin(a)/cos(a)",
	"asin": "2*atan(a/(1 + sqrt(1 - a*a)))",
	"acos": "pi/2 - asin(a)",
	"sinh": "tanh(a)*cosh(a)",
	"cosh": "(exp(a) + exp(-a))/2",
	"relu": "where(a <= 0, 0, a)",
	"gelu": "0.5*a*(1 + erf(a/sqrt(2)))",
	"silu": "a*sigmoid(a)",
}

// logarithms are those of the functions whose own values would overflow or vanish first.
var logarithms = map[string]string{
	"cosh":    "abs(a) + softplus(-2*abs(a)) - log(2)",
	"sigmoid": "-softplus(-a)",
	"exp":     "a",
}

// special are the functions that the reader has a method for.
var special = []string{"pow", "min", "max", "where", "sum", "mean", "linear", "positive", "fixed", "shared"}

// otherNames are what other languages call some of the functions.
var otherNames = map[string]string{
	"ln": "log", "power": "pow", "square": "pow", "minimum": "min", "maximum": "max", "select": "where",
	"ifelse": "where", "avg": "mean", "dense": "linear", "swish": "silu", "arctan": "atan", "arccos": "acos",
	"arcsin": "asin", "logistic": "sigmoid",
}
