// Package search carries out the studies that package study describes, and the jobs of plans.
//
// A [Trial] is one choice of values for a study's settings, and has a [Job] for each repeat
// and fold. A [Course] takes a study's trials round by round, and prunes them. A [Fitter]
// brings jobs up to date with the store, and trains them side by side.
//
// Below it, package tpe proposes a search's values. Above it, package cluster writes
// jobs to a plan for other machines to train.
package search
