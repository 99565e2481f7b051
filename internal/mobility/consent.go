package mobility

import (
	"encoding/json"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// The annotations by which users let the cluster autoscaler and the descheduler evict a pod.
const (
	safeVolumesKey = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	deschedulerKey = "descheduler.alpha.kubernetes.io/evict"
)

// Consent is what a pod's owner has said about disrupting it.
type Consent struct {
	// ForbiddenBy is the key of the annotation that forbids any move, or is empty. ForbiddenOn is
	// the object that has it, such as "Deployment/web".
	ForbiddenBy, ForbiddenOn string
	// Given allows a gap in service, and the loss of an emptyDir. Answered says that it was given or refused.
	Given, Answered bool
	// Volumes names the emptyDirs that may be lost even without that, with commas between.
	Volumes string
}

// A level is an object on which consent can be given.
type level struct {
	name        string
	annotations map[string]string
}

// consentOf reads a pod's own annotations, and then those of the levels above it, nearest first.
// For each of the two keys the nearest that sets it wins, and so does the nearer of a yes and a no.
// Other tools' permissions come last, because they are often a chart's and not the owner's.
func consentOf(pod *v1.Pod, adopted bool, above []level) Consent {
	var c Consent
	c.readPermission(pod.Annotations)
	if key := apis.PodProhibition(pod); key != "" {
		c.ForbiddenBy = key
		c.ForbiddenOn = "Pod/" + pod.Name
		return c
	}
	prohibitionLifted := pod.Annotations[apis.DoNotDisruptKey] == "false"
	for _, l := range above {
		value, set := l.annotations[apis.DoNotDisruptKey]
		switch {
		case c.Given:
			return c
		case value == "false":
			prohibitionLifted = true
		case set && !prohibitionLifted:
			return Consent{ForbiddenBy: apis.DoNotDisruptKey, ForbiddenOn: l.name}
		}
		c.readPermission(l.annotations)
	}
	if adopted && !c.Answered {
		c.readOtherTools(pod)
	}
	return c
}

func (c *Consent) readPermission(annotations map[string]string) {
	if value, set := annotations[apis.MayDisruptKey]; set && !c.Answered {
		c.Answered = true
		c.Given = value == "true"
	}
}

func (c *Consent) readOtherTools(pod *v1.Pod) {
	evict, descheduled := pod.Annotations[deschedulerKey]
	allowsAutoscaler := pod.Annotations[apis.SafeToEvictKey] == "true"
	allowsDescheduler := descheduled && evict != "false"
	if allowsAutoscaler || allowsDescheduler {
		c.Answered = true
		c.Given = true
	}
	c.Volumes = strings.ReplaceAll(pod.Annotations[safeVolumesKey], " ", "")
}

// Answers returns those recorded on a namespace, by workload. An annotation that cannot be read holds none.
func Answers(namespace *v1.Namespace) (map[string]bool, error) {
	answers := map[string]bool{}
	text, set := namespace.Annotations[apis.ConsentKey]
	if !set {
		return answers, nil
	}
	if err := json.Unmarshal([]byte(text), &answers); err != nil || answers == nil {
		return map[string]bool{}, err
	}
	return answers, nil
}

// answerLevel returns a workload's recorded answer, as the annotation that it stands for.
func answerLevel(namespace *v1.Namespace, workload string) level {
	if !strings.Contains(namespace.Annotations[apis.ConsentKey], workload) {
		return level{}
	}
	answers, _ := Answers(namespace)
	answer, answered := answers[workload]
	if !answered {
		return level{}
	}
	return level{annotations: map[string]string{apis.MayDisruptKey: strconv.FormatBool(answer)}}
}
