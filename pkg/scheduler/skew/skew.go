// Package skew lets scheduler code built from Kubernetes 1.37 work on older API servers.
// Left alone it would wait for ever on APIs that they do not serve.
package skew

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/version"
)

// Minor versions of Kubernetes 1.
const (
	oldest = 32
	// oldestEmulated is as far back as upstream emulates. It is also the first version
	// to serve resource.k8s.io/v1, which dynamic resource allocation needs.
	oldestEmulated = 34
	built          = 37
)

// Settings make the scheduler fit one API server. The zero value changes nothing.
type Settings struct {
	// Emulate is a version such as "1.34", or empty.
	Emulate string
	// Off lists the feature gates to turn off.
	Off []string
}

// For returns the settings for a server, or an error if it is too old.
func For(server *version.Info) (Settings, error) {
	// Some distributions report a minor version of "33+".
	minor, err := strconv.Atoi(strings.TrimRight(cmp.Or(server.EmulationMinor, server.Minor), "+"))
	switch {
	case err != nil || server.Major != "1":
		return Settings{}, fmt.Errorf("cannot read the API server's version %q.%q", server.Major, server.Minor)
	case minor < oldest:
		return Settings{}, fmt.Errorf("the API server is Kubernetes 1.%d, and Wattpack needs 1.%d or later: upgrade the cluster", minor, oldest)
	case minor < oldestEmulated:
		return Settings{
			Emulate: fmt.Sprintf("1.%d", oldestEmulated),
			Off:     []string{"DynamicResourceAllocation", "DRAAdminAccess", "DRAPrioritizedList", "DRASchedulerFilterTimeout"},
		}, nil
	case minor < built:
		return Settings{Emulate: fmt.Sprintf("1.%d", minor)}, nil
	}
	return Settings{}, nil
}
