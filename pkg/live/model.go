package live

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/plugins/qpsregression"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// TrainModel is the command that puts a QPS model in force.
const TrainModel = "wattpack qps train --samples FILE --out FILE --apply"

// Model returns the installed QPS model, or nil if there is none. Only a failed request is
// an err; a model that the scheduler would refuse is invalid.
func (c *Cluster) Model(ctx context.Context) (model *qps.Model, invalid, err error) {
	installed, err := c.Client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.ModelConfigMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, failed("read ConfigMap "+apis.ModelConfigMapName, err)
	}
	data := append([]byte(installed.Data[apis.ModelFile]), installed.BinaryData[apis.ModelFile]...)
	if len(data) == 0 {
		return nil, fmt.Errorf("it has nothing under the key %s", apis.ModelFile), nil
	}
	model, invalid = qps.Parse(data)
	return model, invalid, nil
}

// AddModel gives a state the installed QPS model, or the reason that it cannot be had.
func (c *Cluster) AddModel(ctx context.Context, s *State) {
	var invalid error
	s.Model, invalid, s.modelFault = c.Model(ctx)
	if invalid != nil {
		s.modelFault = fmt.Errorf("ConfigMap %s is not valid: %w", apis.ModelConfigMapName, invalid)
	}
}

// ModelConfigMap returns the ConfigMap that holds a model.
func ModelConfigMap(model *qps.Model) (*applyv1.ConfigMapApplyConfiguration, error) {
	data, err := json.Marshal(model)
	if err != nil {
		return nil, err
	}
	if len(data) > v1.MaxSecretSize {
		return nil, fmt.Errorf("the model takes %d KiB, and a ConfigMap holds %d; train fewer workloads or devices", len(data)>>10, v1.MaxSecretSize>>10)
	}
	return applyv1.ConfigMap(apis.ModelConfigMapName, apis.Namespace).WithData(map[string]string{apis.ModelFile: string(data)}), nil
}

// ApplyModel installs a model in place of any other.
func (c *Cluster) ApplyModel(ctx context.Context, model *qps.Model) error {
	configMap, err := ModelConfigMap(model)
	if err != nil {
		return err
	}
	_, err = c.Client.CoreV1().ConfigMaps(apis.Namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "wattpack", Force: true})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no namespace %s; install Wattpack first", apis.Namespace)
	} else if err != nil {
		return failed("write ConfigMap "+apis.ModelConfigMapName, err)
	}
	return nil
}

// DeviceLabels returns, for each profile that scores with QPSRegression, the node label
// that names a type of device.
func DeviceLabels(c *profiles.Config) map[string]string {
	labels := map[string]string{}
	isOurs := func(p config.Plugin) bool { return p.Name == qpsregression.Name }
	for _, profile := range c.Profiles {
		p := profile.Plugins
		everywhere := slices.ContainsFunc(p.MultiPoint.Enabled, isOurs) && !slices.ContainsFunc(p.Score.Disabled, isOurs)
		if !everywhere && !slices.ContainsFunc(p.Score.Enabled, isOurs) {
			continue
		}
		args := struct{ DeviceLabel string }{v1.LabelInstanceTypeStable}
		for _, plugin := range profile.PluginConfig {
			if raw, ok := plugin.Args.(*runtime.Unknown); ok && plugin.Name == qpsregression.Name {
				_ = json.Unmarshal(raw.Raw, &args) // loading the file has checked them
			}
		}
		labels[profile.SchedulerName] = args.DeviceLabel
	}
	return labels
}
