package operator

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/internal/power/switching"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// This file makes the driver calls, with a last check before a shutdown and after a cut.

// call makes a driver call in the background. Its result reaches a later round through the Switch.
func (r *round) call(ctx context.Context, sw *switching.Switch, call switching.Call, seen *power.Observation) {
	machine := confirming{r.driverFor(r.withRecorded.DriversOf(seen.Node.Name)), r}
	invoke := sw.Start(call, machine, seen)
	r.background(func() {
		err := invoke(ctx)
		if err != nil && !errors.Is(err, switching.ErrBlocked) {
			klog.FromContext(ctx).Error(err, "A power driver failed", "node", seen.Node.Name, "call", call)
		}
		if call == switching.Cut && !errors.Is(err, driver.ErrRefused) {
			r.after(switching.TimeWithoutPower, func() { r.undoFatalCut(context.WithoutCancel(ctx), machine, seen.Node.Name) })
		}
	})
}

// undoFatalCut switches a plug on again if the API server stopped answering after its cut, since the
// plug may be the control plane's. It runs beside the rounds, whose requests then hang for longer
// than the leader's Lease lasts.
func (o *Operator) undoFatalCut(ctx context.Context, machine driver.Driver, name string) {
	probe, cancel := context.WithTimeout(ctx, requestPatience/2)
	defer cancel()
	_, err := o.Client.CoreV1().Nodes().Get(probe, name, metav1.GetOptions{})
	if err == nil || apierrors.IsNotFound(err) {
		return
	}
	ctx, cancel = context.WithTimeout(ctx, requestPatience)
	defer cancel()
	err = machine.On(ctx)
	klog.FromContext(ctx).Error(err, "The API server went silent after a cut, so the plug is switched on again", "node", name)
}

// confirming is a Driver that asks the guard again, with facts fresh from the API server, just before a shutdown.
type confirming struct {
	driver.Driver
	round *round
}

func (c confirming) Shutdown(ctx context.Context, node *v1.Node) error {
	if err := c.round.confirmStop(ctx, node.Name); err != nil {
		return fmt.Errorf("%w: %w", switching.ErrBlocked, err)
	}
	return c.Driver.Shutdown(ctx, node)
}

// confirmStop returns why a node may not be shut down after all, or nil.
func (r *round) confirmStop(ctx context.Context, name string) error {
	node, err := r.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !apis.PowerStatusOf(node).RequestsStop(node.Status.NodeInfo.BootID, r.Clock.Now()) {
		return errors.New("the request no longer holds")
	}
	pods, err := r.fetchPods(ctx, name)
	if err != nil {
		return err
	}
	if why := r.mayStopNow(node, pods).First(); why != "" {
		return errors.New(why)
	}
	return nil
}
