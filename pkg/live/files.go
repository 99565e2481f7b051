package live

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// EditConfig is the command that edits an install's configuration.
const EditConfig = "kubectl -n " + apis.Namespace + " edit configmap " + apis.ConfigMapName

// An Origin is where a configuration file came from.
type Origin int

// The origins.
const (
	Shipped Origin = iota
	Installed
	Local
)

// A File is a configuration file, not yet checked.
type File struct {
	Name   string
	Origin Origin
	Data   []byte
}

// Files are the two files of a configuration.
type Files struct {
	Scheduler, Wattpack File
	// Absent says why a cluster's own files could not be had, or is empty.
	Absent string
}

// ShippedFiles returns the configuration of a fresh install.
func ShippedFiles() Files {
	return Files{
		Scheduler: File{apis.SchedulerFile, Shipped, manifests.SchedulerConfig},
		Wattpack:  File{apis.WattpackFile, Shipped, manifests.WattpackConfig},
	}
}

// Files returns the installed configuration, or else the shipped one and the reason.
func (c *Cluster) Files(ctx context.Context) (Files, error) {
	files := ShippedFiles()
	installed, err := c.Client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.ConfigMapName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		files.Absent = "Wattpack is not installed (there is no ConfigMap " + apis.ConfigMapName + ")"
	case apierrors.IsForbidden(err):
		files.Absent = "You may not read ConfigMap " + apis.ConfigMapName
	case err != nil:
		return files, failed("read ConfigMap "+apis.ConfigMapName, err)
	default:
		for _, file := range []*File{&files.Scheduler, &files.Wattpack} {
			file.Origin = Installed
			file.Data = []byte(installed.Data[file.Name])
		}
	}
	return files, nil
}

func (f File) String() string {
	switch f.Origin {
	case Shipped:
		return "the shipped " + f.Name
	case Installed:
		return f.Name + " in ConfigMap " + apis.ConfigMapName
	}
	return f.Name
}

// Remedy says how to mend the file.
func (f File) Remedy() string {
	if f.Origin == Installed {
		return "correct it with '" + EditConfig + "'"
	}
	return "correct the file (docs/reference/configuration.md lists every setting)"
}

// An InvalidError is a file that the scheduler would refuse.
type InvalidError struct {
	File File
	// Faults has a line for each.
	Faults error
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("%s is not valid; %s:\n%v", e.File, e.File.Remedy(), e.Faults)
}

// Profiles loads scheduler.yaml, and builds its profiles once to be sure of it.
func (f Files) Profiles(ctx context.Context, options profiles.Options) (*profiles.Config, error) {
	config, err := profiles.Load(f.Scheduler.Data, options)
	if err == nil {
		err = config.Rehearse(ctx)
	}
	if err != nil {
		return nil, &InvalidError{f.Scheduler, err}
	}
	return config, nil
}

// Settings loads wattpack.yaml. An installed file loses telemetry.prometheus.http: its paths
// are those of the scheduler's pod, and whoever edits the ConfigMap must not be able to have
// this machine's files sent anywhere.
func (f Files) Settings() (*apis.Configuration, error) {
	config, err := apis.LoadConfiguration(f.Wattpack.Data)
	if err != nil {
		return nil, &InvalidError{f.Wattpack, err}
	}
	if f.Wattpack.Origin == Installed {
		config.Telemetry.Prometheus.HTTP = nil
	}
	return config, nil
}

// failed returns the error for a failed request, with what to do about it. action completes the phrase "cannot".
func failed(action string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("cannot %s: %w; ask for that right, or use another kubeconfig", action, err)
	}
	return fmt.Errorf("cannot %s: %w; check the API server and try again", action, err)
}
