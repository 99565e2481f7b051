package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

const (
	pollInterval = 500 * time.Millisecond
	// cleanUpTimeout bounds the calling off of a cycle, which follows an interrupt.
	cleanUpTimeout = 10 * time.Second
	// reason marks the drain as ours, so that no other is called off.
	reason = "someone asked for a test of its drivers"
)

// A Cycle takes one empty node through a sleep and a wake.
//
// It calls no driver. It begins a drain and marks the drivers as unproven, in one write. The
// controller does the rest as for any first sleep: it asks the guard, stops the node, wakes it at
// once, and stores the boot time. So the node comes back whatever becomes of this process.
type Cycle struct {
	Client kubernetes.Interface
	Node   string
	Config *apis.Power
	// Report is the controller's, or nil.
	Report *apis.PowerReport
	// Entered is told of each state in which the node is seen.
	Entered func(apis.PowerState)
}

// Possible returns why the cycle cannot begin now, or nil.
func (c *Cycle) Possible(ctx context.Context) error {
	_, err := c.fitNode(ctx)
	return err
}

// fitNode returns the node if a cycle may begin on it now, or else why not.
func (c *Cycle) fitNode(ctx context.Context) (*v1.Node, error) {
	switch {
	case c.Report == nil:
		return nil, errors.New("the controller, which does the switching, has not reported; run 'wattpack doctor'")
	case c.Report.Mode != apis.Active:
		return nil, fmt.Errorf("the controller only observes: %s", cmp.Or(c.Report.Refusal, "set power.mode: Active in "+apis.WattpackFile))
	}
	node, err := c.Client.CoreV1().Nodes().Get(ctx, c.Node, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	status := apis.PowerStatusOf(node)
	if status.State != apis.Awake || !apis.IsReady(node) {
		return nil, fmt.Errorf("it is not both Awake and Ready; first run 'wattpack wake %s'", c.Node)
	}
	list, err := c.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", c.Node).String()})
	if err != nil {
		return nil, err
	}
	facts := guard.Facts{Node: node, Status: status, Config: c.Config, PodsKnown: true}
	for i := range list.Items {
		facts.Pods = append(facts.Pods, &list.Items[i])
	}
	// The controller knows of more, such as storage and agents.
	blockers := append(guard.MayStop(facts), guard.Blockers(c.Report.Blockers[c.Node]).Lasting()...)
	if len(blockers) > 0 {
		return nil, fmt.Errorf("%s; %s", blockers[0].Message, blockers[0].Fix)
	}
	return node, nil
}

// Run returns the boot time on record once the node is back. If ctx ends first, a stop that has
// not begun is called off, and one that has is left to the controller.
func (c *Cycle) Run(ctx context.Context) (bootTime time.Duration, err error) {
	before, err := c.begin(ctx)
	if before == nil {
		return 0, err
	}
	if err == nil {
		bootTime, err = c.follow(ctx, before)
	}
	if err == nil {
		return bootTime, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return 0, fmt.Errorf("%w; %s", err, c.callOff(ctx, apis.PowerStatusOf(before)))
}

// begin returns the node as it was, even with an error if the write may have landed.
func (c *Cycle) begin(ctx context.Context) (before *v1.Node, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		before, err = c.fitNode(ctx)
		if err != nil {
			return err
		}
		status := power.Begin(power.Action{Verb: power.Drain, Reason: reason}, apis.PowerStatusOf(before), time.Now(), &c.Config.Timeouts)
		status.Proven = false
		_, err = c.Client.CoreV1().Nodes().Update(ctx, apis.WithPowerStatus(before, status), metav1.UpdateOptions{})
		return err
	})
	return before, err
}

// follow polls the node until the controller has brought it back, or the cycle has failed.
func (c *Cycle) follow(ctx context.Context, before *v1.Node) (bootTime time.Duration, err error) {
	var last apis.PowerState
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		node, err := c.Client.CoreV1().Nodes().Get(ctx, c.Node, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, err
		} else if err != nil {
			return false, nil // the API server may be back at the next poll
		}
		status := apis.PowerStatusOf(node)
		if status.State != last {
			last = status.State
			c.Entered(last)
		}
		rebooted := node.Status.NodeInfo.BootID != before.Status.NodeInfo.BootID
		switch {
		case status.Proven && rebooted:
			bootTime = apis.Seconds(status.BootSeconds)
			return true, nil
		case status.State == apis.Awake, status.State == apis.Failed:
			return false, fmt.Errorf("the cycle did not complete: %s", cmp.Or(status.Suspect, status.Reason))
		case status.State == apis.Draining && time.Since(status.Since) > c.Config.Drain.Timeout.Duration+time.Minute:
			return false, errors.New("the controller has neither stopped the node nor released it; run 'wattpack doctor'")
		}
		return false, nil
	})
	return bootTime, err
}

// callOff ends our drain if that is still under way, and says how the node is left.
func (c *Cycle) callOff(ctx context.Context, before apis.PowerStatus) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	var status apis.PowerStatus
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := c.Client.CoreV1().Nodes().Get(ctx, c.Node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		status = apis.PowerStatusOf(node)
		if status.State != apis.Draining || status.Reason != reason {
			return nil
		}
		status = power.Begin(power.Action{Verb: power.Release, Reason: "the test of its drivers was called off"}, status, time.Now(), &c.Config.Timeouts)
		status.Proven = before.Proven && status.Drivers == before.Drivers
		_, err = c.Client.CoreV1().Nodes().Update(ctx, apis.WithPowerStatus(node, status), metav1.UpdateOptions{})
		return err
	})
	switch {
	case err != nil:
		return fmt.Sprintf("its state is unknown (%v), so run 'wattpack wake %s'", err, c.Node)
	case status.State == apis.Failed:
		return fmt.Sprintf("it is Failed, so run 'wattpack wake %s' or press its power button", c.Node)
	case status.State.IsDown():
		return fmt.Sprintf("it is %s, and the controller goes on to wake it", status.State)
	}
	return "it is " + string(status.State)
}
