package ledger

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/reload"
)

const (
	// Interval is the time between readings.
	Interval = 30 * time.Second
	// storeInterval is the most that a killed leader loses. The next one waits a minute more for the Lease.
	storeInterval = 2 * time.Minute
	// longestStep is the most time that one reading may stand for.
	longestStep = 2 * time.Minute
	// Overdue is the age past which a stored ledger is no longer being kept.
	Overdue = 5 * time.Minute

	stepTimeout      = time.Minute
	lastStoreTimeout = 5 * time.Second
)

// A Keeper counts energy into the stored ledger. Each write names the version that it builds on,
// so of two Keepers that count the same time, only one's count is kept.
type Keeper struct {
	ConfigMaps corev1.ConfigMapInterface
	Clock      clock.WithTicker
	Cluster    func(context.Context) Cluster
	Price      func() *apis.Price
	Counters   *Counters
	Notify     reload.Notify

	// ledger is nil until it is loaded. object is the ConfigMap that it builds on, if there is one.
	ledger *Ledger
	object *v1.ConfigMap
	// unstored is what has been counted since storedAt.
	unstored *Period
	storedAt time.Time
}

// Run counts until ctx ends, and then stores what it has.
func (k *Keeper) Run(ctx context.Context) {
	ticker := k.Clock.NewTicker(Interval)
	defer ticker.Stop()
	failing := false
	for ctx.Err() == nil {
		err := k.Step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			k.Notify(v1.EventTypeWarning, "LedgerFailed", "The energy ledger is not being kept: "+err.Error())
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-ticker.C():
		}
	}
	if k.ledger == nil {
		return
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastStoreTimeout)
	defer cancel()
	if err := k.store(last); err != nil {
		klog.ErrorS(err, "The ledger's last minutes were not stored")
	}
}

// Step counts the time since the step before, and stores the ledger if that is due.
func (k *Keeper) Step(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	now := k.Clock.Now().UTC().Truncate(time.Second)
	if k.ledger == nil {
		if err := k.load(ctx, now); err != nil {
			return err
		}
	}
	if ahead := k.ledger.Through.Sub(now); ahead > Overdue {
		rewound := k.ledger.rewind(now)
		if !rewound {
			k.ledger = nil
			return fmt.Errorf("it runs %s ahead of this node's clock; set the clock, or delete ConfigMap %s", ahead, ConfigMapName)
		}
	}
	if now.Sub(k.ledger.Through) > longestStep {
		k.ledger.skip(now)
	}
	// A Prometheus that hangs must leave time for the store.
	limited, endReading := context.WithTimeout(ctx, Interval)
	defer endReading()
	cluster := k.Cluster(limited)
	readings := cluster.read(now)
	k.Counters.expect(readings, now)
	k.unstored.Add(k.ledger.count(now, readings, k.Price(), cluster.Grid))
	if k.object != nil && now.Sub(k.storedAt).Abs() < storeInterval {
		return nil
	}
	return k.store(ctx)
}

func (k *Keeper) load(ctx context.Context, now time.Time) error {
	k.unstored = NewPeriod()
	k.storedAt = now
	object, err := k.ConfigMaps.Get(ctx, ConfigMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		k.ledger = New(now)
		k.object = nil
		return nil
	}
	if err != nil {
		return err
	}
	// One that cannot be read is never overwritten.
	k.ledger, err = Decode(object)
	if err != nil {
		return err
	}
	k.object = object
	k.ledger.skip(now)
	return nil
}

func (k *Keeper) store(ctx context.Context) error {
	data, err := k.ledger.encode()
	if err != nil {
		return err
	}
	object, err := k.write(ctx, map[string][]byte{fileName: data})
	// Another leader, or a restored backup, came first. A deleted ledger starts again.
	overtaken := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	deleted := k.object != nil && apierrors.IsNotFound(err)
	if overtaken || deleted {
		k.ledger = nil
		return nil
	}
	if err != nil {
		return err
	}
	k.object = object
	k.storedAt = k.ledger.Through
	k.Counters.add(k.unstored)
	k.unstored = NewPeriod()
	return nil
}

func (k *Keeper) write(ctx context.Context, files map[string][]byte) (*v1.ConfigMap, error) {
	if k.object == nil {
		meta := metav1.ObjectMeta{Name: ConfigMapName, Labels: map[string]string{"app.kubernetes.io/part-of": "wattpack"}}
		return k.ConfigMaps.Create(ctx, &v1.ConfigMap{ObjectMeta: meta, BinaryData: files}, metav1.CreateOptions{})
	}
	object := k.object.DeepCopy()
	object.BinaryData = files
	return k.ConfigMaps.Update(ctx, object, metav1.UpdateOptions{})
}
