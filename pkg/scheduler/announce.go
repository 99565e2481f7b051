package scheduler

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/internal/adoption"
)

// announceInterval is the longest that adoption waits for a new leader to speak.
const announceInterval = time.Second

// An announcer writes on the Lease, while this process holds it, which pods it can schedule.
// Pods are adopted only on that word.
type announcer struct {
	leases  coordinationclient.LeaseInterface
	name    string
	offer   adoption.Offer
	host    string
	started time.Time
	leading *atomic.Bool
}

// announce runs an announcer until ctx ends. started is a moment before the process stood for election.
func (p *process) announce(ctx context.Context, client kubernetes.Interface, started time.Time) {
	election := p.config.running.LeaderElection
	if !election.LeaderElect {
		p.leading.Store(true)
		return
	}
	a := announcer{leases: client.CoordinationV1().Leases(election.ResourceNamespace), name: election.ResourceName, started: started}
	a.leading = &p.leading
	a.host, _ = os.Hostname() // upstream has already refused to start without one
	a.offer.ResourceClaims = feature.DefaultFeatureGate.Enabled(features.DynamicResourceAllocation)
	a.offer.Profiles = p.config.running.Names()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// A conflict is with a renewal, and the next try follows shortly.
		if err := a.write(ctx); err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot write the profiles on the Lease, so no pod is adopted")
		}
	}, announceInterval)
}

// write puts the offer on the Lease, if this process holds it and has not done so yet.
func (a *announcer) write(ctx context.Context) error {
	lease, err := a.leases.Get(ctx, a.name, metav1.GetOptions{})
	if err != nil {
		return nil // the election reports the same fault
	}
	if !a.holds(lease) {
		return nil
	}
	a.leading.Store(true)
	if adoption.OfferOfHolder(lease) != nil {
		return nil
	}
	a.offer.Holder = *lease.Spec.HolderIdentity
	a.offer.WriteTo(lease)
	_, err = a.leases.Update(ctx, lease, metav1.UpdateOptions{})
	return err
}

// holds reports whether this process is the leader. Upstream keeps its identity, HOSTNAME_UUID, to
// itself. A pod runs one scheduler at a time, so a holder of our host that began after us is us.
func (a *announcer) holds(lease *coordinationv1.Lease) bool {
	ofThisHost := strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), a.host+"_")
	return ofThisHost && lease.Spec.AcquireTime != nil && lease.Spec.AcquireTime.After(a.started)
}
