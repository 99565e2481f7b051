package profiles

import (
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/leaderelection"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/apis"
)

// checkSecondScheduler refuses a file that would compete with the cluster's own scheduler.
// Upstream defaults both the profile's name and the Lease to that scheduler's.
func checkSecondScheduler(file *configv1.KubeSchedulerConfiguration) field.ErrorList {
	const waiver = " (to replace the cluster's scheduler, pass --allow-default-scheduler)"
	var errs field.ErrorList
	path := field.NewPath("profiles")
	if len(file.Profiles) == 0 {
		errs = append(errs, field.Required(path, "without a profile, Wattpack would take the pods of default-scheduler"+waiver))
	}
	for i, profile := range file.Profiles {
		if name := ptr.Deref(profile.SchedulerName, ""); name == "" || name == v1.DefaultSchedulerName {
			errs = append(errs, field.Invalid(path.Index(i).Child("schedulerName"), name,
				"this would take the pods of default-scheduler; choose a name such as wattpack"+waiver))
		}
	}
	election := file.LeaderElection
	path = field.NewPath("leaderElection")
	switch {
	case !ptr.Deref(election.LeaderElect, true):
	case slices.Contains([]string{"", configv1.SchedulerDefaultLockObjectName, "kube-controller-manager"}, election.ResourceName):
		errs = append(errs, field.Invalid(path.Child("resourceName"), election.ResourceName,
			"this would take a Lease of the cluster's control plane; set resourceName to wattpack-scheduler and resourceNamespace to wattpack-system"+waiver))
	case election.ResourceNamespace == "":
		errs = append(errs, field.Required(path.Child("resourceNamespace"), "the shipped roles allow a Lease only in "+apis.Namespace))
	}
	return errs
}

// checkConnection refuses settings that upstream accepts, and then cannot run on.
func checkConnection(c *config.KubeSchedulerConfiguration) field.ErrorList {
	path := field.NewPath("clientConnection")
	types := []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON}
	errs := apis.OneOf(path.Child("contentType"), c.ClientConnection.ContentType, types...)
	for accepted := range strings.SplitSeq(c.ClientConnection.AcceptContentTypes, ",") {
		if accepted != "" {
			errs = append(errs, apis.OneOf(path.Child("acceptContentTypes"), strings.TrimSpace(accepted), types...)...)
		}
	}
	election := c.LeaderElection
	path = field.NewPath("leaderElection")
	if !election.LeaderElect {
		return errs
	}
	if election.RenewDeadline.Duration <= time.Duration(leaderelection.JitterFactor*float64(election.RetryPeriod.Duration)) {
		errs = append(errs, field.Invalid(path.Child("retryPeriod"), election.RetryPeriod, "must be under five sixths of renewDeadline"))
	}
	return slices.Concat(errs,
		checkObjectName(path.Child("resourceName"), election.ResourceName),
		checkObjectName(path.Child("resourceNamespace"), election.ResourceNamespace))
}

func checkObjectName(path *field.Path, name string) field.ErrorList {
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, name, "must be lower-case letters, digits, - and .")}
}
