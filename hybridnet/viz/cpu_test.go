package viz

import _ "github.com/hybridnet-go/lab/internal/device/cpuonly"
