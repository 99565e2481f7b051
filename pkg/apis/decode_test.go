package apis_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/wattpack/wattpack/pkg/apis"
)

type section struct {
	Count int             `json:"count"`
	Every metav1.Duration `json:"every"`
	Items []section       `json:"items"`
}

func TestDecodeStrictKeepsDefaults(t *testing.T) {
	for data, want := range map[string]int{``: 7, `{}`: 7, `{"every":"1s"}`: 7, `{"count":0}`: 0} {
		got := section{Count: 7}
		if errs := apis.DecodeStrict([]byte(data), nil, &got); len(errs) > 0 || got.Count != want {
			t.Errorf("%s: got %d and %v, want %d", data, got.Count, errs, want)
		}
	}
}

func TestDecodeStrictNamesEveryFault(t *testing.T) {
	for data, want := range map[string][]string{
		`{"Count":1,"other":2}`:                   {"args.Count", "args.other"},
		`{"count":1,"count":2}`:                   {"args.count"},
		`{"items":[{},{"other":1}]}`:              {"args.items[1].other"},
		`{"count":"one"}`:                         {"args.count"},
		`{"count":{"a":1}}`:                       {"args.count"},
		`{"items":[{"count":1},{"count":1.5}]}`:   {"args.items[1].count"},
		`{"every":"15d"}`:                         {"args.every"},
		`{"count":[1],"every":5,"items":{"a":1}}`: {"args.count", "args.every", "args.items"},
		`[1]`: {"args"},
		`{`:   {"args"},
	} {
		var got []string
		for _, err := range apis.DecodeStrict([]byte(data), field.NewPath("args"), &section{}) {
			got = append(got, err.Field)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got faults at %v, want %v", data, got, want)
		}
	}
}

func TestYAMLToJSON(t *testing.T) {
	for _, data := range []string{"a: 1", "---\na: 1\n", "a: 1\n---\n# nothing more\n"} {
		if got, err := apis.YAMLToJSON([]byte(data)); err != nil || string(got) != `{"a":1}` {
			t.Errorf("%q: got %s, %v", data, got, err)
		}
	}
	for _, data := range []string{"a: 1\n---\nb: 2", "a: 1\n---\nb: [", "a: 1\n---\nb: 1\nb: 2", "a: 1\na: 2", "a: [", "a:\n\tb: 1"} {
		if got, err := apis.YAMLToJSON([]byte(data)); err == nil {
			t.Errorf("%q was accepted as %s", data, got)
		}
	}
}
