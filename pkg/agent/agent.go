// Package agent runs on a node. It powers its own host off, wakes its neighbours, and slows
// an idle CPU. It listens on no port, and writes nothing but its own report.
// Layer: basics.
package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/power/agentreport"
	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	// tick is how often the agent looks again without news, and so repeats a magic packet.
	tick = 3 * time.Second
	// slowAfter keeps the gaps between short pods at full speed.
	slowAfter = 30 * time.Second
)

// A View is what the agent knows of the cluster at one moment.
type View struct {
	// Node is its own, and Pods are those bound to that. Node is nil if it is not registered.
	Node *v1.Node
	Pods []*v1.Pod
	// Others are all the nodes, with their annotations alone.
	Others []*v1.Node
	// Power is from the last valid wattpack.yaml, and nil until there is one.
	Power *apis.Power

	// sleepers is the controller's record, and nil until that has been read.
	sleepers sleepers.Record
}

// An Agent acts on a node.
type Agent struct {
	Clock clock.Clock
	// BootID is that of the running kernel.
	BootID string
	// PowerOff is nil where the agent may not.
	PowerOff func(context.Context) error
	Wake     func(*apis.WakeOnLAN) error
	CPU      *Throttle

	// packageLock returns the lock that a package upgrade holds, and store writes the report. Either may be nil.
	packageLock func() (string, error)
	store       func(context.Context, agentreport.Report) error

	report                agentreport.Report
	published             publication
	poweredOff, idleSince time.Time
	onPlug                bool
	// powerOffError is the last power-off's, kept for the report.
	powerOffError error
}

// Run acts on each view until ctx ends, and leaves the CPU as it found it.
func (a *Agent) Run(ctx context.Context, view func() View, changed <-chan struct{}) error {
	for {
		a.Step(ctx, view())
		select {
		case <-ctx.Done():
			return a.CPU.Restore()
		case <-changed:
		case <-a.Clock.After(tick):
		}
	}
}

// Step does what one view calls for, and reports what has failed.
func (a *Agent) Step(ctx context.Context, v View) {
	now := a.Clock.Now()
	var failures []string
	note := func(what string, err error) {
		if err == nil {
			return
		}
		failure := fmt.Sprintf("%s: %.200s", what, err)
		if !slices.Contains(a.report.Errors, failure) {
			klog.FromContext(ctx).Error(err, "The agent "+what)
		}
		failures = append(failures, failure)
	}

	note("could not set the CPU's frequency", a.setSpeed(v, now))
	for _, target := range toWake(v, now) {
		note("could not send a magic packet to "+target.MAC, a.Wake(target))
	}
	a.report.BootID = a.BootID
	a.report.Unconfigured = v.Power == nil
	a.report.CannotWake = v.Power == nil && v.sleepers == nil
	if v.Power == nil {
		note("has no valid "+apis.WattpackFile, errors.New("it shuts nothing down until that is mended"))
	}
	note("cannot tell whether a package upgrade runs", a.lookForUpgrade(v))
	err := a.answerRequest(ctx, v, now)
	// An error stays in the report between attempts, until the next attempt replaces it.
	attempted := a.poweredOff.Equal(now)
	if err != nil || attempted {
		a.powerOffError = err
	}
	if hasStopRequest(v, a.BootID, now) {
		note("could not power off", a.powerOffError)
	}
	a.report.Errors = failures
	a.publishIfDue(ctx)
}

// lookForUpgrade notes in the report whether a package upgrade is running. It looks only on a node that may be
// stopped.
func (a *Agent) lookForUpgrade(v View) (err error) {
	a.report.Upgrade = ""
	if a.packageLock != nil && v.Node != nil && v.Node.Labels[apis.MaySleepKey] == "true" {
		a.report.Upgrade, err = a.packageLock()
	}
	return err
}
