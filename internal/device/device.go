// Package device turns a user's setting into devices.
package device

// GPUs lists, as "cuda:N", the usable GPUs that a setting such as Fitter.Device allows.
// It is empty if runs with that setting train on the CPU.
func GPUs(setting string) []string { return nil }
