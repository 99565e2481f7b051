package skew_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/version"

	"github.com/wattpack/wattpack/pkg/scheduler/skew"
)

func TestSettingsForEachServer(t *testing.T) {
	dra := []string{"DynamicResourceAllocation", "DRAAdminAccess", "DRAPrioritizedList", "DRASchedulerFilterTimeout"}
	for _, c := range []struct {
		minor, emulationMinor, emulate string
		off                            []string
	}{
		{"32", "", "1.34", dra},
		{"33+", "", "1.34", dra},
		{"34", "", "1.34", nil},
		{"35", "", "1.35", nil},
		{"36", "", "1.36", nil},
		{"37", "37", "", nil},
		{"40", "", "", nil},
		{"37", "35", "1.35", nil}, // a server serves the APIs of the version that it emulates
		{"35", "33", "1.34", dra},
	} {
		got, err := skew.For(&version.Info{Major: "1", Minor: c.minor, EmulationMinor: c.emulationMinor})
		if err != nil || got.Emulate != c.emulate || !slices.Equal(got.Off, c.off) {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestServersThatAreRefused(t *testing.T) {
	for server, want := range map[version.Info]string{
		{Major: "1", Minor: "31"}: "is Kubernetes 1.31, and Wattpack needs 1.32 or later",
		{Major: "1", Minor: "9"}:  "needs 1.32 or later",
		{Major: "2", Minor: "35"}: "cannot read",
		{Major: "1"}:              "cannot read",
	} {
		if _, err := skew.For(&server); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s.%s: got %v, want %q", server.Major, server.Minor, err, want)
		}
	}
}
