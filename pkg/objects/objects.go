// Package objects reads Kubernetes objects from files as users save them: manifests of
// one or more documents, and what kubectl get writes as YAML or JSON.
// Layer: basics.
package objects

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Set is the objects of one file, in its order. Custom resources are left out.
type Set struct {
	// Name is the file's, for messages.
	Name    string
	Objects []runtime.Object
	// Warnings tell of fields and kinds that were ignored. They are no errors, because a
	// newer cluster writes some that this program does not know.
	Warnings []string
}

// Read reads the file at path, or stdin if path is "-".
func Read(path string, stdin io.Reader) (*Set, error) {
	data, err := ReadFile(path, stdin)
	if err != nil {
		return nil, err
	}
	return Parse(NameOf(path), data)
}

// Parse decodes a file's content. Objects without a UID are given one.
func Parse(name string, data []byte) (*Set, error) {
	s := &Set{Name: name}
	// YAML takes a lone CR for the end of a line, but the decoder would miss a --- after one.
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if n, err := checkDocuments(data); err != nil {
		return nil, fmt.Errorf("%s, document %d: %w", name, n, err)
	}
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for n := 1; ; n++ {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return s, nil
		}
		if err == nil && len(document) > 0 && string(document) != "null" {
			err = s.add(document, metav1.TypeMeta{})
		}
		if err != nil {
			return nil, fmt.Errorf("%s, document %d: %w", name, n, err)
		}
	}
}

// add takes an object or a list. The API server's own lists leave their items' kind implied.
func (s *Set) add(document []byte, implied metav1.TypeMeta) error {
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage
	}
	if err := json.Unmarshal(document, &head); err != nil {
		return errors.New("this is not a Kubernetes object; give a manifest, or what 'kubectl get -o yaml' writes")
	}
	head.Kind = cmp.Or(head.Kind, implied.Kind)
	head.APIVersion = cmp.Or(head.APIVersion, implied.APIVersion)
	if head.Kind == "" || head.APIVersion == "" {
		return errors.New("apiVersion or kind is missing; give a manifest, or what 'kubectl get -o yaml' writes")
	}
	kind, isList := strings.CutSuffix(head.Kind, "List")
	if !isList {
		return s.decode(document, head.TypeMeta)
	}
	for i, item := range head.Items {
		if err := s.add(item, metav1.TypeMeta{APIVersion: head.APIVersion, Kind: kind}); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *Set) decode(document []byte, kind metav1.TypeMeta) error {
	gvk := kind.GroupVersionKind()
	object, err := scheme.Scheme.New(gvk)
	meta, named := object.(metav1.Object)
	if err != nil || !named {
		if !strings.Contains(gvk.Group, ".") || scheme.Scheme.IsGroupRegistered(gvk.Group) {
			s.warnf("there is no kind %.40q in apiVersion %.40q, so that object is ignored", kind.Kind, kind.APIVersion)
		}
		return nil
	}
	if err := checkQuantities(document, object); err != nil {
		return fmt.Errorf("%s: %w", kind.Kind, err)
	}
	var unknown []string
	for _, fault := range apis.DecodeStrict(document, nil, object) {
		if fault.Type == field.ErrorTypeTypeInvalid {
			return fmt.Errorf("%s: %w", kind.Kind, fault)
		}
		unknown = append(unknown, fault.Field)
	}
	object.GetObjectKind().SetGroupVersionKind(gvk)
	if len(unknown) > 0 {
		s.warnf("%s has unknown fields, which are ignored: %s", describe(object), strings.Join(unknown, ", "))
	}
	if meta.GetUID() == "" {
		meta.SetUID(types.UID(fmt.Sprintf("%s#%d", s.Name, len(s.Objects))))
	}
	s.Objects = append(s.Objects, object)
	return nil
}

func (s *Set) warnf(format string, args ...any) {
	const most = 10
	switch {
	case len(s.Warnings) < most:
		s.Warnings = append(s.Warnings, s.Name+": "+fmt.Sprintf(format, args...))
	case len(s.Warnings) == most:
		s.Warnings = append(s.Warnings, s.Name+": further warnings are left out")
	}
}

// errorf returns an error about the file, with the warnings that may explain it.
func (s *Set) errorf(format string, args ...any) error {
	return errors.New(strings.Join(append([]string{s.Name + ": " + fmt.Sprintf(format, args...)}, s.Warnings...), "\n"))
}

// OfType returns the set's objects of one Go type, such as *v1.Service, as they were written.
func OfType[T runtime.Object](s *Set) (found []T) {
	for _, object := range s.Objects {
		if t, ok := object.(T); ok {
			found = append(found, t)
		}
	}
	return found
}

// Others returns the objects that are neither nodes nor pods. Claims and Services
// without a namespace are put in the one given.
func (s *Set) Others(namespace string) (others []runtime.Object) {
	for _, object := range s.Objects {
		switch object.(type) {
		case *v1.Node, *v1.Pod:
			continue
		case *v1.PersistentVolumeClaim, *v1.Service:
			meta := object.(metav1.Object)
			meta.SetNamespace(cmp.Or(meta.GetNamespace(), namespace))
		}
		others = append(others, object)
	}
	return others
}

func nameOf(object runtime.Object) string {
	meta := object.(metav1.Object)
	return cmp.Or(meta.GetName(), meta.GetGenerateName())
}

// describe returns a name such as deployment/web.
func describe(object runtime.Object) string {
	return strings.ToLower(object.GetObjectKind().GroupVersionKind().Kind) + "/" + nameOf(object)
}
