// Package wake brings sleeping nodes back without the controller.
package wake

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/wattpack/wattpack/pkg/agent"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
	"github.com/wattpack/wattpack/pkg/power/driver"
)

const (
	pollInterval = 500 * time.Millisecond
	callInterval = 10 * time.Second
	// staysUp is how long the controller leaves alone a node that was woken by hand.
	staysUp = time.Hour
	reason  = "someone asked for it to be woken"
)

// A Waker works on one cluster. Client is nil where the API server is out of reach.
type Waker struct {
	Client  kubernetes.Interface
	Config  *apis.Power
	Secrets driver.Secrets
	// Patience is how long a node has to come back.
	Patience time.Duration
}

// SecretsOf reads keys from the cluster's Secret.
func SecretsOf(ctx context.Context, client kubernetes.Interface) driver.Secrets {
	return func(key string) ([]byte, error) {
		secret, err := client.CoreV1().Secrets(apis.Namespace).Get(ctx, apis.PowerSecretName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if value, ok := secret.Data[key]; ok {
			return value, nil
		}
		return nil, fmt.Errorf("the Secret %s has no key %s", apis.PowerSecretName, key)
	}
}

// Down lists the nodes that power management has in any state but Awake.
func Down(ctx context.Context, client kubernetes.Interface) (names []string, err error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		if apis.HasSleepTaint(&node) || apis.PowerStatusOf(&node).State != apis.Awake {
			names = append(names, node.Name)
		}
	}
	return names, nil
}

// All wakes the nodes at once, and returns each one's error in the same order.
func (w *Waker) All(ctx context.Context, names []string) []error {
	errs := make([]error, len(names))
	var nodes sync.WaitGroup
	for i, name := range names {
		nodes.Go(func() {
			if w.Client == nil {
				errs[i] = w.switchOn(ctx, name)
			} else {
				errs[i] = w.bringBack(ctx, name)
			}
		})
	}
	nodes.Wait()
	return errs
}

// switchOn calls a node's driver. A magic packet goes out only from the card's own subnet.
func (w *Waker) switchOn(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*callInterval)
	defer cancel()
	drivers := w.Config.DriversOf(name)
	switch {
	case drivers == nil:
		return errors.New("it has no drivers under power.nodes; switch it on by hand")
	case drivers.PowerOn.WakeOnLAN == nil:
		return driver.On(ctx, drivers, w.Secrets)
	case isLocal(drivers.PowerOn.WakeOnLAN.Subnet):
		return agent.SendMagicPacket(drivers.PowerOn.WakeOnLAN)
	case w.Client == nil:
		return fmt.Errorf("run this on a machine in %s, since a magic packet crosses no router", drivers.PowerOn.WakeOnLAN.Subnet)
	}
	return nil // the agents send it
}

// cut completes the stop of a halted machine on a plug, which starts only when power returns.
func (w *Waker) cut(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*callInterval)
	defer cancel()
	pods, err := w.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", name).String()})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pods.Items, func(p v1.Pod) bool { return apis.Occupies(&p) && p.Status.StartTime != nil }) {
		return errors.New("a pod may still run there, so its plug is not cut")
	}
	_, err = driver.Finish(ctx, w.Config.DriversOf(name), w.Secrets)
	return err
}

func isLocal(subnet string) bool {
	addresses, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(a net.Addr) bool {
		own, err := netip.ParsePrefix(a.String())
		return err == nil && netip.MustParsePrefix(subnet).Contains(own.Addr())
	})
}

// bringBack takes a node through the controller's own states, so that the two can work side by side.
func (w *Waker) bringBack(ctx context.Context, name string) error {
	seen := power.Observation{Watched: time.Now(), OnPlug: w.Config.OnPlug(name)}
	var lease string
	var called time.Time
	err := wait.PollUntilContextTimeout(ctx, pollInterval, w.Patience, true, func(ctx context.Context) (done bool, err error) {
		if seen.Node, err = w.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		seen.Now = time.Now()
		if l, err := w.Client.CoordinationV1().Leases(v1.NamespaceNodeLease).Get(ctx, name, metav1.GetOptions{}); err == nil && l.ResourceVersion != lease {
			if lease != "" {
				seen.Heard = seen.Now
			}
			lease = l.ResourceVersion
		}
		status, changed := w.next(&seen)
		switch {
		case changed:
			_, err = w.Client.CoreV1().Nodes().Update(ctx, apis.WithPowerStatus(seen.Node, status), metav1.UpdateOptions{})
			if apierrors.IsConflict(err) {
				err = nil
			}
		case status.State == apis.Awake && apis.IsReady(seen.Node):
			return true, nil
		case seen.Now.Sub(called) < callInterval:
		case status.State != apis.Stopping:
			called, seen.DriverError = seen.Now, w.switchOn(ctx, name)
		case seen.OnPlug && seen.MayCut(&w.Config.Timeouts):
			called, seen.DriverError = seen.Now, w.cut(ctx, name)
			seen.ConfirmedOff = seen.DriverError == nil
		}
		return false, err
	})
	switch {
	case !wait.Interrupted(err) || ctx.Err() != nil:
		return err
	case seen.DriverError != nil:
		// Not wrapped: a Secret that is not found must not pass for a Node that is not.
		return fmt.Errorf("it was not back within %s: %s", w.Patience, seen.DriverError.Error())
	}
	return fmt.Errorf("it was not back within %s", w.Patience)
}

func (w *Waker) next(seen *power.Observation) (apis.PowerStatus, bool) {
	status := apis.PowerStatusOf(seen.Node)
	begin := func(verb power.Verb) apis.PowerStatus {
		return power.Begin(power.Action{Verb: verb, Reason: reason}, status, seen.Now, &w.Config.Timeouts)
	}
	// Occupied withdraws a stop request, and a node that has gone silent may be switched on.
	seen.Occupied, seen.ConfirmedOff = true, seen.ConfirmedOff || !seen.OnPlug
	next, changed := power.Advance(status, seen, &w.Config.Timeouts)
	switch next.State {
	case apis.Draining:
		next, changed = begin(power.Release), true
	case apis.Asleep, apis.Failed:
		next, changed = begin(power.Wake), true
	}
	if until := seen.Now.Add(staysUp); next.State == apis.Awake && until.Sub(next.RetryAfter) > time.Minute {
		next.RetryAfter, changed = until, true
	}
	return next, changed
}
