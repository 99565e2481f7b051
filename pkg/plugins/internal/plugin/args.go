package plugin

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/fleet"
)

// Decode reads the args strictly into a struct that already holds the defaults. They stay
// out of upstream's scheme, which would refuse the `kind: Args` of published files.
func (s Setup) Decode(into any) field.ErrorList {
	if s.Decoded != nil {
		*s.Decoded = into
	}
	if s.Args == nil {
		return nil
	}
	raw, ok := s.Args.(*runtime.Unknown)
	if !ok {
		return field.ErrorList{field.InternalError(s.Path, fmt.Errorf("args of type %T", s.Args))}
	}
	return apis.DecodeStrict(raw.Raw, s.Path, into)
}

// Within checks that an arg lies from low to high.
func (s Setup) Within(name string, v, low, high float64) field.ErrorList {
	return apis.Within(s.Path.Child(name), v, low, high)
}

// Weights checks a pair of args that share out a score between two terms.
func (s Setup) Weights(firstName string, first float64, secondName string, second float64) field.ErrorList {
	errs := slices.Concat(s.Within(firstName, first, 0, 100), s.Within(secondName, second, 0, 100))
	if first == 0 && second == 0 {
		errs = append(errs, field.Invalid(s.Path.Child(firstName), first, "must be above 0 when "+secondName+" is 0"))
	}
	return errs
}

// Load checks the `load` arg.
func (s Setup) Load(basis fleet.Basis) field.ErrorList {
	return apis.OneOf(s.Path.Child("load"), basis, fleet.Requested, fleet.Measured)
}
