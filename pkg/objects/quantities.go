package objects

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/wattpack/wattpack/internal/quantity"
)

// resourceLimits are far above any machine, and leave the scheduler's sums room in 64 bits.
var resourceLimits = map[string]float64{"cpu": 1e9, "memory": 1 << 54}

// checkQuantities refuses a document with a quantity that is out of range. It must precede
// decoding into the object, which parses them all.
func checkQuantities(document []byte, object any) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return checkValue(value, reflect.TypeOf(object), nil, "")
}

// checkValue follows a value and its Go type together, since an annotation or an argument
// may look like any quantity. key is the last name in path.
func checkValue(value any, t reflect.Type, path *field.Path, key string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[resource.Quantity]() {
		return checkQuantity(strings.TrimSpace(fmt.Sprint(value)), path, key)
	}
	if items, ok := value.([]any); ok && t.Kind() == reflect.Slice {
		for i, item := range items {
			if err := checkValue(item, t.Elem(), path.Index(i), key); err != nil {
				return err
			}
		}
	}
	members, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if member := memberType(t, name); member != nil {
			if err := checkValue(members[name], member, path.Child(name), name); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkQuantity refuses a quantity that is out of range. Text that is no quantity at all is left for the decoder
// to refuse.
func checkQuantity(text string, path *field.Path, key string) error {
	limit, isResource := resourceLimits[key]
	if !isResource {
		limit = quantity.Largest
	}
	amount, err := quantity.Parse(text, limit)
	switch {
	case errors.Is(err, quantity.ErrRange):
		return fmt.Errorf("%s: %w", path, err)
	case isResource && amount.Sign() < 0:
		return fmt.Errorf("%s is %s; it must be 0 or more", path, text)
	}
	return nil
}

// memberType returns the type that a JSON key of a map or struct decodes to, or nil.
func memberType(t reflect.Type, key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for member := range t.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == "" && member.Anonymous {
			if inlined := memberType(member.Type, key); inlined != nil {
				return inlined
			}
		} else if name == key {
			return member.Type
		}
	}
	return nil
}
