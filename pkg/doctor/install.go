package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

const (
	schedulerName = "wattpack-scheduler"

	kubectl     = "kubectl -n " + apis.Namespace
	applyAll    = "in Wattpack's repository, run 'kubectl apply -k manifests'"
	applyBase   = "in Wattpack's repository, run 'kubectl apply -k manifests/base', which keeps your configuration"
	importImage = "with every node on, run 'make image' and 'microk8s images import < dist/wattpack-*-image.tar'"
)

// An install is what the manifests ship, and what a cluster has of it.
type install struct {
	shipped    *objects.Set
	programs   []program
	configured bool
	byHelm     bool
	// removed says that Wattpack was uninstalled, and only its configuration and data are left.
	removed bool
}

// A program is a shipped Deployment. deployment is the cluster's, or nil.
type program struct {
	name       string
	deployment *appsv1.Deployment
	pods       []v1.Pod
}

func (p program) installed() bool { return p.deployment != nil }

func readShipped() (*objects.Set, error) {
	paths, err := fs.Glob(manifests.Base, "base/*")
	if err != nil {
		return nil, err
	}
	var all []byte
	for _, path := range paths {
		data, err := manifests.Base.ReadFile(path)
		if err != nil {
			return nil, err
		}
		all = fmt.Appendf(all, "%s\n---\n", data)
	}
	return objects.Parse("the shipped manifests", all)
}

func readInstall(ctx context.Context, client kubernetes.Interface) (*install, error) {
	shipped, err := readShipped()
	if err != nil {
		return nil, err
	}
	config, err := client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.ConfigMapName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	in := &install{shipped: shipped, configured: err == nil}
	in.byHelm = in.configured && isManagedByHelm(config)
	for _, deployment := range objects.OfType[*appsv1.Deployment](shipped) {
		p, err := readProgram(ctx, client, deployment.Name)
		if err != nil {
			return nil, err
		}
		in.programs = append(in.programs, p)
		if p.installed() {
			in.byHelm = isManagedByHelm(p.deployment)
		}
	}
	if in.configured && !in.hasPrograms() {
		in.removed = in.byHelm || schedulerAccountIsGone(ctx, client)
	}
	return in, nil
}

func (in *install) hasPrograms() bool { return slices.ContainsFunc(in.programs, program.installed) }

// schedulerAccountIsGone tells an uninstall, which takes the ServiceAccounts too, from Deployments that were
// deleted by hand. The ConfigMap cannot: the MicroK8s addon creates it without Helm's annotations.
func schedulerAccountIsGone(ctx context.Context, client kubernetes.Interface) bool {
	_, err := client.CoreV1().ServiceAccounts(apis.Namespace).Get(ctx, schedulerName, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

func readProgram(ctx context.Context, client kubernetes.Interface, name string) (program, error) {
	deployment, err := client.AppsV1().Deployments(apis.Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return program{name: name}, nil
	} else if err != nil {
		return program{}, err
	}
	pods, err := client.CoreV1().Pods(apis.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
	if err != nil {
		return program{}, err
	}
	return program{name, deployment, slices.DeleteFunc(pods.Items, func(pod v1.Pod) bool {
		return pod.DeletionTimestamp != nil || podutil.IsPodTerminal(&pod)
	})}, nil
}

// containers returns those of the installed Deployments. The install may be nil, if it could not be read.
func (in *install) containers() (containers []v1.Container) {
	for _, p := range ptr.Deref(in, install{}).programs {
		if p.installed() {
			containers = append(containers, p.deployment.Spec.Template.Spec.Containers...)
		}
	}
	return containers
}

func (in *install) images() (images []string) {
	for _, c := range in.containers() {
		images = append(images, c.Image)
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}

func (in *install) replacesDefaultScheduler() bool {
	return slices.ContainsFunc(in.containers(), func(c v1.Container) bool {
		args := slices.Concat(c.Command, c.Args)
		return slices.Contains(args, "--allow-default-scheduler") || slices.Contains(args, "--allow-default-scheduler=true")
	})
}

func (r *Report) checkInstall(ctx context.Context, p Patient, in *install, config *profiles.Config) {
	const notInstalled = "Wattpack is not installed"
	switch {
	case in.removed && in.byHelm:
		r.add("install", failure(notInstalled, helmReinstall))
		return
	case in.removed:
		r.add("install", failure(notInstalled, reinstall))
		return
	case !in.configured && !in.hasPrograms():
		r.add("install", failure(notInstalled, applyAll))
		return
	}
	if !in.configured {
		r.add("install", failure("ConfigMap "+apis.ConfigMapName+" is missing", applyAll))
	}
	for _, program := range in.programs {
		r.add("install", program.checkPods())
	}
	r.add("rbac", checkRights(ctx, p.Cluster.Client, in)...)
	for _, program := range in.programs {
		if namespace, name := program.lease(config); name != "" && program.installed() {
			r.add("leases", checkLease(ctx, p, program, namespace, name))
		}
	}
}
