// Package manual has only tests. They type-check every fenced go block of
// README.md and docs/*.md, and the cells of notebooks/*.ipynb, against the
// library. Nothing is run. Another compares the exported API with api.txt.
//
// A page is read as GoNB reads a notebook: imports and declarations carry over
// to its later blocks, and declaring a name again replaces it. A block is one of
// these:
//
//   - A program starts with a package clause. It stands alone, and imports what it uses.
//   - A cell is declarations, then perhaps a line "%%" and statements. Other
//     lines that start with % or ! are GoNB's, and are passed over.
//   - A fragment is statements, with no "%%". It may leave a variable unused, and
//     may "return" or "return err". Its variables do not carry over.
//
// Cells and fragments need not import the library's public packages, gonum's mat,
// stat, floats, plot, plotter, vg and draw, or bytes, cmp, context, errors,
// filepath, fmt, io, log, maps, math, os, signal, slices, strconv, strings and
// time. Any other package is imported in a block of declarations.
//
// A fragment, but not a cell, may also use these without declaring them:
//
//	ctx    context.Context
//	run    hybridnet.Run
//	m      *hybridnet.Model
//	models []*hybridnet.Model
//	x      *mat.Dense
//
// Anything else that the reader is to imagine is declared in a comment, on a line
// of its own before the block:
//
//	<!-- go: var points plotter.XYs -->
//
// Code that is not meant to compile goes in a block with no language.
package manual
