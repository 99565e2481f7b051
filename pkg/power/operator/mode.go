package operator

import (
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file decides whether power.mode Active may take effect.

// authorizationInterval is how often the cluster is asked whether it checks authorization.
const authorizationInterval = time.Minute

// An authorizationCheck is what was last learned of that, and the last refusal that had an Event.
type authorizationCheck struct {
	checked  time.Time
	enforced bool
	reported string
}

// mode returns the mode in force, and why that is not the Active that was asked for.
func (o *Operator) mode(ctx context.Context, config *apis.Power) (mode apis.PowerMode, refusal string) {
	mode = apis.Observe
	switch {
	case config.Mode != apis.Active:
	case !o.Permitted:
		refusal = "the power component is not installed; enable it in manifests/base/kustomization.yaml, or with the chart's components.power"
	case !config.AllowWithoutAuthorization && !o.authorizationEnforced(ctx):
		refusal = "the cluster is not known to check authorization, so any pod could forge a node's state or read a driver's password; " +
			"run 'microk8s enable rbac', or set power.allowWithoutAuthorization"
	default:
		mode = apis.Active
	}
	if refusal != o.authorization.reported && refusal != "" {
		klog.FromContext(ctx).Info("Observing only", "reason", refusal)
		o.Notify(v1.EventTypeWarning, "ActiveRefused", "Observing only: "+refusal)
	}
	o.authorization.reported = refusal
	return mode, refusal
}

// authorizationEnforced asks for a right that nobody would grant. If the question fails, the
// last answer stands, so that a blip does not wake the fleet.
func (o *Operator) authorizationEnforced(ctx context.Context) bool {
	if o.authorization.checked.IsZero() || o.Clock.Since(o.authorization.checked) >= authorizationInterval {
		review, err := o.Client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{
				ResourceAttributes: &authorizationv1.ResourceAttributes{Group: "probe.wattpack.io", Resource: "nothing", Verb: "delete"},
			},
		}, metav1.CreateOptions{})
		if err == nil {
			o.authorization.checked = o.Clock.Now()
			o.authorization.enforced = !review.Status.Allowed
		}
	}
	return o.authorization.enforced
}
