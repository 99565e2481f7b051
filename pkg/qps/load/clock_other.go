//go:build !linux

package load

import "time"

func threadTime() (time.Duration, bool) { return 0, false }
