package hybridnet

import "cmp"

// LeNet returns the four layers of LeCun et al.'s (1998) convolutions, and then a head:
// 6 and 16 filters of 5×5, each with ReLU and 2×2 max pooling. They take 28×28 pixels to 4×4×16.
func LeNet(head ...Layer) Net {
	return append(Net{
		Conv{Filters: 6, Size: 5, Activation: ReLU}, Pool{}, Conv{Filters: 16, Size: 5, Activation: ReLU}, Pool{},
	}, head...)
}

// VGG19 returns the 37 layers of Simonyan and Zisserman's (2015) convolutions, and then
// a head. Each of its sixteen convolutions is 3×3, with batch normalisation and ReLU,
// and each of its five blocks ends in max pooling. They take 32×32 pixels to 1×1.
//
// The width is the first block's filters, and the last has eight times as many.
// The default is the paper's 64; the cost goes with its square.
func VGG19(width int, head ...Layer) (net Net) {
	for block, convolutions := range []int{2, 2, 4, 4, 4} {
		filters := cmp.Or(width, 64) << min(block, 3)
		for range convolutions {
			net = append(net, Conv{Filters: filters, Padding: 1}, BatchNorm{Activation: ReLU})
		}
		net = append(net, Pool{})
	}
	return append(net, head...)
}
