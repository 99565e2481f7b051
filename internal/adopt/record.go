package adopt

import (
	"context"
	"fmt"
	"maps"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/wattpack/wattpack/internal/shell"
	"github.com/wattpack/wattpack/pkg/apis"
)

// fieldManager has the API server remember which keys this command wrote, so that Undo takes back no others.
const fieldManager = "wattpack-adopt"

// Record writes the label, the answers and the profile at once, so that no pod is moved under
// half of them. With dryRun the API server only says whether it would allow that.
func (p *Plan) Record(ctx context.Context, dryRun bool) error {
	_, _, err := apply(ctx, p.cluster.Client, p.Namespace, dryRun, p.toApply)
	return err
}

// toApply adds to what earlier runs wrote, which may have changed while the questions were asked.
func (p *Plan) toApply(namespace *v1.Namespace) (*applyv1.NamespaceApplyConfiguration, error) {
	ours, err := applyv1.ExtractNamespace(namespace, fieldManager)
	if err != nil {
		return nil, err
	}
	ours.WithLabels(map[string]string{apis.AdoptKey: "true"})
	if p.newProfile != "" {
		ours.WithAnnotations(map[string]string{apis.ProfileKey: p.newProfile})
	}
	if len(p.given) == 0 {
		return ours, nil
	}
	answers, err := recordedAnswers(namespace)
	if err != nil {
		return nil, err
	}
	maps.Copy(answers, p.given)
	return ours.WithAnnotations(map[string]string{apis.ConsentKey: encode(answers)}), nil
}

// An Undoing is what Undo did to a namespace.
type Undoing struct {
	Namespace string `json:"namespace"`
	// Removed are the keys that it took back.
	Removed []string `json:"removed"`
	// Left are those that someone else has set, each with the command that removes it.
	Left []Leftover `json:"left,omitempty"`
}

// A Leftover is a key of adoption that this command did not write.
type Leftover struct {
	Key string `json:"key"`
	Fix string `json:"fix"`
}

// Undo takes back what Record wrote.
func Undo(ctx context.Context, client kubernetes.Interface, name string, dryRun bool) (Undoing, error) {
	u := Undoing{Namespace: name, Removed: []string{}}
	before, after, err := apply(ctx, client, name, dryRun, func(*v1.Namespace) (*applyv1.NamespaceApplyConfiguration, error) {
		return applyv1.Namespace(name), nil
	})
	if err != nil {
		return u, err
	}
	u.compare("label", apis.AdoptKey, before.Labels, after.Labels)
	u.compare("annotate", apis.ConsentKey, before.Annotations, after.Annotations)
	u.compare("annotate", apis.ProfileKey, before.Annotations, after.Annotations)
	return u, nil
}

func (u *Undoing) compare(verb, key string, before, after map[string]string) {
	if _, stays := after[key]; stays {
		u.Left = append(u.Left, Leftover{key, shell.Command("kubectl", verb, "namespace", u.Namespace, key+"-")})
	} else if _, was := before[key]; was {
		u.Removed = append(u.Removed, key)
	}
}

// apply makes our fields of a Namespace those that wanted returns for its present state.
func apply(ctx context.Context, client kubernetes.Interface, name string, dryRun bool,
	wanted func(*v1.Namespace) (*applyv1.NamespaceApplyConfiguration, error),
) (before, after *v1.Namespace, err error) {
	namespaces := client.CoreV1().Namespaces()
	options := metav1.ApplyOptions{FieldManager: fieldManager, Force: true}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		before, err = namespaces.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		ours, err := wanted(before)
		if err != nil {
			return err
		}
		// The UID keeps an apply from making a namespace that has just been deleted.
		after, err = namespaces.Apply(ctx, ours.WithUID(before.UID).WithResourceVersion(before.ResourceVersion), options)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("cannot change namespace %s: %w", name, err)
	}
	return before, after, nil
}
