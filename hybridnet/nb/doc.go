// Package nb is hybridnet's face in a GoNB notebook: [Fit] and [FitAll] train
// with live curves, [Study] fits a grid or a search, [Explore] binds sliders
// to a run or a figure, and [Show] displays things.
//
// # The store
//
// GoNB runs every cell as a new program, so a model in a variable does not
// outlive its cell. Keep runs instead, and fit them wherever their models are
// needed: one that has been trained comes back from the store at once. The store
// is the folder that HYBRIDNET_STORE names, or else .hybridnet in the working
// directory, which in a notebook is the notebook's.
//
// # Errors and interrupts
//
// Nothing here returns an error, because GoNB mishandles "var x, err = …". An
// error is printed, without a stack trace, and the program exits with status 1,
// which ends the cell as failed. On an interrupt the run writes a checkpoint and
// the program exits with status 130; fitting the run again goes on from there.
// Deferred calls do not run. Code that must handle errors itself uses a
// [hybridnet.Fitter] with the same store.
//
// # Outside a notebook
//
// The same code prints progress to standard error, as one changing line on a
// terminal and a line now and then in a log, and prints tables and the text of
// figures to standard output.
package nb
