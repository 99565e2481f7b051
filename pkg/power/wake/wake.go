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
	"k8s.io/client-go/kubernetes"

	machine "github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/pkg/agent"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power/driver"
)

// A Waker works on one cluster. Client is nil where the API server is out of reach.
type Waker struct {
	Client  kubernetes.Interface
	Config  *apis.Power
	Secrets driver.Secrets
	// Patience is how long a node has to come back.
	Patience time.Duration
	// Held says that a hold keeps the nodes up, in place of the hour that a wake gives them.
	Held bool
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

// Down lists the nodes that power management has in any state but Awake, with those that it
// switched off and whose state, or whole Node, has since been lost.
func Down(ctx context.Context, client kubernetes.Interface) (names []string, err error) {
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	record, err := readRecord(ctx, client)
	if err != nil {
		return nil, err
	}
	var nodes []*v1.Node
	for _, node := range list.Items {
		nodes = append(nodes, &node)
		if apis.HasSleepTaint(&node) || apis.PowerStatusOf(&node).State != apis.Awake || apis.PowerStateLost(&node, record.Has(node.Name)) {
			names = append(names, node.Name)
		}
	}
	return append(names, record.Deleted(nodes)...), nil
}

// readRecord does without a record that is missing, or that this user may not read.
func readRecord(ctx context.Context, client kubernetes.Interface) (sleepers.Record, error) {
	record, err := sleepers.Read(ctx, client.CoreV1().ConfigMaps(apis.Namespace))
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return record, err
}

// All wakes the nodes at the pace of power.stagger, and returns each one's error in the same order.
func (w *Waker) All(ctx context.Context, names []string) []error {
	record := w.record(ctx)
	config := record.Complete(w.Config)
	errs := make([]error, len(names))
	var nodes sync.WaitGroup
	for i, name := range names {
		errs[i] = awaitTurn(ctx, i, w.Config.Stagger)
		if errs[i] != nil {
			continue
		}
		nodes.Go(func() {
			if w.Client == nil {
				errs[i] = w.switchOn(ctx, config.DriversOf(name))
			} else {
				errs[i] = w.bringBack(ctx, name, config, record.Has(name))
			}
		})
	}
	nodes.Wait()
	return errs
}

// WithoutDrivers returns those of the nodes that neither the configuration nor the record can switch on.
func (w *Waker) WithoutDrivers(ctx context.Context, names []string) []string {
	config := w.record(ctx).Complete(w.Config)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return config.DriversOf(name) != nil })
}

func (w *Waker) record(ctx context.Context) sleepers.Record {
	if w.Client == nil {
		return nil
	}
	record, _ := readRecord(ctx, w.Client) // the configuration may be enough
	return record
}

// awaitTurn waits before the first node of each batch but the first. A node's Patience begins after that.
func awaitTurn(ctx context.Context, position int, stagger apis.Stagger) error {
	if stagger.Limits() && position > 0 && position%stagger.Nodes == 0 {
		select {
		case <-ctx.Done():
		case <-time.After(stagger.Interval.Duration):
		}
	}
	return ctx.Err()
}

// switchOn makes one call, with no cluster to confirm it.
func (w *Waker) switchOn(ctx context.Context, entry *apis.NodeDrivers) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := w.driverOf(entry).On(ctx)
	if errors.Is(err, machine.ErrLeftToAgents) {
		return fmt.Errorf("run this on a machine in %s, since a magic packet crosses no router", entry.PowerOn.WakeOnLAN.Subnet)
	}
	return err
}

func (w *Waker) driverOf(entry *apis.NodeDrivers) machine.Driver {
	return fromHere{machine.For(entry, machine.Secrets(w.Secrets)), entry}
}

// fromHere is a Driver that sends a magic packet itself, if this machine is on the card's subnet.
type fromHere struct {
	machine.Driver
	entry *apis.NodeDrivers
}

func (d fromHere) On(ctx context.Context) error {
	if d.entry == nil {
		return errors.New("it has no drivers under power.nodes; switch it on by hand")
	}
	if card := d.entry.PowerOn.WakeOnLAN; card != nil && isLocal(card.Subnet) {
		return agent.SendMagicPacket(card)
	}
	return d.Driver.On(ctx)
}

func isLocal(subnet string) bool {
	addresses, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(a net.Addr) bool {
		own, err := netip.ParsePrefix(a.String())
		return err == nil && netip.MustParsePrefix(subnet).Contains(own.Addr())
	})
}
