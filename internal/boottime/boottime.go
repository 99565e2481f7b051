// Package boottime is the one answer to "how long does this node take to boot?".
// Layer: basics, pure.
package boottime

import (
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Of returns the boot time that a node's owner has annotated, or else the one measured at its
// wakes, or else the default.
func Of(settings *apis.NodeSettings, status *apis.PowerStatus) time.Duration {
	switch {
	case settings.BootSeconds.Known:
		return apis.Seconds(settings.BootSeconds.Value)
	case status.BootSeconds > 0:
		return apis.Seconds(status.BootSeconds)
	}
	return apis.DefaultBootTime
}
