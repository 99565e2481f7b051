package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/internal/power/switching"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// advance moves each node on as far as what has happened allows, and calls its driver. The calls
// go on in the background, for as long as lifetime allows.
func (r *round) advance(ctx, lifetime context.Context) (errs error) {
	podsOn := map[string][]*v1.Pod{}
	for _, pod := range r.pods {
		podsOn[pod.Spec.NodeName] = append(podsOn[pod.Spec.NodeName], pod)
	}
	// Only a node that is down, and not by our doing, can be a bystander.
	notReady := slices.DeleteFunc(slices.Clone(r.nodes), func(n *v1.Node) bool { return apis.IsReady(n) || apis.PowerStatusOf(n).State.IsDown() })
	previous := r.switches
	r.switches = map[string]*switching.Switch{}

	// 1. Judge every node, and start the calls that wait for no write. A write may hang, and must delay no wake.
	changes := map[int]change{}
	for i, node := range r.nodes {
		status := apis.PowerStatusOf(node)
		if r.leavesAlone(node, status) {
			continue
		}
		sw := r.listen(node.Name, previous)
		seen := sw.Observe(node, status, r.withRecorded, r.leases.report(node))
		seen.Recorded = r.record.sleepers.Has(node.Name)
		seen.Occupied = status.State == apis.Stopping && r.mustWithdraw(node, status, podsOn[node.Name])
		seen.Bystander = power.BystanderOf(status, notReady, &r.config.Timeouts)
		r.failingFor[node.Name] = seen.FailingFor()
		if c, mustStore := r.advanceNode(lifetime, sw, status, seen, podsOn[node.Name]); mustStore {
			changes[i] = c
		}
	}
	r.wakeDeleted(lifetime, previous)

	// 2. Store the new statuses, and start the calls that had to be announced first.
	for i := range r.nodes {
		c, changed := changes[i]
		if !changed {
			continue
		}
		errs = errors.Join(errs, r.replace(ctx, i, c.after), r.wakeBystander(ctx, c))
		stored := r.nodes[i] != c.seen.Node
		if stored && c.then != switching.None {
			r.call(lifetime, r.switches[c.seen.Node.Name], c.then, c.seen)
		}
	}
	return errs
}

// advanceNode returns a node's next status, and whether that must be stored. It starts the call
// that is due, unless that must wait for the write.
func (r *round) advanceNode(lifetime context.Context, sw *switching.Switch, status apis.PowerStatus, seen *power.Observation, pods []*v1.Pod) (c change, mustStore bool) {
	next, changed := power.Advance(status, seen, &r.config.Timeouts)
	c = change{before: status, after: next, seen: seen}

	call := sw.Due(status, seen, pods)
	if call == switching.Shutdown || call == switching.Cut {
		// A machine is switched off only on a status that is stored, and that stands as it is.
		if changed {
			return c, true
		}
		if announced, must := sw.Announce(status, seen); must {
			return change{before: status, after: announced, seen: seen, then: call}, true
		}
	}
	if call != switching.None {
		r.call(lifetime, sw, call, seen)
	}
	return c, changed
}

// A change is a status that is to be stored, with what it follows from.
type change struct {
	before, after apis.PowerStatus
	seen          *power.Observation
	// then is the call that waits for it.
	then switching.Call
}

// leavesAlone reports whether the round may skip a node. In Observe the controller changes no node,
// except to finish or undo what it began in Active.
func (r *round) leavesAlone(node *v1.Node, status apis.PowerStatus) bool {
	plainlyAwake := status.State == apis.Awake && apis.IsMarkedFor(node, apis.Awake) && !r.record.sleepers.Has(node.Name)
	return plainlyAwake && r.config.Mode != apis.Active && status.Suspect == "" && status.DevicesDue.IsZero()
}

// listen returns a node's switch, brought up to date with its Lease and its credentials.
func (r *round) listen(name string, previous map[string]*switching.Switch) *switching.Switch {
	sw := previous[name]
	if sw == nil {
		sw = switching.New(r.Clock)
	}
	r.switches[name] = sw
	if r.leases.ofNodes.synced {
		sw.Listen(r.leases.version(name))
	} else {
		sw.StopListening()
	}
	if entry := r.withRecorded.DriversOf(name); entry != nil {
		digest, _ := driver.Credentials(entry, r.secret)
		sw.SetCredentials(entry.Digest() + digest)
	}
	return sw
}

// mustWithdraw reports whether a stop request has met a blocker. A machine that is shutting down
// is busy, and soon has no metrics, so its load counts only until the shutdown begins.
func (r *round) mustWithdraw(node *v1.Node, status apis.PowerStatus, pods []*v1.Pod) bool {
	blockers := r.mayStopNow(node, pods).Without(guard.LoadUnknown, guard.LoadSettling)
	if !status.Accepted.IsZero() {
		blockers = blockers.Without(guard.Busy, guard.PackageUpgrade, guard.KeepAwake, guard.HeldAwake)
	}
	return len(blockers) > 0
}

// replace stores a node's status, and has the rest of the round see it.
func (r *round) replace(ctx context.Context, i int, status apis.PowerStatus) error {
	stored, err := r.store(ctx, r.nodes[i], status)
	if stored != nil {
		r.nodes[i] = stored
	}
	return err
}

// wakeBystander wakes a node that another's drivers have just been found to switch off. It uses the
// bystander's own drivers.
func (r *round) wakeBystander(ctx context.Context, c change) error {
	bystander := c.seen.Bystander
	if bystander == nil || c.before.Suspect != "" || c.after.Suspect == "" || r.config.DriversOf(bystander.Name) == nil {
		return nil
	}
	i := slices.Index(r.nodes, bystander)
	if i < 0 {
		return nil
	}
	why := "the drivers of " + c.seen.Node.Name + " seem to have switched it off"
	return r.replace(ctx, i, power.WakeUnexpected(apis.PowerStatusOf(bystander), &power.Observation{Now: c.seen.Now, Node: bystander}, why))
}

// wakeDeleted switches on the recorded sleepers whose Node is gone, and with it the state that would have woken them.
func (r *round) wakeDeleted(ctx context.Context, previous map[string]*switching.Switch) {
	for _, name := range r.record.sleepers.Deleted(r.nodes) {
		node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		status := apis.PowerStatus{State: apis.Waking}
		sw := r.listen(name, previous)
		seen := sw.Observe(node, status, r.withRecorded, nil)
		if seen.DriverError != nil {
			r.deletedErrors = append(r.deletedErrors, fmt.Errorf("the deleted node %s cannot be switched on: %w", name, seen.DriverError))
		}
		if call := sw.Due(status, seen, nil); call != switching.None {
			r.call(ctx, sw, call, seen)
		}
	}
}
