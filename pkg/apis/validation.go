package apis

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Within checks that a setting lies from low to high.
func Within(path *field.Path, v, low, high float64) field.ErrorList {
	if v >= low && v <= high {
		return nil
	}
	return field.ErrorList{field.Invalid(path, v, fmt.Sprintf("must be from %g to %g", low, high))}
}

// OneOf checks that a setting is one of those allowed.
func OneOf[T ~string](path *field.Path, v T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, v) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, v, allowed)}
}

// Join makes one error of a list, a line each. It returns nil for an empty list.
func Join(list field.ErrorList) error {
	errs := make([]error, len(list))
	for i, err := range list {
		errs[i] = err
	}
	return errors.Join(errs...)
}
