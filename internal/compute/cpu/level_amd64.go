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
		return []*level{&best, &avx2}
	}
	return []*level{&avx2}
}
