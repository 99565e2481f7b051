package wake

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/power/agentreport"
	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/internal/power/switching"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

const (
	pollInterval = 500 * time.Millisecond
	// staysUp is how long the controller leaves alone a node that was woken by hand.
	staysUp = time.Hour
	reason  = "someone asked for it to be woken"
)

// A wakeUp takes one node through the controller's own states, so that the two can work side by side.
type wakeUp struct {
	*Waker
	name     string
	config   *apis.Power
	recorded bool
	sw       *switching.Switch
	// lastError is the driver's, or the API server's.
	lastError error
}

// bringBack works on one node until it is Awake and Ready, or Patience runs out. recorded says that
// it is on the controller's record of sleepers.
func (w *Waker) bringBack(ctx context.Context, name string, config *apis.Power, recorded bool) error {
	u := &wakeUp{Waker: w, name: name, config: config, recorded: recorded, sw: switching.New(clock.RealClock{})}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, w.Patience, true, func(ctx context.Context) (bool, error) {
		done, err := u.step(ctx)
		if apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) {
			u.lastError = err
			return false, nil
		}
		return done, err
	})
	switch {
	case err == nil && recorded:
		return u.forget(ctx)
	case !wait.Interrupted(err) || ctx.Err() != nil:
		return err
	case u.lastError != nil:
		// Not wrapped: a Secret that is not found must not pass for a Node that is not.
		return fmt.Errorf("it was not back within %s: %s", w.Patience, u.lastError.Error())
	}
	return fmt.Errorf("it was not back within %s", w.Patience)
}

// step makes one write to the Node or one driver call, whichever is next.
func (u *wakeUp) step(ctx context.Context) (done bool, err error) {
	node, err := u.Client.CoreV1().Nodes().Get(ctx, u.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && u.recorded {
		// Its kubelet registers it again once the machine is on.
		status := apis.PowerStatus{State: apis.Waking}
		return false, u.call(ctx, status, u.sw.Observe(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: u.name}}, status, u.config, nil))
	} else if err != nil {
		return false, err
	}
	status := apis.PowerStatusOf(node)
	seen := u.observe(ctx, node, status)
	next, changed := u.next(status, seen)
	switch {
	case changed:
		_, err = u.Client.CoreV1().Nodes().Update(ctx, apis.WithPowerStatus(node, next), metav1.UpdateOptions{})
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return false, err
	case status.State == apis.Awake && apis.IsReady(node):
		return true, nil
	case status.State == apis.Awake:
		// It is down by someone else's doing, and is switched on all the same.
		status = apis.PowerStatus{State: apis.Waking}
		seen = u.sw.Observe(node, status, u.config, nil)
	}
	return false, u.call(ctx, status, seen)
}

func (u *wakeUp) observe(ctx context.Context, node *v1.Node, status apis.PowerStatus) *power.Observation {
	if status.State == apis.Awake {
		return &power.Observation{Now: time.Now(), Node: node, Recorded: u.recorded}
	}
	switch lease, err := u.Client.CoordinationV1().Leases(v1.NamespaceNodeLease).Get(ctx, u.name, metav1.GetOptions{}); {
	case err == nil:
		u.sw.Listen(lease.ResourceVersion)
	case apierrors.IsNotFound(err):
		u.sw.Listen("")
	default:
		u.sw.StopListening()
	}
	var report *agentreport.Report
	if status.State == apis.Stopping {
		if lease, err := u.Client.CoordinationV1().Leases(apis.AgentNamespace).Get(ctx, u.name, metav1.GetOptions{}); err == nil {
			report = agentreport.FromLease(lease, status.BootID)
		}
	}
	seen := u.sw.Observe(node, status, u.config, report)
	seen.Occupied = true // which withdraws a stop request
	return seen
}

// next returns the status that takes a node one step towards Awake, and whether that must be written.
func (u *wakeUp) next(status apis.PowerStatus, seen *power.Observation) (apis.PowerStatus, bool) {
	// The file at hand may differ from the controller's, whose own settings and errors stay on the Node.
	facts := *seen
	facts.Config = nil
	if !facts.Refused {
		facts.DriverError = nil
		facts.FailingSince = time.Time{}
		facts.Denied = false
	}
	next, changed := power.Advance(status, &facts, &u.config.Timeouts)
	begin := func(verb power.Verb) {
		next = power.Begin(power.Action{Verb: verb, Reason: reason}, next, seen.Now, &u.config.Timeouts)
		changed = true
	}
	switch next.State {
	case apis.Draining:
		begin(power.Release)
	case apis.Asleep:
		begin(power.Wake)
	case apis.Failed:
		if next.RetryAfter.Sub(seen.Now) > 0 {
			begin(power.Retry)
		}
	}
	if until := seen.Now.Add(staysUp); !u.Held && next.State == apis.Awake && until.Sub(next.RetryAfter) > time.Minute {
		next.RetryAfter = until
		changed = true
	}
	return next, changed
}

// call makes the driver call that is due. It returns an error only where trying again would not help.
func (u *wakeUp) call(ctx context.Context, status apis.PowerStatus, seen *power.Observation) error {
	if seen.Denied {
		return fmt.Errorf("its credentials were turned down: %s", seen.DriverError.Error())
	}
	call := u.sw.Due(status, seen, nil)
	if call == switching.Cut {
		pods, err := u.podsOn(ctx)
		if err != nil {
			return err
		}
		call = u.sw.Due(status, seen, pods)
	}
	if call == switching.On || call == switching.Cut || call == switching.State {
		u.lastError = u.sw.Start(call, u.driverOf(u.config.DriversOf(u.name)), seen)(ctx)
	}
	return nil
}

func (u *wakeUp) podsOn(ctx context.Context) (pods []*v1.Pod, err error) {
	list, err := u.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", u.name).String()})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return pods, nil
}

// forget takes the node off the record, in case no controller runs to do it. Otherwise it would
// be switched on again after its owner had shut it down.
func (u *wakeUp) forget(ctx context.Context) error {
	patch := fmt.Appendf(nil, `{"data":{%q:null}}`, u.name)
	_, err := u.Client.CoreV1().ConfigMaps(apis.Namespace).Patch(ctx, sleepers.ConfigMapName, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
