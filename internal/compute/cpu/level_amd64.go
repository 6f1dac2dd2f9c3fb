//go:build !purego

package cpu

import "golang.org/x/sys/cpu"

func supported() []*level {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL:
		return []*level{&avx512, &avx2}
	}
	return []*level{&avx2}
}
