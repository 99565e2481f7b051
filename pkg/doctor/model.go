package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// checkModel checks that the QPS model is valid and covers the nodes. It is silent on a cluster that neither has
// one nor needs one.
func checkModel(ctx context.Context, cluster *live.Cluster, state *live.State, config *profiles.Config, settings *apis.Configuration) []Finding {
	var labels map[string]string
	if config != nil {
		labels = live.DeviceLabels(config)
	}
	train := "run '" + live.TrainModel + "'"
	model, invalid, err := cluster.Model(ctx)
	switch {
	case err != nil:
		return []Finding{unchecked("the QPS model", err)}
	case invalid != nil:
		return []Finding{failure("ConfigMap "+apis.ModelConfigMapName+" is not valid", train, strings.Split(invalid.Error(), "\n")...)}
	case model == nil && slices.ContainsFunc(state.Pods, func(pod *v1.Pod) bool { return labels[pod.Spec.SchedulerName] != "" }):
		return []Finding{warning("pods ask to be placed by QPS, and there is no model", train)}
	case model == nil:
		return nil
	}
	findings := []Finding{okf("the QPS model is valid, and has %s", live.Count(len(model.Classes), "workload"))}
	if settings != nil {
		if err := model.CheckTelemetry(&settings.Telemetry); err != nil {
			findings = append(findings, warning("the QPS model was trained on other readings than the scheduler takes",
				"make telemetry.window and telemetry.prometheus.queries match the recording", err.Error()))
		}
	}
	if config != nil && len(labels) == 0 {
		findings = append(findings, warning("no profile uses the QPS model", "copy the profile "+apis.InferenceProfile+" from manifests/scheduler.yaml"))
	}
	for _, label := range slices.Compact(slices.Sorted(maps.Values(labels))) {
		findings = append(findings, checkDevices(model, state.Nodes, label))
	}
	return findings
}

func checkDevices(model *qps.Model, nodes []*v1.Node, label string) Finding {
	var gaps []string
	for _, class := range model.Classes {
		unknown := sets.New[string]()
		for _, node := range nodes {
			if device := apis.DeviceType(node, label); class.Devices[device] == nil {
				unknown.Insert(device)
			}
		}
		if len(unknown) > 0 {
			gaps = append(gaps, fmt.Sprintf("%s lacks %s", class.Workload, live.Some(sets.List(unknown))))
		}
	}
	if len(gaps) == 0 {
		return okf("the QPS model knows every node's device")
	}
	return warning("the QPS model does not know every node's device, and scores those nodes 0",
		fmt.Sprintf("record there with 'wattpack qps record', or set a node's %s label to a device that is trained", label), gaps...)
}
