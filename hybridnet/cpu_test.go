package hybridnet_test

import _ "github.com/hybridnet-go/lab/internal/device/cpuonly"
