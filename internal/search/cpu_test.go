package search

import _ "github.com/hybridnet-go/lab/internal/compute/device/cpuonly"
