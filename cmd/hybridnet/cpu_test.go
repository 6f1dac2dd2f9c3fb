package main

import _ "github.com/hybridnet-go/lab/internal/device/cpuonly"
