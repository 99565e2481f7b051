package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/qps"
)

// A State is a cluster at one moment, from its API server or from a file.
type State struct {
	// Nodes are in order of name.
	Nodes []*v1.Node
	// Pods are those that have not ended, bound or not.
	Pods []*v1.Pod
	// Others are the further objects that plugins consult.
	Others    []runtime.Object
	Telemetry *telemetry.Snapshot
	// Model is the QPS model, or nil. modelFault says why an installed one is not here.
	Model      *qps.Model
	modelFault error
	// PowerActive says that emptied nodes are put to sleep, which changes what they cost.
	PowerActive bool
	// power is nil until SetPower. keptOn is the controller's word on which nodes can never sleep.
	power  *apis.Power
	keptOn map[string]string
	// Notes tell the user what is missing or was ignored.
	Notes []string
}

// State lists the cluster's nodes and pods. It has no telemetry yet.
func (c *Cluster) State(ctx context.Context) (*State, error) {
	nodes, err := list[*v1.Node](ctx, c.Client.CoreV1().Nodes().List, "")
	if err != nil {
		return nil, failed("list nodes", err)
	}
	pods, err := list[*v1.Pod](ctx, c.Client.CoreV1().Pods(metav1.NamespaceAll).List, "status.phase!=Succeeded,status.phase!=Failed")
	if err != nil {
		return nil, failed("list pods", err)
	}
	return newState(nodes, pods), nil
}

// StateOf returns the cluster that a file describes. namespace is for objects that name none.
func StateOf(file *objects.Set, namespace string) (*State, error) {
	nodes, err := file.Nodes()
	if err != nil {
		return nil, err
	}
	pods, err := file.Pods(namespace)
	if err != nil {
		return nil, err
	}
	s := newState(nodes, slices.DeleteFunc(pods, apis.HasEnded))
	s.Others = file.Others(namespace)
	s.Notes = slices.Clone(file.Warnings)
	return s, nil
}

func newState(nodes []*v1.Node, pods []*v1.Pod) *State {
	slices.SortFunc(nodes, func(a, b *v1.Node) int { return strings.Compare(a.Name, b.Name) })
	return &State{Nodes: nodes, Pods: pods, Telemetry: telemetry.Empty()}
}

// Pod returns the named pod, or nil.
func (s *State) Pod(namespace, name string) *v1.Pod {
	if i := slices.IndexFunc(s.Pods, func(p *v1.Pod) bool { return p.Namespace == namespace && p.Name == name }); i >= 0 {
		return s.Pods[i]
	}
	return nil
}

// Notef adds a note.
func (s *State) Notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// list reads a whole collection, a page at a time.
func list[T, L runtime.Object](ctx context.Context, page func(context.Context, metav1.ListOptions) (L, error), fields string) (all []T, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return page(ctx, options)
	})
	err = pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: fields}, func(item runtime.Object) error {
		all = append(all, item.(T))
		return nil
	})
	return all, err
}
