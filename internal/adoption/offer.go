package adoption

import (
	"encoding/json"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OfferKey is the annotation of the scheduler's Lease that holds an Offer.
const OfferKey = "wattpack.io/serves"

// minFreshTime is the least time for which a Lease stays fresh: several renewals, and some difference between clocks.
const minFreshTime = 15 * time.Second

// An Offer is what the leading scheduler has loaded. Its ConfigMap does not tell: an edit takes a
// while to reach it, and may be rejected.
type Offer struct {
	// Holder is the leader that wrote it. The annotation outlasts that process, and then counts for nothing.
	Holder   string   `json:"holder"`
	Profiles []string `json:"profiles"`
	// ResourceClaims says that it allocates them.
	ResourceClaims bool `json:"resourceClaims"`
}

// Serves reports whether pods that name the profile are scheduled. The Offer may be nil.
func (o *Offer) Serves(profile string) bool {
	return o != nil && slices.Contains(o.Profiles, profile)
}

// WriteTo annotates a Lease with the offer.
func (o *Offer) WriteTo(lease *coordinationv1.Lease) {
	encoded, _ := json.Marshal(o) // strings and a bool always encode
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, OfferKey, string(encoded))
}

// OfferOfHolder returns what the holder of a Lease offers, however long it has been silent, or nil.
func OfferOfHolder(lease *coordinationv1.Lease) *Offer {
	var offer Offer
	if err := json.Unmarshal([]byte(lease.Annotations[OfferKey]), &offer); err != nil {
		return nil
	}
	holder := lease.Spec.HolderIdentity
	if holder == nil || *holder == "" || *holder != offer.Holder {
		return nil
	}
	return &offer
}

// FreshOffer returns the offer of a holder that is still renewing its Lease, or nil.
func FreshOffer(lease *coordinationv1.Lease, now time.Time) *Offer {
	if lease.Spec.RenewTime == nil || lease.Spec.LeaseDurationSeconds == nil {
		return nil
	}
	// A killed scheduler keeps its Lease to the end, and every pod adopted meanwhile would wait. So it gets a
	// quarter of that. A renewal dated ahead is from a clock that is wrong, and would seem fresh for too long.
	duration := time.Duration(*lease.Spec.LeaseDurationSeconds) * time.Second
	limit := min(duration, max(minFreshTime, duration/4))
	if now.Sub(lease.Spec.RenewTime.Time).Abs() > limit {
		return nil
	}
	return OfferOfHolder(lease)
}
