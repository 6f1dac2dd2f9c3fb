// Package viz draws figures and writes tables of runs, models and data. It
// needs no notebook: package nb shows what it makes, and a program saves or
// prints it.
//
// # Figures
//
// [Curves], [CurvesByTime], [Confusion], [Fitted], [Boundaries], [Images] and [Lines]
// return a [Figure], which is ordinary gonum plots with a title and a legend. Change any
// of them, then call [Figure.Save] for PNG, SVG or PDF. Sizes are those of print:
// text is 8 to 10 points at the figure's own size. [NewPlot] and [Color] give
// plots of your own the same look.
//
// # Examining a model
//
// [ROC], [Calibration], [PerClass] and [Predicted] draw the answers that a model keeps for
// its test rows. [Mistakes], [Embedding], [Gram] and [Importance] read its data as well.
//
// # Tables
//
// [Results], [Summary] and [Describe] return a [Table], which is rows of text
// with a plain, a Markdown, an HTML and a LaTeX form. Names are escaped in each. A dash is a
// score that was not measured or is not defined.
//
// # Studies
//
// [Means], [Differences] and [Trials] tabulate the results of package study, and
// [Against], [Bands], [BestSoFar] and [Map] draw them. Each says how many runs its
// means are of, how many failed, and what its bars are.
//
// # Labels
//
// A run is called by its Name. One without a name is labelled by the settings in
// which it differs from the runs beside it, such as "Adam, rate 0.01".
//
// # Errors
//
// These functions return one value, never nil, so that calls nest:
//
//	err := viz.Confusion(m).Save("confusion.pdf")
//
// What goes wrong is kept in the value's Err field. Save returns it, nb.Show
// fails the cell with it, and printing the value prints it. A nil model is an
// error; a diverged or unfinished one is shown as far as it got.
package viz
