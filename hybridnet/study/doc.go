// Package study fits many runs and compares them: a [Grid] of settings with
// repeats and folds, or a [Search] for good ones.
//
// Either is a plain value around a function that asks a [Trial] for values and
// returns a run. The function is called many times, also for trials that are never
// trained, so it must do nothing else and depend on nothing that changes.
//
// A study keeps no state of its own. What it does next follows from its value and
// from the runs in the store, so fitting it again trains only what is lacking: after
// an interrupt, with a wider grid, with more trials, or with any number of workers.
//
// Searches, pruning and [Results.Best] see validation scores alone.
//
// # Errors
//
// A run that fails or diverges is a [Row] that says so, and the others go on. The
// methods of [Results] return one value, so that calls chain; what goes wrong is kept
// in its Err field, which figures and tables report.
package study
