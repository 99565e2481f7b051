package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
)

const tableHeader = "| Setting | Default | Meaning |\n|---|---|---|\n"

// table collects the rows for a struct and for all the structs within it.
type table struct {
	rows strings.Builder
	// listedAt has the path at which each struct's fields were listed, so that they are listed once.
	listedAt map[reflect.Type]string
}

// tableOf returns a row for each setting in a struct that holds its defaults.
func tableOf(prefix string, defaults reflect.Value) (string, error) {
	t := table{listedAt: map[reflect.Type]string{}}
	err := t.add(prefix, defaults)
	return t.rows.String(), err
}

func (t *table) add(prefix string, defaults reflect.Value) error {
	settings, err := settingsOf(defaults)
	if err != nil {
		return err
	}
	for _, s := range settings {
		path := prefix + s.name
		if s.value.Kind() == reflect.Slice && s.value.Type() != reflect.TypeFor[json.RawMessage]() {
			path += "[]"
		}
		group, isGroup := groupOf(s.value)
		if !isGroup {
			t.row(path, defaultOf(s.value), s.meaning)
			continue
		}
		if first, listed := t.listedAt[group.Type()]; listed {
			t.row(path, "", fmt.Sprintf("%s Its fields are those of `%s`.", s.meaning, first))
			continue
		}
		t.listedAt[group.Type()] = path
		t.row(path, "", s.meaning)
		if err := t.add(path+".", group); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) row(path, byDefault, meaning string) {
	fmt.Fprintf(&t.rows, "| `%s` | %s | %s |\n", path, byDefault, meaning)
}

// groupOf returns the struct of further settings that a setting holds, points to or lists, if there is one.
func groupOf(value reflect.Value) (reflect.Value, bool) {
	if value.Kind() == reflect.Pointer || value.Kind() == reflect.Slice {
		value = reflect.Zero(value.Type().Elem())
	}
	_, isOneValue := value.Interface().(json.Marshaler) // such as a duration
	return value, value.Kind() == reflect.Struct && !isOneValue
}

// defaultOf returns a default as a user would type it, and nothing for a setting that is unset.
func defaultOf(value reflect.Value) string {
	if duration, ok := value.Interface().(apis.Duration); ok {
		text := strings.Replace(duration.String(), "m0s", "m", 1)
		return "`" + strings.Replace(text, "h0m", "h", 1) + "`"
	}
	if value.IsZero() && value.Kind() != reflect.Bool && !value.CanFloat() {
		return ""
	}
	encoded, _ := json.Marshal(value.Interface()) // whatever was decoded from JSON encodes
	return "`" + strings.Trim(string(encoded), `"`) + "`"
}
