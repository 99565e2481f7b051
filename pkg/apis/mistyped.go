package apis

import (
	stdjson "encoding/json"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/json"
)

// typeErrors reports every value of the wrong type in data, which failed to decode with err.
// The decoder names only the first, and without list indices, so each part is tried alone.
func typeErrors(data []byte, path *field.Path, into any, err error) field.ErrorList {
	var document any
	var errs field.ErrorList
	if json.UnmarshalCaseSensitivePreserveInts(data, &document) == nil {
		errs = mistyped(document, path, func(v any) error {
			alone, err := stdjson.Marshal(v)
			if err != nil {
				return err
			}
			return json.UnmarshalCaseSensitivePreserveInts(alone, reflect.New(reflect.TypeOf(into).Elem()).Interface())
		})
	}
	if len(errs) == 0 {
		return field.ErrorList{typeError(path, err)}
	}
	return errs
}

// mistyped descends into value. try decodes a document that holds only its argument, at path.
func mistyped(value any, path *field.Path, try func(any) error) field.ErrorList {
	err := try(value)
	if err == nil {
		return nil
	}
	var errs field.ErrorList
	if fields, ok := value.(map[string]any); ok && try(map[string]any{}) == nil {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			errs = append(errs, mistyped(fields[key], path.Child(key), func(v any) error { return try(map[string]any{key: v}) })...)
		}
	}
	if items, ok := value.([]any); ok && try([]any{}) == nil {
		for i, item := range items {
			errs = append(errs, mistyped(item, path.Index(i), func(v any) error { return try([]any{v}) })...)
		}
	}
	if len(errs) == 0 {
		return field.ErrorList{typeError(path, err)}
	}
	return errs
}
