package record

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/go-logr/logr"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1 "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
)

const (
	// threshold is NodeHeadroom's default for CPU and for memory, in percent.
	threshold = 80
	// ceiling is what the highest load aims at. The gap is for noise and the generator itself.
	ceiling = 75
)

// A Grade is a run's CPU and memory load, each from 0 for none to 1 for the highest.
type Grade struct{ CPU, Memory float64 }

// Grades returns the loads of a recording. CPU climbs through its levels round after round.
// Memory rises and falls within a round, is mirrored in the next and then shifts, so that
// the two are uncorrelated and a fit can tell their effects apart.
func Grades(runs, levels int) []Grade {
	grades := make([]Grade, runs)
	top := levels - 1
	for i := range grades {
		cpu := i % levels
		round := i / levels
		memory := 2 * ((cpu + round/2) % levels)
		if memory > top {
			memory = 2*top + 1 - memory
		}
		if round%2 == 1 {
			memory = top - memory
		}
		grades[i] = Grade{float64(cpu) / float64(top), float64(memory) / float64(top)}
	}
	return grades
}

// A room is a node's own load and how much may be added, in percent.
type room struct {
	idle        qps.Readings
	cpu, memory float64
}

// roomOn returns how much load may be added to a node. It keeps back the workload's memory, which must fit under
// the ceiling too.
func roomOn(node *v1.Node, idle qps.Readings, memoryGB float64) room {
	need := 100 * memoryGB * apis.GB / max(node.Status.Capacity.Memory().AsApproximateFloat64(), 1)
	return room{idle, max(ceiling-idle.CPU, 0), max(ceiling-idle.Memory-need, 0)}
}

// remaining strikes off the grade nearest to each sample held, so that resuming also fills
// the holes that failed runs left.
func (r room) remaining(grades []Grade, held []qps.Sample) []Grade {
	for _, sample := range held[:min(len(held), len(grades))] {
		distance := func(g Grade) float64 {
			return math.Hypot(r.idle.CPU+g.CPU*r.cpu-sample.Before.CPU, r.idle.Memory+g.Memory*r.memory-sample.Before.Memory)
		}
		i := slices.Index(grades, slices.MinFunc(grades, func(a, b Grade) int { return cmp.Compare(distance(a), distance(b)) }))
		grades = slices.Concat(grades[:i], grades[i+1:])
	}
	return grades
}

// A device is a type of device, and the nodes that stand for it.
type device struct {
	name  string
	nodes []*v1.Node
}

// devices groups the nodes on which the scheduler could put the pod.
func (o *Options) devices(nodes []*v1.Node) (devices []device, err error) {
	pod := &v1.Pod{Spec: o.Job.Spec.Template.Spec}
	repels := func(t *v1.Taint) bool { return t.Effect != v1.TaintEffectPreferNoSchedule }
	for _, node := range nodes {
		wanted, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
		if err != nil {
			return nil, err
		}
		_, tainted := corev1.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, repels, true)
		if !wanted || tainted || node.Spec.Unschedulable || !apis.IsReady(node) || !o.Selector.Matches(labels.Set(node.Labels)) {
			continue
		}
		name := apis.DeviceType(node, o.DeviceLabel)
		if i := slices.IndexFunc(devices, func(d device) bool { return d.name == name }); i < 0 {
			devices = append(devices, device{name, []*v1.Node{node}})
		} else if o.AllNodes {
			devices[i].nodes = append(devices[i].nodes, node)
		}
	}
	if len(devices) == 0 {
		return nil, errors.New("no Ready, uncordoned node suits both --selector and the Job's node selector, affinity and tolerations")
	}
	return devices, nil
}
