package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/internal/power/agentreport"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
)

// powerOffInterval spaces out the repeats of a power-off that has had no effect.
const powerOffInterval = 30 * time.Second

// errNotStarted marks the error of a power-off that certainly did nothing.
var errNotStarted = errors.New("the power-off did not start")

// mustPowerOff reports whether the node is asked to stop and nothing blocks that. It checks again what the
// controller has checked.
func mustPowerOff(v View, bootID string, now time.Time) bool {
	return hasStopRequest(v, bootID, now) && len(blockers(v, "", now)) == 0
}

// hasStopRequest reports whether the controller has a stop request out for this agent. A request names the boot that it
// was made in, so a node switched on by hand stays on.
func hasStopRequest(v View, bootID string, now time.Time) bool {
	if v.Node == nil || v.Power == nil {
		return false
	}
	drivers := v.Power.DriversOf(v.Node.Name)
	if drivers == nil || !drivers.PowerOff.UsesAgent() {
		return false
	}
	return apis.HasSleepTaint(v.Node) && apis.PowerStatusOf(v.Node).RequestsStop(bootID, now)
}

func blockers(v View, upgrade string, now time.Time) guard.Blockers {
	all := guard.MayStop(guard.Facts{
		Node: v.Node, Status: apis.PowerStatusOf(v.Node), Pods: v.Pods, PodsKnown: true, Config: v.Power, Upgrade: upgrade,
	})
	return append(all, guard.Hold(v.Node, now)...)
}

// answerRequest acts on a stop request, and notes the answer in the agent's report.
func (a *Agent) answerRequest(ctx context.Context, v View, now time.Time) error {
	if !hasStopRequest(v, a.BootID, now) {
		return nil
	}
	status := apis.PowerStatusOf(v.Node)
	if !a.report.Request.Equal(status.Since) {
		a.report.Request = status.Since
		a.answer("", "")
	}
	// The controller gives the node pods again on a refusal, so that is final.
	if a.report.Answer == agentreport.Declined || a.report.Answer == agentreport.Failed {
		return nil
	}
	// After a power-off that may have begun, nothing can be refused any more.
	begun := a.report.Answer == agentreport.Accepted
	if all := blockers(v, a.report.Upgrade, now); len(all) > 0 {
		// The controller sees pods for itself, and our watch may still show one that has gone.
		if why := all.Without(guard.Occupied).First(); why != "" && !begun {
			a.answer(agentreport.Declined, why)
		}
		return nil
	}
	if a.PowerOff == nil {
		a.answer(agentreport.Failed, "it has neither --power-off-by-systemd nor --power-off-command")
		return nil
	}
	if now.Sub(a.poweredOff) < powerOffInterval {
		return nil
	}

	a.poweredOff = now
	a.onPlug = v.Power.OnPlug(v.Node.Name)
	klog.FromContext(ctx).Info("Powering off, as the controller asks")
	// A call that hangs must not keep the agent from waking others.
	ctx, cancel := context.WithTimeout(ctx, powerOffInterval)
	defer cancel()
	err := a.PowerOff(ctx)
	if errors.Is(err, errNotStarted) && !begun {
		a.answer(agentreport.Failed, err.Error())
	}
	return err
}

func (a *Agent) answer(answer agentreport.Answer, why string) {
	a.report.Answer = answer
	a.report.Why = why
}

// confirming wraps a power-off so that it first reads the node and its pods from the API server. The two watches
// lag apart, and a broken one keeps showing a request that was withdrawn.
func (a *Agent) confirming(fetch func(context.Context) (View, error), powerOff func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		v, err := fetch(ctx)
		if err != nil {
			return fmt.Errorf("confirming the request: %w", err)
		}
		if !mustPowerOff(v, a.BootID, a.Clock.Now()) || !apis.PowerStatusOf(v.Node).Since.Equal(a.report.Request) {
			return errors.New("the request no longer holds, or a pod has been bound here")
		}
		return powerOff(ctx)
	}
}

// acknowledging wraps a power-off so that it first tells the controller that the shutdown begins. The controller
// cuts a plug only after that, so without it a machine on a plug would halt and never be woken.
func (a *Agent) acknowledging(powerOff func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		before := a.report.Answer
		a.answer(agentreport.Accepted, "")
		err := a.publish(ctx)
		// A write that timed out may have landed. The shutdown then goes on, or the plug could cut a running machine.
		certainlyLost := err != nil && !errors.Is(err, context.DeadlineExceeded)
		if a.onPlug && certainlyLost {
			a.answer(before, "")
			return fmt.Errorf("acknowledging the request: %w", err)
		}
		return powerOff(ctx)
	}
}
