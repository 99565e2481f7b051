package profiles_test

import (
	"strings"
	"testing"

	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

const (
	header = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
	lease  = "leaderElection: {resourceName: wattpack-scheduler, resourceNamespace: wattpack-system}\n"
)

// profile returns a file whose second profile has the given fields.
func profile(fields string) string {
	return header + lease + "profiles: [{schedulerName: a}, {schedulerName: b, " + fields + "}]\n"
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got: %v", part, err)
		}
	}
}

func expectRefusal(t *testing.T, data string, parts ...string) {
	t.Helper()
	_, err := profiles.Load([]byte(data), profiles.Options{})
	expectError(t, err, parts...)
}

func TestBadProfilesAreRefused(t *testing.T) {
	for _, c := range []struct{ fields, path, advice string }{
		{"plugins: {score: {enabled: [{name: VectorBinPackin}]}}", "plugins.score.enabled[0].name", "VectorBinPacking"},
		{"plugins: {multiPoint: {disabled: [{name: ImageLocalty}]}}", "plugins.multiPoint.disabled[0].name", "no such plugin"},
		{"pluginConfig: [{name: DensePackingDpm}]", "pluginConfig[0].name", "DensePackingDPM"},
		{"plugins: {scores: {}}", "plugins.scores", "unknown field"},
		{"plugins: {score: {enabled: [{name: DensePackingDPM}, {name: DensePackingDPM}]}}", "plugins.score.enabled[1].name", "Duplicate"},
		{"plugins: {score: {enabled: [{name: DensePackingDPM, weight: 0}]}}", "plugins.score.enabled[0].weight", "to disabled"},
		{"plugins: {multiPoint: {enabled: [{name: NodeAffinity, weight: -1}]}}", "plugins.multiPoint.enabled[0].weight", "to disabled"},
		{"plugins: {score: {enabled: [{name: DensePackingDPM, weight: 1.5}]}}", "plugins.score.enabled[0].weight", "a whole number"},
		{"plugins: {multiPoint: {disabled: [{name: NodeResourcesFit}]}}", "plugins.multiPoint.disabled[0].name", "under score instead"},
		{"plugins: {score: {enabled: [{name: DensePackingDPM}], disabled: [{name: DensePackingDPM}]}}", "plugins.score.disabled[0].name", "removed from enabled"},
		{"percentageOfNodesToScore: 101", "percentageOfNodesToScore", "100"},
	} {
		t.Run(c.path, func(t *testing.T) { expectRefusal(t, profile(c.fields), "profiles[1]."+c.path+":", c.advice) })
	}
}

func TestBadArgsAreRefused(t *testing.T) {
	for _, c := range []struct{ plugin, args, path, advice string }{
		{"EnergyAwareEATSVM", "objectiv: AddedPower", "objectiv", "unknown field"},
		{"EnergyAwareEATSVM", "objective: addedPower", "objective", `"AddedPower"`},
		{"EnergyAwareEATSVM", "load: Live", "load", `"Measured"`},
		{"EnergyAwareUsage", "load: Live", "load", `"Measured"`},
		{"EnergyAwareUsage", "clamp: wide", "clamp", "got string"},
		{"EnergyAwareUsage", "clamp: 0", "clamp", "from 0.01 to 1000"},
		{"EnergyAwareUsage", "defaultGreenFactor: -1", "defaultGreenFactor", "from 0"},
		{"EnergyAwareUsage", "defaultCarbonPenalty: -1", "defaultCarbonPenalty", "from 0"},
		{"EnergyAwareUsage", "defaultCarbonIntensity: 1001", "defaultCarbonIntensity", "to 1000"},
		{"DensePackingDPM", "load: Live", "load", `"Measured"`},
		{"DensePackingDPM", "uptimeWeight: 101", "uptimeWeight", "to 100"},
		{"DensePackingDPM", "loadWeight: 0, uptimeWeight: 0", "loadWeight", "above 0"},
		{"DensePackingDPM", "minUptime: -1h", "minUptime", "from 0s"},
		{"DensePackingDPM", "maxUptime: 1h", "maxUptime", "from 1h0m1s"},
		{"DensePackingDPM", "maxUptime: 15d", "maxUptime", "360h"},
		{"ResourceVectorSimilarity", "against: Free", "against", `"Available"`},
		{"ResourceVectorSimilarity", "dotWeight: -1", "dotWeight", "from 0"},
		{"ResourceVectorSimilarity", "resources: [{name: gpu}]", "resources[0].name", "nvidia.com/gpu"},
		{"VectorBinPacking", "resources: [{name: cpu}, {name: cpu}]", "resources[1].name", "Duplicate"},
		{"VectorBinPacking", "resources: [{name: cpu, weight: 0}]", "resources[0].weight", "from 1"},
		{"VectorBinPacking", "resources: [{name: cpu, wieght: 2}]", "resources[0].wieght", "unknown field"},
		{"VectorBinPacking", "resources: [{name: a/a}, {name: a/b}, {name: a/c}, {name: a/d}, {name: a/e}, {name: a/f}, {name: a/g}, {name: a/h}, {name: a/i}]", "resources", "at most 10"},
		{"PodTopologySpread", "defaultingType: Lists", "defaultingType", `"List"`},
		{"InterPodAffinity", "hardPodAffinityWeight: 101", "hardPodAffinityWeight", "100"},
	} {
		t.Run(c.plugin+"/"+c.path, func(t *testing.T) {
			expectRefusal(t, profile("pluginConfig: [{name: "+c.plugin+", args: {"+c.args+"}}]"), "profiles[1].pluginConfig[0].args."+c.path+":", c.advice)
		})
	}
}

// Upstream decodes its own plugins' args, and words these faults itself.
func TestUndecodableUpstreamArgsAreRefused(t *testing.T) {
	for args, name := range map[string]string{"defaultingTyp: List": "defaultingTyp", "defaultingType: 3": "defaultingType"} {
		expectRefusal(t, profile("pluginConfig: [{name: PodTopologySpread, args: {"+args+"}}]"), "profiles[1].pluginConfig[0]", name)
	}
}

func TestTheClusterSchedulersNameAndLeaseAreRefused(t *testing.T) {
	const named = "profiles: [{schedulerName: a}]\n"
	for body, path := range map[string]string{
		lease:                    "profiles:",
		lease + "profiles: [{}]": "profiles[0].schedulerName:",
		lease + "profiles: [{schedulerName: default-scheduler}]": "profiles[0].schedulerName:",
		named: "leaderElection.resourceName:",
		named + "leaderElection: {resourceName: kube-scheduler}": "leaderElection.resourceName:",
	} {
		expectRefusal(t, header+body, path, "--allow-default-scheduler")
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	expectRefusal(t, "# nothing\n", "empty")
	expectRefusal(t, "apiVersion: v1\nkind: ConfigMap\n", "KubeSchedulerConfiguration", `"ConfigMap"`)
	expectRefusal(t, header+"profiles:\n\t- schedulerName: a\n", "line 4")
	expectRefusal(t, profile("")+"---\n"+profile(""), "more than one YAML document")
}

func TestAllFaultsAreReportedAtOnce(t *testing.T) {
	expectRefusal(t, header+`
paralelism: 4
profiles:
  - schedulerName: default-scheduler
    plugins: {score: {enabled: [{name: Misspelt}, {name: DensePackingDPM, weight: 0}]}}
  - schedulerName: b
    pluginConfig:
      - {name: EnergyAwareUsage, args: {clamp: 0, lod: Measured, defaultGreenFactor: -1}}
      - {name: PodTopologySpread, args: {defaultingType: Lists}}
`,
		"paralelism:", "leaderElection.resourceName:", "profiles[0].schedulerName:",
		"profiles[0].plugins.score.enabled[0].name:", "profiles[0].plugins.score.enabled[1].weight:",
		"profiles[1].pluginConfig[0].args.clamp:", "profiles[1].pluginConfig[0].args.lod:", "profiles[1].pluginConfig[0].args.defaultGreenFactor:",
		"profiles[1].pluginConfig[1].args.defaultingType:")
}

func TestAllWrongTypesAreReportedAtOnce(t *testing.T) {
	expectRefusal(t, profile("percentageOfNodesToScore: all, pluginConfig: {}")+"parallelism: '4'\n",
		"profiles[1].percentageOfNodesToScore:", "profiles[1].pluginConfig:", "parallelism:")
}
