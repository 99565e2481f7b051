package apis

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Configuration is wattpack.yaml.
type Configuration struct {
	metav1.TypeMeta `json:",inline"`
	// Telemetry says where load and watts are read from, and how power curves are learned.
	Telemetry Telemetry `json:"telemetry"`
	// Power says whether nodes sleep, when, and how each is switched off and on.
	Power Power `json:"power"`
	// Autoscaling holds what all ForecastScalers have in common.
	Autoscaling Autoscaling `json:"autoscaling"`
	// Price is your electricity tariff, for reports and for holding pods until cheap hours.
	Price Price `json:"price"`
	// Grid names who forecasts the grid's carbon intensity and market prices.
	Grid Grid `json:"grid"`
}

// DefaultConfiguration is what applies without a wattpack.yaml. It names no Prometheus.
func DefaultConfiguration() *Configuration {
	return &Configuration{Telemetry: defaultTelemetry(), Power: defaultPower(), Autoscaling: defaultAutoscaling()}
}

// LoadConfiguration decodes a wattpack.yaml over the defaults. Its error lists every fault
// with its field path. An empty file gives the defaults.
func LoadConfiguration(data []byte) (*Configuration, error) {
	asJSON, err := YAMLToJSON(data)
	if err != nil {
		return nil, err
	}
	c := DefaultConfiguration()
	if bytes.Equal(asJSON, []byte("null")) {
		return c, nil
	}
	errs := DecodeStrict(asJSON, nil, c)
	if err := Join(slices.Concat(errs,
		OneOf(field.NewPath("apiVersion"), c.APIVersion, "config.wattpack.io/v1alpha1"),
		OneOf(field.NewPath("kind"), c.Kind, "WattpackConfiguration"),
		c.Telemetry.validate(field.NewPath("telemetry")),
		c.Power.validate(field.NewPath("power")),
		c.Autoscaling.validate(field.NewPath("autoscaling")),
		c.Price.validate(field.NewPath("price")),
		c.Grid.validate(field.NewPath("grid"), &c.Price),
	)); err != nil {
		return nil, err
	}
	return c, nil
}
