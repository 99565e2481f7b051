package estimate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power/operator"
)

// This file edits copies of a cluster's objects, as its owner would edit the real ones.

func anyOptedIn(nodes []*v1.Node) bool {
	return slices.ContainsFunc(nodes, func(n *v1.Node) bool { return n.Labels[apis.MaySleepKey] == "true" })
}

// optedIn lets every node sleep that has not refused, unless the owner has chosen some.
// The guard keeps the control plane on.
func optedIn(nodes []*v1.Node) []*v1.Node {
	if anyOptedIn(nodes) {
		return nodes
	}
	labelled := make([]*v1.Node, len(nodes))
	for i, node := range nodes {
		labelled[i] = node.DeepCopy()
		if !metav1.HasLabel(node.ObjectMeta, apis.MaySleepKey) {
			metav1.SetMetaDataLabel(&labelled[i].ObjectMeta, apis.MaySleepKey, "true")
		}
	}
	return labelled
}

// indexOf indexes a cluster's objects by kind and name. It refuses one that appears twice, as it may in files that
// were joined.
func indexOf(state *live.State) (mobility.Index, error) {
	index := mobility.Index{}
	all := slices.Clone(state.Others)
	for _, pod := range state.Pods {
		all = append(all, pod)
	}
	for _, one := range all {
		object := one.(metav1.Object)
		kind := reflect.TypeOf(one).Elem().Name() // the items of a list do not state theirs
		if index.Find(kind, object.GetNamespace(), object.GetName()) != nil {
			return nil, fmt.Errorf("%s %q appears twice; remove one", kind, object.GetName())
		}
		index.Add(kind, object)
	}
	return index, nil
}

// adoptions are the namespaces that have pods, as `wattpack adopt` would leave each after a yes to every question.
type adoptions struct {
	byName map[string]*v1.Namespace
	// consents has the workloads that were asked about, as "namespace/Kind/name".
	consents map[string]bool
}

func adoptAll(pods []*v1.Pod, index mobility.Index) adoptions {
	a := adoptions{byName: map[string]*v1.Namespace{}, consents: map[string]bool{}}
	for _, pod := range pods {
		namespace := a.byName[pod.Namespace]
		if namespace == nil {
			stored, known := index.Find("Namespace", "", pod.Namespace).(*v1.Namespace)
			if !known {
				stored = &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: pod.Namespace}}
			}
			namespace = mobility.AsAdopted(stored, nil)
		}
		facts := mobility.Gather(pod, false, mobility.Objects(index.Find).In(namespace))
		if facts.Adopted && !facts.Consent.Answered && mobility.Judge(facts).NeedsConsent() {
			answers, _ := mobility.Answers(namespace) // those that cannot be read are none
			answers[facts.Workload] = true
			namespace = mobility.AsAdopted(namespace, answers)
			a.consents[pod.Namespace+"/"+facts.Workload] = true
		}
		a.byName[pod.Namespace] = namespace
	}
	return a
}

// consentsUsed names the workloads that were asked about, and would then move.
func (e *estimator) consentsUsed(s *operator.Settlement, index mobility.Index) []string {
	names := []string{}
	for _, pod := range e.pods {
		name := pod.Namespace + "/" + mobility.Gather(pod, false, index.Find).Workload
		if e.adoptions.consents[name] && s.Moved[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}] != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (a adoptions) names() []string { return slices.Sorted(maps.Keys(a.byName)) }

// applyTo returns the objects, with the named namespaces adopted.
func (a adoptions) applyTo(objects []runtime.Object, names []string) []runtime.Object {
	objects = slices.DeleteFunc(slices.Clone(objects), func(object runtime.Object) bool {
		namespace, ok := object.(*v1.Namespace)
		return ok && slices.Contains(names, namespace.Name)
	})
	for _, name := range names {
		objects = append(objects, a.byName[name])
	}
	return objects
}
