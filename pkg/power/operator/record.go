package operator

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/pkg/apis"
)

// rewriteInterval brings back a record that someone has deleted.
const rewriteInterval = 10 * time.Minute

// record is the leader's copy of the record of sleepers.
type record struct {
	// sleepers is nil until it has been loaded.
	sleepers sleepers.Record
	unsaved  bool
	saved    time.Time
	// deletedSince is, for each sleeper whose Node is gone, when that was first seen.
	deletedSince map[string]time.Time
}

func (o *Operator) loadRecord(ctx context.Context) error {
	if o.record.sleepers != nil {
		return nil
	}
	stored, err := sleepers.Read(ctx, o.Client.CoreV1().ConfigMaps(apis.Namespace))
	o.record = record{sleepers: stored, saved: o.Clock.Now()}
	return err
}

func (o *Operator) addToRecord(ctx context.Context, entry *apis.NodeDrivers) error {
	o.record.sleepers[entry.Name] = *entry
	o.record.unsaved = true
	return o.saveRecord(ctx)
}

// updateRecord drops the nodes that are back, and adds any that are down without being on it,
// as an earlier release left them.
func (r *round) updateRecord(ctx context.Context) error {
	record := &r.record
	if record.sleepers == nil {
		return nil
	}
	for _, node := range r.nodes {
		recorded := record.sleepers.Has(node.Name)
		if !recorded && !apis.HasSleepTaint(node) {
			continue
		}
		status := apis.PowerStatusOf(node)
		entry := r.config.DriversOf(node.Name)
		switch {
		case recorded && r.isSafelyBack(node, status):
			delete(record.sleepers, node.Name)
			record.unsaved = true
		case !recorded && status.State.IsDown() && entry != nil:
			record.sleepers[node.Name] = *entry
			record.unsaved = true
		}
	}
	r.forgetDeleted()
	if len(record.sleepers) > 0 && r.Clock.Since(record.saved) >= rewriteInterval {
		record.unsaved = true
	}
	return r.saveRecord(ctx)
}

// mayYetHalt reports whether a node's stop failed so lately that it may go down after all, as when a
// command begins a shutdown and then exits with an error. While it is on record, it is woken if it does.
func (r *round) mayYetHalt(status apis.PowerStatus) bool {
	timeouts := &r.config.Timeouts
	return status.Error != "" && r.Clock.Since(status.Since) < timeouts.Stop.Duration+timeouts.Grace.Duration
}

// forgetDeleted gives up on a sleeper once its Node and its entry are both gone, and it has had the time to come back.
func (r *round) forgetDeleted() {
	record := &r.record
	now := r.Clock.Now()
	deletedSince := map[string]time.Time{}
	for _, name := range record.sleepers.Deleted(r.nodes) {
		since, known := record.deletedSince[name]
		if !known {
			since = now
		}
		if r.config.DriversOf(name) == nil && now.Sub(since) > r.config.Timeouts.Wake.Duration {
			delete(record.sleepers, name)
			record.unsaved = true
			continue
		}
		deletedSince[name] = since
	}
	record.deletedSince = deletedSince
}

func (o *Operator) saveRecord(ctx context.Context) error {
	if !o.record.unsaved {
		return nil
	}
	configMaps := o.Client.CoreV1().ConfigMaps(apis.Namespace)
	object := o.record.sleepers.ConfigMap()
	_, err := configMaps.Update(ctx, object, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = configMaps.Create(ctx, object, metav1.CreateOptions{})
	}
	if err != nil {
		return fmt.Errorf("the record of sleeping nodes cannot be written, so none is stopped: %w", err)
	}
	o.record.unsaved = false
	o.record.saved = o.Clock.Now()
	return nil
}

// isSafelyBack reports whether a node that is on the record can be taken off it: it is known to be
// awake, and no earlier stop request may still halt it.
func (r *round) isSafelyBack(node *v1.Node, status apis.PowerStatus) bool {
	const recorded = true
	knownAwake := status.State == apis.Awake && !apis.PowerStateLost(node, recorded)
	return knownAwake && !r.mayYetHalt(status)
}
