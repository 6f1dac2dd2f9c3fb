// Package model is a trained run as the library keeps it: its key, its record, its file, and what it predicts.
//
// A [Fitter] looks a [Run] up in a store by its [Identity], and has package train fit it if it is not there. What
// comes back is written down as a record, and every [Model] is made from a record and some tensors, so that one
// that was just trained equals the one that is read back.
//
// The types that users write their settings in lie above, in package hybridnet. This package reaches them
// through [Settings] and a [Decoder].
package model
