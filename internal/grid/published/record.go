package published

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/wattpack/wattpack/internal/grid"
)

const callsKey = "calls.json"

// Calls is how the calls to one provider have gone, and when the next may be made.
type Calls struct {
	// Settings is a digest of what the calls were made with. It is empty if there is no provider.
	Settings string `json:"settings,omitempty"`
	Provider string `json:"provider,omitempty"`
	Zone     string `json:"zone,omitempty"`
	// Answered is the time of the last good answer, and Tries counts the calls since.
	Answered time.Time `json:"answered,omitzero"`
	Tries    int       `json:"tries,omitempty"`
	// Error is why the last call failed, if it did.
	Error string `json:"error,omitempty"`
	// Due is when the next call is wanted. NotBefore is the rate limit, which also holds after an edit.
	Due       time.Time `json:"due,omitzero"`
	NotBefore time.Time `json:"notBefore,omitzero"`
}

// A Record is all that the ConfigMap holds.
type Record struct {
	Outlook grid.Outlook
	Calls   struct {
		Intensity Calls `json:"intensity"`
		Price     Calls `json:"price"`
	}
	// Damage is why the ConfigMap could not be decoded. The record is then empty.
	Damage error

	// object is nil if there is no ConfigMap.
	object *v1.ConfigMap
}

// Load reads the ConfigMap. The record is empty until the controller has stored one.
func Load(ctx context.Context, configMaps corev1.ConfigMapInterface) (*Record, error) {
	object, err := configMaps.Get(ctx, Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &Record{}, nil
	}
	if err != nil {
		return nil, err
	}
	r := &Record{object: object}
	if err := errors.Join(decode(object.Data[Key], &r.Outlook), decode(object.Data[callsKey], &r.Calls)); err != nil {
		return &Record{object: object, Damage: fmt.Errorf("ConfigMap %s is not valid: %w", Name, err)}, nil
	}
	return r, nil
}

func decode(text string, into any) error {
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), into)
}

// Store writes the record. It fails if someone else has written since the record was loaded.
func (r *Record) Store(ctx context.Context, configMaps corev1.ConfigMapInterface) error {
	outlook, err := json.Marshal(r.Outlook)
	if err != nil {
		return err
	}
	calls, err := json.Marshal(r.Calls)
	if err != nil {
		return err
	}
	data := map[string]string{Key: string(outlook), callsKey: string(calls)}
	var object *v1.ConfigMap
	if r.object == nil {
		meta := metav1.ObjectMeta{Name: Name, Labels: map[string]string{"app.kubernetes.io/part-of": "wattpack"}}
		object, err = configMaps.Create(ctx, &v1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{})
	} else {
		object = r.object.DeepCopy()
		object.Data = data
		object, err = configMaps.Update(ctx, object, metav1.UpdateOptions{})
	}
	if err == nil {
		r.object = object
	}
	return err
}
