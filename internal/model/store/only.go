package store

import "os"

// OnlySetting makes a run that the store lacks an error, when it is in the environment.
const OnlySetting = "HYBRIDNET_STORED_ONLY=1"

// ForbidsTraining reports whether the environment has OnlySetting.
func ForbidsTraining() bool { return os.Getenv("HYBRIDNET_STORED_ONLY") == "1" }
