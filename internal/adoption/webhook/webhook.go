// Package webhook is the mutating admission webhook that adopts new pods. It never denies one: whatever
// goes wrong, the pod is created as it came.
package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/wattpack/wattpack/internal/adoption"
	"github.com/wattpack/wattpack/pkg/apis"
)

// timeout leaves time to answer within the 2 s that the API server allows.
const timeout = 1500 * time.Millisecond

// An Adopter answers the API server's calls.
type Adopter struct {
	Client kubernetes.Interface
	Clock  clock.PassiveClock
	// Lease names the scheduler's.
	Lease    func() types.NamespacedName
	Outcomes *prometheus.CounterVec
}

// NewOutcomes returns the counter for an Adopter, and registers it.
func NewOutcomes(registry prometheus.Registerer) *prometheus.CounterVec {
	outcomes := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "wattpack_adoptions_total",
		Help: "New pods of adopted namespaces: those adopted, and those left to their scheduler, by reason.",
	}, []string{"outcome"})
	for _, outcome := range adoption.Outcomes {
		outcomes.WithLabelValues(string(outcome))
	}
	registry.MustRegister(outcomes)
	return outcomes
}

// Handle implements admission.Handler.
func (a *Adopter) Handle(ctx context.Context, request admission.Request) admission.Response {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	outcome, response, err := a.review(ctx, request)
	if err != nil {
		klog.ErrorS(err, "Leaving a pod to its scheduler", "namespace", request.Namespace)
		outcome = adoption.Failed
		response = leftAlone(err.Error())
	}
	if !ptr.Deref(request.DryRun, false) {
		a.Outcomes.WithLabelValues(string(outcome)).Inc()
	}
	return response
}

// review decides on one pod, and returns the answer for the API server. It reads no cache, which could still show
// a Lease that has been released.
func (a *Adopter) review(ctx context.Context, request admission.Request) (adoption.Outcome, admission.Response, error) {
	var pod v1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return "", admission.Response{}, fmt.Errorf("reading the pod: %w", err)
	}
	namespace, err := a.Client.CoreV1().Namespaces().Get(ctx, request.Namespace, metav1.GetOptions{})
	if err != nil {
		return "", admission.Response{}, fmt.Errorf("reading the Namespace: %w", err)
	}
	offer, err := a.offer(ctx)
	if err != nil {
		return "", admission.Response{}, fmt.Errorf("reading the scheduler's Lease: %w", err)
	}
	profile := adoption.ProfileOf(namespace)
	outcome := adoption.Decide(&pod, namespace, offer)
	switch outcome {
	case adoption.Adopted:
		response, err := adopt(&pod, profile)
		return outcome, response, err
	case adoption.NoScheduler:
		return outcome, leftAlone("no Wattpack scheduler holds a fresh Lease"), nil
	case adoption.ProfileNotServed:
		return outcome, leftAlone(fmt.Sprintf("the scheduler does not serve the profile %.63q", profile)), nil
	}
	return outcome, admission.Allowed(""), nil
}

func (a *Adopter) offer(ctx context.Context) (*adoption.Offer, error) {
	name := a.Lease()
	lease, err := a.Client.CoordinationV1().Leases(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return adoption.FreshOffer(lease, a.Clock.Now()), nil
}

// adopt returns the patch that gives a pod a profile. It compares two encodings of our own: compared with the
// request, the patch would remove any field that is newer than this program.
func adopt(pod *v1.Pod, profile string) (admission.Response, error) {
	before, err := json.Marshal(pod)
	if err != nil {
		return admission.Response{}, err
	}
	pod.Spec.SchedulerName = profile
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, apis.AdoptedKey, "true")
	after, err := json.Marshal(pod)
	if err != nil {
		return admission.Response{}, err
	}
	return admission.PatchResponseFromRaw(before, after), nil
}

// leftAlone tells whoever creates the pod of a fault that they may want to mend.
func leftAlone(why string) admission.Response {
	return admission.Allowed("").WithWarnings("Wattpack did not adopt this pod: " + why)
}
