package scaler

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// maxExpected bounds the planning that one scaler can ask for.
const maxExpected = 100

// An expectation is more pods like one that exists.
type expectation struct {
	like *v1.Pod
	more int
}

// Expected returns the pods that are forecast and do not exist yet, for nodes to be woken for.
func (r *Reconciler) Expected() (pods []*v1.Pod) {
	for key, value := range r.expected.Range {
		scaler := key.(types.NamespacedName)
		e := value.(expectation)
		for i := range min(e.more, maxExpected) {
			name := fmt.Sprintf("%s-forecast-%d", scaler.Name, i+1)
			pod := &v1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: scaler.Namespace, Name: name, UID: types.UID(scaler.Namespace + "/" + name), Labels: e.like.Labels},
				Spec:       e.like.Spec,
			}
			pod.Spec.NodeName = ""
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *v1.Pod) int { return strings.Compare(string(a.UID), string(b.UID)) })
	return pods
}
