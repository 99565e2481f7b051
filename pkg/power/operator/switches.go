package operator

import (
	"context"
	"errors"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
	"github.com/wattpack/wattpack/pkg/power/driver"
)

const (
	callTimeout = 20 * time.Second
	// callInterval spaces out the calls about one node, and repeatInterval a power-on that was accepted.
	callInterval   = 3 * time.Second
	repeatInterval = 30 * time.Second
)

// switches holds, by name, the progress of each node that is not Awake. A new leader starts
// afresh, which is safe because every driver call may be repeated.
type switches map[string]*nodeSwitch

type nodeSwitch struct {
	// lease is the version last seen, at heard by our own clock: the node's may be wrong.
	lease string
	heard time.Time
	// watched is when we began to listen.
	watched time.Time
	// running says that a pod has started there, and so its plug must not be cut.
	running bool

	mu   sync.Mutex
	step step
}

// A step is the driver calls made in one state, which run beside the rounds so that a hung
// server delays no other node.
type step struct {
	// since tells it from earlier steps.
	since    time.Time
	busy     bool
	nextCall time.Time
	asked    bool
	cut      bool
	off      bool
	failures int
	err      error
}

// advance moves each node on as far as what has happened allows, and calls its driver. It
// replaces the nodes that it changes.
func (o *Operator) advance(ctx context.Context, nodes []*v1.Node, pods []*v1.Pod, config *apis.Power, mode apis.PowerMode) (errs error) {
	occupied, running := map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		if node := pod.Spec.NodeName; apis.Occupies(pod) {
			// A pod bound to a node that has halted is never taken up by its kubelet.
			occupied[node], running[node] = true, running[node] || pod.Status.StartTime != nil
		}
	}
	kept := switches{}
	for i, node := range nodes {
		status := apis.PowerStatusOf(node)
		if status.State == apis.Awake && !apis.HasSleepTaint(node) {
			continue
		}
		s := o.listen(node.Name, status)
		kept[node.Name] = s
		seen := s.observe(o.Clock.Now(), node)
		// A node that may no longer sleep has its request withdrawn as one with a pod does.
		seen.Occupied = occupied[node.Name] || mode != apis.Active || power.NewNode(node).Pin != ""
		seen.OnPlug, s.running = config.OnPlug(node.Name), running[node.Name]
		next, changed := power.Advance(status, seen, &config.Timeouts)
		if !changed {
			o.drive(ctx, s, status, seen, config)
			continue
		}
		stored, err := o.store(ctx, node, next)
		if errs = errors.Join(errs, err); stored != nil {
			nodes[i] = stored
		}
	}
	o.switches = kept
	return errs
}

// listen notes a change of the node's Lease. One first seen says nothing of when it was
// written, so silence is counted from now and no life is inferred.
func (o *Operator) listen(name string, status apis.PowerStatus) *nodeSwitch {
	var version string
	if lease, err := o.view.leases.Get(name); err == nil {
		version = lease.ResourceVersion
	}
	s := o.switches[name]
	if s == nil {
		s = &nodeSwitch{lease: version, watched: o.Clock.Now()}
	}
	if s.lease != version {
		s.lease, s.heard = version, o.Clock.Now()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.step.since.Equal(status.Since) {
		s.step = step{since: status.Since}
	}
	return s
}

func (s *nodeSwitch) observe(now time.Time, node *v1.Node) *power.Observation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &power.Observation{Now: now, Node: node, Watched: s.watched, Heard: s.heard, ConfirmedOff: s.step.off, WakeErrors: s.step.failures, DriverError: s.step.err}
}

// drive starts the driver call that a node's state asks for, if one is due.
func (o *Operator) drive(ctx context.Context, s *nodeSwitch, status apis.PowerStatus, seen *power.Observation, config *apis.Power) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.step.busy || seen.Now.Before(s.step.nextCall) {
		return
	}
	call := o.nextCall(s, status, seen, config)
	if call == nil {
		return
	}
	s.step.busy = true
	go func(after step) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		after.busy, after.nextCall = false, o.Clock.Now().Add(callInterval)
		if err := call(ctx, &after); err != nil {
			klog.FromContext(ctx).Error(err, "A power driver failed", "node", seen.Node.Name, "state", status.State)
			after.failures, after.err = after.failures+1, err
		} else {
			after.failures = 0
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.step.since.Equal(after.since) {
			s.step = after
		}
	}(s.step)
}

func (o *Operator) nextCall(its *nodeSwitch, status apis.PowerStatus, seen *power.Observation, config *apis.Power) func(context.Context, *step) error {
	done, node, drivers := its.step, seen.Node, config.DriversOf(seen.Node.Name)
	switch {
	case status.RequestsWake(seen.Now):
		return func(ctx context.Context, s *step) error {
			if drivers == nil {
				return errors.New("it has no drivers under power.nodes")
			}
			err := driver.On(ctx, drivers, o.Secrets)
			if err == nil || status.State == apis.Failed {
				s.nextCall = o.Clock.Now().Add(repeatInterval)
			}
			return err
		}
	case status.State != apis.Stopping || drivers == nil || done.off:
	case !done.asked && status.RequestsStop(node.Status.NodeInfo.BootID, seen.Now) && !seen.Silent(&config.Timeouts):
		return func(ctx context.Context, s *step) error {
			if wanted, err := o.stillWanted(ctx, node.Name); !wanted {
				return err
			}
			err := driver.Shutdown(ctx, drivers, o.Secrets, node)
			s.asked = err == nil
			return err
		}
	case seen.Silent(&config.Timeouts) && (!seen.OnPlug || seen.MayCut(&config.Timeouts) && !its.running):
		return func(ctx context.Context, s *step) error {
			off, err := driver.Finish(ctx, drivers, o.Secrets)
			// A plug is cut twice, so that the machine is without power for some seconds before any wake.
			s.off, s.cut = off && (s.cut || !seen.OnPlug), off
			return err
		}
	}
	return nil
}

// stillWanted checks again with the API server, just before a node is told to shut down.
func (o *Operator) stillWanted(ctx context.Context, name string) (bool, error) {
	node, err := o.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil || power.NewNode(node).Pin != "" || !apis.PowerStatusOf(node).RequestsStop(node.Status.NodeInfo.BootID, o.Clock.Now()) {
		return false, err
	}
	return o.isVacant(ctx, name)
}
