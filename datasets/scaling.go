package datasets

// Scaling is a way to bring a table's columns to one size. Pixels are always divided by 255.
//
// The zero Scaling standardises an ordinary column, and keeps a few wild values or a long tail from
// flattening the rest. It is linear for about five deviations on each side of the median, and
// draws in what lies beyond. A column that spans orders of magnitude is logarithmic throughout,
// unless a regression's target follows it in a straight line: such a column is linear everywhere.
//
// Under every Scaling, a column that is constant in the training rows is read as that constant in all others.
type Scaling string

// The other scalings.
const (
	Standard Scaling = "standard" // mean 0 and deviation 1, linear everywhere
	MinMax   Scaling = "min-max"  // the training rows span 0 to 1, as χ² kernels need
	Log      Scaling = "log"      // sign(x)·log(1 + |x|), then standardised
	Quantile Scaling = "quantile" // the rank among the training rows, then standardised
	Unscaled Scaling = "unscaled" // the numbers as they are
)
