package driver_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	machines "github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/pkg/apis"
)

// fromGuide loads the YAML under a heading of the guide, with only its addresses changed.
func fromGuide(t *testing.T, heading, address string) *apis.NodeDrivers {
	page, err := os.ReadFile("../../../docs/guides/hardware.md")
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?s)\n## " + heading + "\n.*?```yaml\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("the guide has no recipe for %s", heading)
	}
	text := regexp.MustCompile(`https?://[^/"\s]+`).ReplaceAllString(string(block[1]), address)
	config, err := apis.LoadConfiguration([]byte("apiVersion: config.wattpack.io/v1alpha1\nkind: WattpackConfiguration\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	return &config.Power.Nodes[0]
}

// recipe runs the guide's entry for a device against an imitation of it.
func recipe(heading string, device func(*host) http.HandlerFunc) func(*testing.T, *host) *apis.NodeDrivers {
	return func(t *testing.T, h *host) *apis.NodeDrivers {
		h.setLogin(t, "plug-password", "")
		h.setLogin(t, "home-token", "Bearer ")
		h.setLogin(t, "pve-token", proxmoxToken)
		server := newServer(t, h, device(h))
		if heading == "Proxmox" {
			server.StartTLS()
			h.setSecret(t, "pve-ca", pemOf(server.Certificate().Raw))
		} else {
			server.Start()
		}
		return fromGuide(t, heading, server.URL)
	}
}

// shelly is a Gen2 plug, which knows only digest authentication with SHA-256.
func shelly(h *host) http.HandlerFunc {
	const realm, nonce = "shellyplusplugs-0123456789ab", "60dc59c6"
	hash := func(parts ...string) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, ":"))))
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if _, _, basic := r.BasicAuth(); basic {
			h.calls = append(h.calls, "the password, in the clear")
		}
		given := map[string]string{}
		for _, pair := range regexp.MustCompile(`(\w+)="?([^",]*)`).FindAllStringSubmatch(r.Header.Get("Authorization"), -1) {
			given[pair[1]] = pair[2]
		}
		// RFC 7616, section 3.4.1.
		want := hash(hash("admin", realm, password), nonce, given["nc"], given["cnonce"], "auth", hash(r.Method, r.RequestURI))
		if given["response"] != want {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Digest qop="auth", realm=%q, nonce=%q, algorithm=SHA-256`, realm, nonce))
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		wasOn := h.state == "On"
		switch r.Method + " " + r.RequestURI {
		case "GET /rpc/Switch.GetStatus?id=0":
			fmt.Fprintf(w, `{"id": 0, "source": "http", "output": %t, "apower": 8.9}`, wasOn)
			return
		case "GET /rpc/Switch.Set?id=0&on=true":
			h.turn("On")
		case "GET /rpc/Switch.Set?id=0&on=false":
			h.turn("Off")
		default:
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintf(w, `{"was_on": %t}`, wasOn)
	}
}

// tasmota answers 200 even to a command that it does not know.
func tasmota(h *host) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "admin" || given != password {
			http.Error(w, `{"WARNING": "Need user=<username>&password=<password>"}`, http.StatusUnauthorized)
			return
		}
		switch r.URL.Path + " " + r.FormValue("cmnd") {
		case "/cm Power On":
			h.turn("On")
		case "/cm Power Off":
			h.turn("Off")
		case "/cm Power":
		default:
			fmt.Fprint(w, `{"Command": "Unknown"}`)
			return
		}
		fmt.Fprintf(w, `{"POWER": %q}`, strings.ToUpper(h.state))
	}
}

// homeAssistant answers 200 to a service call for an entity that does not exist.
func homeAssistant(h *host) http.HandlerFunc {
	const entity = "switch.shelf_3"
	services := map[string]string{"POST /api/services/switch/turn_on": "On", "POST /api/services/switch/turn_off": "Off"}
	return func(w http.ResponseWriter, r *http.Request) {
		var data map[string]string
		switch route := r.Method + " " + r.URL.Path; {
		case r.Header.Get("Authorization") != "Bearer "+password:
			w.WriteHeader(http.StatusUnauthorized)
		case route == "GET /api/states/"+entity:
			fmt.Fprintf(w, `{"entity_id": %q, "state": %q, "attributes": {}}`, entity, strings.ToLower(h.state))
		case services[route] == "":
			w.WriteHeader(http.StatusNotFound)
		case json.NewDecoder(r.Body).Decode(&data) != nil:
			w.WriteHeader(http.StatusBadRequest)
		default:
			if data["entity_id"] == entity {
				h.turn(services[route])
			}
			fmt.Fprint(w, "[]")
		}
	}
}

const proxmoxToken = "PVEAPIToken=wattpack@pve!power="

// proxmox starts a machine in a task, so the first read after that still says stopped.
func proxmox(h *host) http.HandlerFunc {
	const vm, task = "/api2/json/nodes/pve/qemu/101/status/", `{"data": "UPID:pve:0001:0002:0003:qm:101:wattpack@pve!power:"}`
	starting := false
	return func(w http.ResponseWriter, r *http.Request) {
		switch route := r.Method + " " + r.URL.Path; {
		case r.Header.Get("Authorization") != proxmoxToken+password:
			w.WriteHeader(http.StatusUnauthorized)
		case route == "GET "+vm+"current":
			fmt.Fprintf(w, `{"data": {"vmid": 101, "status": %q}}`, map[string]string{"On": "running", "Off": "stopped"}[h.state])
			if starting {
				h.turn("On")
				starting = false
			}
		case route == "POST "+vm+"shutdown":
			h.turn("Off")
			fmt.Fprint(w, task)
		case route == "POST "+vm+"start" && h.state == "On":
			http.Error(w, "VM 101 already running", http.StatusInternalServerError)
		case route == "POST "+vm+"start":
			starting = true
			fmt.Fprint(w, task)
		default:
			w.WriteHeader(http.StatusNotImplemented)
		}
	}
}

func TestACallForAWrongEntityIsNotTakenAsDone(t *testing.T) {
	for _, state := range []string{"On", "Off"} {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		requests := 0
		h := &host{state: state, spend: func() {
			if requests++; requests == 3 { // the call, one read that was answered, and the next
				giveUp()
			}
		}}
		entry := dialects["Home Assistant"].serve(t, h)
		entry.PowerOff.Plug.Body = `{"entity_id": "switch.shelf3"}`
		entry.PowerOn.Webhook.Body = entry.PowerOff.Plug.Body
		plug := machines.For(entry, machines.Secrets(h.secrets))
		err := map[string]func(context.Context) error{"On": plug.Cut, "Off": plug.On}[state](ctx)
		wantError(t, err, "not seen to work")
		if errors.Is(err, machines.ErrRefused) {
			t.Error("the call counts as refused, although it may have switched something else")
		}
	}
}

func TestReadBackNamesAnAnswerThatItCannotRead(t *testing.T) {
	for _, c := range []struct{ answer, field, wantErr string }{
		{"ON\r\n", "", ""},
		{`{"relay": {"on": 1}}`, "relay.on", ""},
		{`{"state": "unavailable"}`, "state", "neither on nor off"},
		{password, "", "neither on nor off"},
		{`{"data": "on"}`, "data.status", "no field data.status"},
		{"<html>", "state", "not JSON"},
	} {
		m := (&machine{fault: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.answer) }}).start(t)
		entry := m.webhook()
		entry.PowerOff.Webhook.ReadBack = &apis.ReadBack{Path: "/state", Field: c.field}
		state, err := machines.For(entry, machines.Secrets(m.secrets)).State(t.Context())
		if c.wantErr != "" {
			wantError(t, err, c.wantErr)
		} else if state != machines.On {
			t.Errorf("%s: got %s, with %v", c.answer, state, err)
		}
	}
}
