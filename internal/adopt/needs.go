package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/internal/shell"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

// A Need is something other than these adoptions that is still missing before a node sleeps.
type Need struct {
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Needs returns what is still missing before a node sleeps. report is the controller's, and may be nil.
func (c *Cluster) Needs(ctx context.Context, plans []*Plan, report *apis.PowerReport) ([]Need, error) {
	if report == nil {
		report = &apis.PowerReport{}
	}
	workers := slices.DeleteFunc(slices.Clone(c.Nodes), apis.IsControlPlane)
	needs := slices.Concat(c.nodeNeeds(workers, report), c.modeNeeds(report))

	// Once some workers are labelled, the others are meant to stay on.
	if slices.ContainsFunc(workers, isLabelled) {
		workers = slices.DeleteFunc(workers, func(node *v1.Node) bool { return !isLabelled(node) })
	}
	others, err := c.unadoptedOn(ctx, workers, plans)
	if len(others) > 0 {
		needs = append(needs, Need{
			Message: "pods of namespaces that are not adopted keep workers on: " + live.Some(others),
			Fix:     shell.Command(append([]string{"wattpack", "adopt"}, others...)...),
		})
	}
	return needs, err
}

func isLabelled(node *v1.Node) bool { return node.Labels[apis.MaySleepKey] == "true" }

func (c *Cluster) modeNeeds(report *apis.PowerReport) (needs []Need) {
	if c.Power.Mode != apis.Active {
		needs = append(needs, Need{"power.mode is " + string(c.Power.Mode) + ", so nothing is moved or switched off",
			"add the power component and set power.mode: Active, as docs/start/sleep.md shows"})
	} else if report.Refusal != "" {
		needs = append(needs, Need{"power.mode is Active, but the controller only observes", report.Refusal})
	}
	if !c.Power.Drain.Enabled {
		needs = append(needs, Need{"power.drain.enabled is false, so no pod is moved", live.EditConfig})
	}
	return needs
}

// nodeNeeds returns what the workers lack in order to sleep. It returns nothing if any one of them is set up.
func (c *Cluster) nodeNeeds(workers []*v1.Node, report *apis.PowerReport) (needs []Need) {
	if len(workers) == 0 {
		return []Need{{"there is no worker, and a node that runs the control plane never sleeps", "add a node with 'microk8s join --worker'"}}
	}
	// Workers that lack the same thing share a line.
	var order []Need
	lacking := map[Need][]string{}
	for _, node := range workers {
		blockers := c.lastingBlockers(node, report)
		if len(blockers) == 0 {
			return nil
		}
		for _, b := range blockers {
			need := Need{b.Message, b.Fix}
			if b.Reason == guard.NotOptedIn {
				need.Fix = ""
			}
			order = appendNew(order, need)
			lacking[need] = appendNew(lacking[need], node.Name)
		}
	}
	for _, need := range order {
		nodes := lacking[need]
		if need.Fix == "" {
			need.Fix = "kubectl label node --overwrite " + strings.Join(nodes, " ") + " " + apis.MaySleepKey + "=true"
		}
		needs = append(needs, Need{live.Some(nodes) + ": " + need.Message, need.Fix})
	}
	return needs
}

// lastingBlockers returns what keeps a node from ever sleeping. It takes from the report only what the controller
// alone can know, since the report may be older than an edit.
func (c *Cluster) lastingBlockers(node *v1.Node, report *apis.PowerReport) guard.Blockers {
	own := guard.MayStop(guard.Facts{Node: node, Status: apis.PowerStatusOf(node), Config: c.Power})
	reported := guard.Blockers(report.Blockers[node.Name]).
		Without(guard.ControlPlane, guard.NotOptedIn, guard.Cordoned, guard.Protected, guard.NoDrivers, guard.SuspectDrivers)
	return slices.Concat(own, reported).Lasting()
}

// unadoptedOn returns the other namespaces whose pods are on these nodes, and stay there until they are adopted.
func (c *Cluster) unadoptedOn(ctx context.Context, nodes []*v1.Node, plans []*Plan) (names []string, err error) {
	all, err := c.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list namespaces: %w", err)
	}
	counts := map[string]bool{}
	for _, node := range nodes {
		counts[node.Name] = true
	}
	pinning := map[string]bool{}
	for _, pod := range c.Pods {
		if counts[pod.Spec.NodeName] && !apis.BelongsToNode(pod) && !c.knowsScheduler(pod) {
			pinning[pod.Namespace] = true
		}
	}
	for _, p := range plans {
		delete(pinning, p.Namespace)
	}
	for i := range all.Items {
		if namespace := &all.Items[i]; pinning[namespace.Name] && !apis.IsAdopted(namespace) && !isOurs(namespace.Name) {
			names = append(names, namespace.Name)
		}
	}
	return names, nil
}
