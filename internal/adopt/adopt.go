// Package adopt is the work of `wattpack adopt`: it judges a namespace's workloads as if the
// namespace were adopted, takes the owner's answers, and records them with the label.
// Layer: tools.
package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/shell"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A Cluster is what adoption needs to know beyond the namespaces themselves.
type Cluster struct {
	Client kubernetes.Interface
	// Nodes and Pods are those of a live.State.
	Nodes []*v1.Node
	Pods  []*v1.Pod
	// Profiles are the names in scheduler.yaml.
	Profiles []string
	Power    *apis.Power
}

func (c *Cluster) knowsScheduler(pod *v1.Pod) bool {
	name := pod.Spec.SchedulerName
	return slices.Contains(c.Profiles, name) || slices.Contains(c.Power.Drain.OtherSchedulers, name)
}

// A Plan is one namespace as it will be once adopted.
type Plan struct {
	Namespace string `json:"namespace"`
	// Profile schedules its new pods. It is empty for kube-system, whose pods are only moved.
	Profile string `json:"profile,omitempty"`
	// WasAdopted says that it had the label already.
	WasAdopted bool       `json:"wasAdopted"`
	Workloads  []Workload `json:"workloads"`

	cluster  *Cluster
	contents *contents
	// recorded are the answers on the Namespace, and given those of this run.
	recorded, given map[string]bool
	// newProfile is the one to record, or is empty.
	newProfile string
}

// Namespaces fetches the named ones, each once. Its error names all that cannot be adopted.
func Namespaces(ctx context.Context, client kubernetes.Interface, names []string) ([]*v1.Namespace, error) {
	all, err := client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list namespaces: %w", err)
	}
	byName := map[string]*v1.Namespace{}
	for i := range all.Items {
		byName[all.Items[i].Name] = &all.Items[i]
	}
	var found []*v1.Namespace
	var errs []error
	for _, name := range names {
		switch namespace := byName[name]; {
		case isOurs(name):
			errs = append(errs, fmt.Errorf("%s is Wattpack's own namespace, which is never adopted: its pods must start while Wattpack is down", name))
		case namespace == nil:
			errs = append(errs, fmt.Errorf("there is no namespace %q; 'kubectl get namespaces' lists them", name))
		case namespace.DeletionTimestamp != nil:
			errs = append(errs, fmt.Errorf("namespace %s is being deleted", name))
		case !slices.Contains(found, namespace):
			found = append(found, namespace)
		}
	}
	return found, errors.Join(errs...)
}

func isOurs(namespace string) bool {
	return namespace == apis.Namespace || namespace == apis.AgentNamespace
}

// Plan reads and judges a namespace. An empty profile keeps the one that it has.
func (c *Cluster) Plan(ctx context.Context, namespace *v1.Namespace, profile string) (*Plan, error) {
	p := &Plan{Namespace: namespace.Name, WasAdopted: apis.IsAdopted(namespace), cluster: c, given: map[string]bool{}}
	var err error
	p.recorded, err = recordedAnswers(namespace)
	if err != nil {
		return nil, err
	}
	if err := p.chooseProfile(namespace, profile); err != nil {
		return nil, err
	}
	p.contents, err = c.read(ctx, namespace)
	if err != nil {
		return nil, fmt.Errorf("cannot read namespace %s: %w", namespace.Name, err)
	}
	p.Workloads = make([]Workload, len(p.contents.podSets))
	for i, s := range p.contents.podSets {
		p.Workloads[i] = p.judge(s)
	}
	return p, nil
}

func recordedAnswers(namespace *v1.Namespace) (map[string]bool, error) {
	answers, err := mobility.Answers(namespace)
	if err != nil {
		return nil, fmt.Errorf("the annotation %s of namespace %s cannot be read: %w\nTo be asked again: %s",
			apis.ConsentKey, namespace.Name, err, shell.Command("kubectl", "annotate", "namespace", namespace.Name, apis.ConsentKey+"-"))
	}
	return answers, nil
}

func (p *Plan) chooseProfile(namespace *v1.Namespace, profile string) error {
	if namespace.Name == metav1.NamespaceSystem {
		return nil
	}
	p.newProfile = profile
	p.Profile = cmp.Or(profile, namespace.Annotations[apis.ProfileKey], defaultProfile)
	if !slices.Contains(p.cluster.Profiles, p.Profile) {
		return fmt.Errorf("there is no profile %q for the pods of %s; give --profile one of %s", p.Profile, p.Namespace, strings.Join(p.cluster.Profiles, ", "))
	}
	return nil
}

const defaultProfile = "wattpack"

// Questions returns the workloads that lack only an answer.
func (p *Plan) Questions() []Workload {
	return slices.DeleteFunc(slices.Clone(p.Workloads), func(w Workload) bool { return w.Consent != Needed })
}

// Answer notes whether a workload may be disrupted, and judges it again.
func (p *Plan) Answer(workload string, yes bool) {
	p.given[workload] = yes
	for i, s := range p.contents.podSets {
		if s.name == workload {
			p.Workloads[i] = p.judge(s)
		}
	}
}
