package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// stateWords are what plugs and hypervisors call the states, in lower case.
var stateWords = map[string]State{
	"on": On, "true": On, "1": On, "running": On,
	"off": Off, "false": Off, "0": Off, "stopped": Off,
}

// settling holds the pauses between reads after a call. A hub or a hypervisor answers before it has acted.
var settling = []time.Duration{100 * time.Millisecond, 400 * time.Millisecond, 1500 * time.Millisecond, 3 * time.Second}

// State is Unknown without a readBack.
func (w webhookDriver) State(ctx context.Context) (State, error) {
	readBack := w.hook.ReadBack
	if readBack == nil {
		return Unknown, nil
	}
	read := *w.hook
	read.URL = readBack.URL(w.hook.URL)
	read.Method = http.MethodGet
	read.Body = ""
	client, request, err := w.prepare(ctx, &read)
	if err != nil {
		return Unknown, refused(err)
	}
	state := Unknown
	answer, _, err := fetch(client, request)
	if err == nil {
		state, err = stateIn(answer, readBack.Field)
	}
	if err != nil {
		return Unknown, refused(fmt.Errorf("readBack at %s: %w", request.URL.Host, err))
	}
	return state, nil
}

// stateIn quotes nothing of the answer in its errors, as that may hold a token.
func stateIn(answer []byte, field string) (State, error) {
	var value any = string(answer)
	if field != "" {
		if json.Unmarshal(answer, &value) != nil {
			return Unknown, errors.New("the answer is not JSON")
		}
		for name := range strings.SplitSeq(field, ".") {
			object, _ := value.(map[string]any)
			value = object[name]
			if value == nil {
				return Unknown, fmt.Errorf("the answer has no field %s", field)
			}
		}
	}
	state, known := stateWords[strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))]
	if !known {
		return Unknown, errors.New("the state is neither on nor off; is the device unavailable?")
	}
	return state, nil
}

// agreesWith refuses a target that is off while the node runs, and so is some other machine's.
func (w webhookDriver) agreesWith(ctx context.Context, node *v1.Node) error {
	state, err := w.State(ctx)
	if state == Off && apis.IsReady(node) {
		return refused(errors.New("readBack says off while the node is Ready, so it reads some other machine; check the url and path"))
	}
	return err
}

// confirm waits a little for the state that a call asked for. Its error is never a refusal, since the call was made.
func (w webhookDriver) confirm(ctx context.Context, want State) error {
	if w.hook.ReadBack == nil {
		return nil
	}
	state, err := w.State(ctx)
	for _, pause := range settling {
		if state == want || err != nil {
			break
		}
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-time.After(pause):
			state, err = w.State(ctx)
		}
	}
	switch {
	case err != nil:
		return errors.New("the webhook's call was accepted, but not seen to work: " + err.Error())
	case state != want:
		return fmt.Errorf("the webhook's call was accepted, but not seen to work: readBack still says %s; check its target", state)
	}
	return nil
}
