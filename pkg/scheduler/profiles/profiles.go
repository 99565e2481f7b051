// Package profiles reads scheduler.yaml. It is stricter than upstream, which lets
// misspelt names and meaningless weights through.
package profiles

import (
	"bytes"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Options adjust how a file is read.
type Options struct {
	// AllowDefaultScheduler permits the cluster scheduler's own profile name and Lease.
	AllowDefaultScheduler bool
	// Override applies command-line flags to the file before it is checked.
	Override func(*configv1.KubeSchedulerConfiguration)
}

// A Config is a checked and completed scheduler.yaml.
type Config struct {
	// KubeSchedulerConfiguration has upstream's defaults under the feature gates in force
	// when it was loaded.
	*config.KubeSchedulerConfiguration
	// YAML is the completed file, without defaults, for upstream's command to read.
	YAML []byte
}

// Load decodes, checks and completes a scheduler.yaml. Its error lists every fault with
// its field path.
func Load(data []byte, options Options) (*Config, error) {
	file, errs := decode(data)
	if file == nil {
		return nil, errs
	}
	if options.Override != nil {
		options.Override(file)
	}
	errs = errors.Join(errs, apis.Join(checkProfiles(file)))
	if !options.AllowDefaultScheduler {
		errs = errors.Join(errs, apis.Join(checkSecondScheduler(file)))
	}
	complete(file)
	loaded, err := withDefaults(file)
	errs = errors.Join(errs, err)
	if errs != nil {
		return nil, errs
	}
	if errs := checkConnection(loaded.KubeSchedulerConfiguration); errs != nil {
		return nil, apis.Join(errs)
	}
	return loaded, nil
}

// withDefaults has upstream default and validate a file, its own plugins' args included.
func withDefaults(file *configv1.KubeSchedulerConfiguration) (*Config, error) {
	completed, err := yaml.Marshal(file)
	if err != nil {
		return nil, err
	}
	loaded := &Config{KubeSchedulerConfiguration: &config.KubeSchedulerConfiguration{}, YAML: completed}
	if err := runtime.DecodeInto(scheme.Codecs.UniversalDecoder(), completed, loaded.KubeSchedulerConfiguration); err != nil {
		return nil, err
	}
	loaded.APIVersion = file.APIVersion
	if errs := validation.ValidateKubeSchedulerConfiguration(loaded.KubeSchedulerConfiguration); errs != nil {
		return nil, errors.Join(errs.Errors()...)
	}
	return loaded, nil
}

// decode reads the file strictly. Beside any errors, it returns the file whenever enough of it
// was read for further checks to make sense.
func decode(data []byte) (*configv1.KubeSchedulerConfiguration, error) {
	asJSON, err := apis.YAMLToJSON(data)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(asJSON, []byte("null")) {
		return nil, errors.New("the file is empty")
	}
	file := &configv1.KubeSchedulerConfiguration{}
	faults := apis.DecodeStrict(asJSON, nil, file)
	errs := apis.Join(faults)
	if len(faults) > 0 && faults[0].Type == field.ErrorTypeTypeInvalid {
		return nil, errs // the value was left zero, and checks would complain of that
	}
	want := configv1.SchemeGroupVersion.WithKind("KubeSchedulerConfiguration")
	if file.GroupVersionKind() != want {
		return nil, errors.Join(fmt.Errorf("apiVersion and kind must be %s and %s, not %q and %q",
			want.GroupVersion(), want.Kind, file.APIVersion, file.Kind), errs)
	}
	return file, errs
}
