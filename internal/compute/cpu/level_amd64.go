//go:build !purego

package cpu

import "golang.org/x/sys/cpu"

func supported() []*level {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL:
		best := avx512
		if x.HasAVX512BF16 && x.HasAVX512BW {
			best.pairing = &pairingAVX512
		}
		if addsBesideMultiplying() {
			best.winograd = winogradFor(&best)
		}
		return []*level{&best, &avx2}
	}
	return []*level{&avx2}
}

// addsBesideMultiplying reports whether the processor is AMD's Zen 5 or later, which starts two additions and two
// multiply-adds of whole vectors in a cycle. Intel's share two ports between them.
func addsBesideMultiplying() bool {
	const auth, zen5 = 0x68747541, 0x1a // the start of "AuthenticAMD", and the family
	_, vendor := cpuid(0)
	version, _ := cpuid(1)
	return vendor == auth && version>>8&0xf+version>>20&0xff >= zen5
}

// winogradFor returns the routines that a level can run, whether or not they are quicker there.
func winogradFor(l *level) *winograd {
	if l.lanes != avx512.lanes {
		return nil
	}
	return &winogradAVX512
}
