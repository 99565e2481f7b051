package profiles_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// load also rehearses, as the scheduler does.
func load(t *testing.T, data string, options profiles.Options) *profiles.Config {
	t.Helper()
	c, err := profiles.Load([]byte(data), options)
	if err == nil {
		err = c.Rehearse(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expectProfiles(t *testing.T, c *profiles.Config, want ...string) {
	t.Helper()
	var names []string
	for _, p := range c.Profiles {
		names = append(names, p.SchedulerName)
		if want := []config.Plugin{{Name: "WattpackPodChecks"}}; !slices.Equal(p.Plugins.PreFilter.Enabled, want) {
			t.Errorf("%s enables the PreFilters %v, want %v", p.SchedulerName, p.Plugins.PreFilter.Enabled, want)
		}
	}
	if !slices.Equal(names, want) {
		t.Fatalf("got the profiles %v, want %v", names, want)
	}
}

func expectPublishedWeights(t *testing.T, profile config.KubeSchedulerProfile) {
	t.Helper()
	got, want := map[string]int32{}, map[string]int32{
		"VectorBinPacking": 1, "ResourceVectorSimilarity": 1, "EnergyAwareUsage": 2, "EnergyAwareEATSVM": 3, "DensePackingDPM": 3,
		"NodeResourcesBalancedAllocation": 1, "ImageLocality": 2, "NodeAffinity": 1, "TaintToleration": 1, "VolumeBinding": 1, "InterPodAffinity": 1,
	}
	for _, p := range profile.Plugins.Score.Enabled {
		got[p.Name] = p.Weight
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s has the weights %v, want %v", profile.SchedulerName, got, want)
	}
}

func TestShippedFile(t *testing.T) {
	c := load(t, string(manifests.SchedulerConfig), profiles.Options{})
	expectProfiles(t, c, "wattpack", "wattpack-inference", "wattpack-classic")
	expectPublishedWeights(t, c.Profiles[2])
}

func TestPublishedFileLoadsUnchanged(t *testing.T) {
	data := referencetest.Read(t, "data/classic/kube-scheduler-config.yaml")
	c := load(t, string(data), profiles.Options{})
	expectProfiles(t, c, "my-default-scheduler", "my-scheduler", "my-scheduler-1")
	expectPublishedWeights(t, c.Profiles[1])
}

func TestEquivalentFilesLoadAlike(t *testing.T) {
	shipped := string(manifests.SchedulerConfig)
	crlf := strings.ReplaceAll(shipped, "\n", "\r\n")
	want := string(load(t, shipped, profiles.Options{}).YAML)
	for name, data := range map[string]string{"CRLF": crlf, "BOM": "\ufeff" + shipped, "both": "\ufeff" + crlf, "already completed": want} {
		if got := string(load(t, data, profiles.Options{}).YAML); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestTheClusterSchedulerCanBeReplacedOnPurpose(t *testing.T) {
	c := load(t, header+"profiles: [{schedulerName: default-scheduler}]", profiles.Options{AllowDefaultScheduler: true})
	expectProfiles(t, c, "default-scheduler")
}

func TestFlagsAreCheckedToo(t *testing.T) {
	_, err := profiles.Load(manifests.SchedulerConfig, profiles.Options{Override: func(c *configv1.KubeSchedulerConfiguration) {
		c.LeaderElection.ResourceName = "kube-scheduler"
	}})
	expectError(t, err, "leaderElection.resourceName:")
}

func TestRehearsalFindsAPluginAtTheWrongPoint(t *testing.T) {
	c, err := profiles.Load([]byte(profile("plugins: {filter: {enabled: [{name: VectorBinPacking}]}}")), profiles.Options{})
	if err != nil {
		t.Fatal(err)
	}
	expectError(t, c.Rehearse(t.Context()), "VectorBinPacking", "does not extend")
}
