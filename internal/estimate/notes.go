package estimate

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
)

// SaveCommand writes all that an estimate reads.
const SaveCommand = "kubectl get nodes,namespaces,pods,deploy,rs,sts,ds,rc,svc,pdb,pv,pvc,sc,csinodes -A -o yaml"

// notes say what the figures suppose, and how to make them better.
func (e *estimator) notes(result *Estimate, index mobility.Index) (notes []string) {
	note := func(holds bool, format string, args ...any) {
		if holds {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(len(result.Guessed) > 0, "Figures marked ~ rest on a guessed power curve for %s. Measure one with 'wattpack calibrate NODE', or annotate the node with %s=IDLE,HALF,FULL.",
		live.Some(result.Guessed), apis.PowerCurveKey)
	var unmodelled []string
	for _, n := range result.Nodes {
		if n.GPUs != nil && n.GPUs.Model == "" && !n.GPUs.Measured {
			unmodelled = append(unmodelled, n.Name)
		}
	}
	note(len(unmodelled) > 0, "The watts of the GPUs in %s are unknown. Annotate the node with %s=IDLE,BUSY for one GPU.", live.Some(unmodelled), apis.GPUWattsKey)
	note(len(e.pods) == 0, "No pod is running in this input, so every node looks empty. A file needs all of '%s'.", SaveCommand)
	orphans := e.lackingObjects(index)
	note(len(orphans) > 0, "The owner or a claim of %s is missing, so they count as unable to move. A file needs all of '%s'.", live.Some(orphans), SaveCommand)
	onUnlistedNodes := telemetry.PodsByNode(e.pods)
	for _, node := range e.nodes {
		delete(onUnlistedNodes, node.Name)
	}
	note(len(onUnlistedNodes) > 0, "Pods on nodes that are not listed are left out: those of %s.", live.Some(slices.Sorted(maps.Keys(onUnlistedNodes))))
	var unknown []string
	for i, n := range e.nodes {
		if !e.draws[i].Watts.Known {
			unknown = append(unknown, n.Name)
		}
	}
	note(len(unknown) > 0, "Nodes that are not Ready may be off, and count as 0 W: %s.", live.Some(unknown))
	note(!anyOptedIn(e.State.Nodes), "No node is labelled %s=true, so every worker is taken as able to sleep.", apis.MaySleepKey)
	note(len(result.Consents) > 0, "Adopted supposes that you allow a gap in service, or the loss of an emptyDir, for %s.", live.Some(result.Consents))
	note(!e.State.Telemetry.HasLoad, "No load is measured, so requests stand in for it.")
	note(len(e.Settings.Power.Windows) > 0, "power.windows is applied as it stands at this moment, to the whole month.")
	note(len(e.Settings.Power.KeepAwake) > 0, "power.keepAwake is applied as it stands at this moment, to the whole month.")
	note(result.Now.Cost == nil, "For money, set a price in a %s and pass it with --wattpack-config.", apis.WattpackFile)
	note(result.Now.CO2eKg == nil, "For CO2e, annotate every node with %s, in g/kWh.", apis.GridIntensityKey)
	return append(notes, e.State.Status().Notes...)
}

// lackingObjects names the pods that refer to a workload or a claim that the input lacks.
func (e *estimator) lackingObjects(index mobility.Index) (names []string) {
	for _, pod := range e.pods {
		owner := metav1.GetControllerOfNoCopy(pod)
		lacks := owner != nil && slices.Contains([]string{"ReplicaSet", "StatefulSet", "ReplicationController"}, owner.Kind) && mobility.Owner(pod, index.Find) == nil
		for _, volume := range pod.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil && index.Find("PersistentVolumeClaim", pod.Namespace, claim.ClaimName) == nil {
				lacks = true
			}
		}
		if lacks {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names
}
