package apis

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/internal/yamlcheck"
)

// maxConfigurationSize is the most that a ConfigMap holds.
const maxConfigurationSize = 1 << 20

// YAMLToJSON converts a configuration file of one YAML document. A second document is
// refused, because it would be dropped unseen.
func YAMLToJSON(data []byte) ([]byte, error) {
	if len(data) > maxConfigurationSize {
		return nil, errors.New("the file is over the limit of 1 MiB for a configuration file")
	}
	documents, err := yamlcheck.Check(data)
	if err != nil {
		return nil, err
	}
	if documents > 1 {
		return nil, errors.New("the file holds more than one YAML document: remove the --- between them")
	}
	return yaml.YAMLToJSONStrict(data)
}

// DecodeStrict decodes JSON over the defaults already in into, and reports every unknown
// or repeated field by its path below path.
func DecodeStrict(data []byte, path *field.Path, into any) field.ErrorList {
	if len(data) == 0 {
		return nil
	}
	strict, err := json.UnmarshalStrict(data, into)
	if err != nil {
		return typeErrors(data, path, into, err)
	}
	var errs field.ErrorList
	for _, err := range strict {
		at := path
		if fieldErr := json.FieldError(nil); errors.As(err, &fieldErr) {
			at = path.Child(fieldErr.FieldPath())
		}
		errs = append(errs, field.Forbidden(at, err.Error()))
	}
	return errs
}

func typeError(path *field.Path, err error) *field.Error {
	if path == nil {
		path = field.NewPath("file")
	}
	if mismatch, ok := errors.AsType[*stdjson.UnmarshalTypeError](err); ok {
		return field.TypeInvalid(path, field.OmitValueType{}, fmt.Sprintf("got %s, want %s", mismatch.Value, describe(mismatch.Type)))
	}
	return field.TypeInvalid(path, field.OmitValueType{}, err.Error())
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "a whole number, without quotes"
	case reflect.Float32, reflect.Float64:
		return "a number, without quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping of keys to values"
	}
	return t.Kind().String()
}
