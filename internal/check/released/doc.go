// Package released has only tests. They open a model, a store and a plan as
// each format version wrote them, which every later version must go on doing.
//
// The files in testdata are never written again. A new format gets a folder of its own. Write
// it in a new folder, and move that:
//
//	go test ./internal/check/released -run Write -write /format2
package released
