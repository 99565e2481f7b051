package driver_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power/driver"
)

const (
	password = "hunter2"
	uuid     = "00112233-4455-6677-8899-aabbccddeeff"
	systems  = "/redfish/v1/Systems"
)

// A machine is a management controller, with webhooks under /hook/, on a loopback port.
type machine struct {
	// Set these before start.
	uuid, state string
	// siblings are systems besides "1". The one named broken does not answer.
	siblings []string
	// inert accepts a reset and does nothing.
	inert bool
	// fault answers in place of the machine, once the service root has been read.
	fault http.HandlerFunc

	endpoint apis.Endpoint
	dir      string
	secrets  driver.Secrets
	mu       sync.Mutex
	calls    []string
}

func (m *machine) start(t *testing.T) *machine {
	server := httptest.NewUnstartedServer(m)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // refused handshakes are expected
	server.StartTLS()
	t.Cleanup(server.Close)
	m.dir = t.TempDir()
	m.secrets = driver.SecretsIn(m.dir)
	m.endpoint = apis.Endpoint{URL: server.URL, Username: "me", PasswordKey: "password", CAKey: "ca"}
	m.setSecret(t, "password", password+"\n")
	m.setSecret(t, "ca", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return m
}

func (m *machine) setSecret(t *testing.T, key, value string) {
	if err := os.WriteFile(filepath.Join(m.dir, key), []byte(value), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (m *machine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	user, given, _ := r.BasicAuth()
	switch at := r.URL.Path; {
	case at == "/redfish/v1/":
		fmt.Fprintf(w, `{"Systems": {"@odata.id": %q}}`, systems)
	case m.fault != nil:
		m.fault(w, r)
	case user != "me" || given != password:
		echo(http.StatusUnauthorized)(w, r)
	case strings.HasPrefix(at, "/hook/"):
		m.calls = append(m.calls, path.Base(at))
	case at == systems:
		var members []string
		for _, id := range append([]string{"1"}, m.siblings...) {
			members = append(members, fmt.Sprintf(`{"@odata.id": "%s/%s"}`, systems, id))
		}
		fmt.Fprintf(w, `{"Members@odata.count": %d, "Members": [%s]}`, len(members), strings.Join(members, ","))
	case path.Base(at) == "broken":
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Method == http.MethodPost:
		m.reset(w, r)
	default:
		fmt.Fprintf(w, `{"Id": %q, "UUID": %q, "PowerState": %q, "Actions": {"#ComputerSystem.Reset": {"target": "%s/reset"}}}`, path.Base(at), m.uuid, m.state, at)
	}
}

func (m *machine) reset(w http.ResponseWriter, r *http.Request) {
	var body struct{ ResetType string }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.calls = append(m.calls, path.Base(path.Dir(r.URL.Path))+" "+body.ResetType)
	if !m.inert {
		m.state = map[string]string{"On": "On", "GracefulShutdown": "Off"}[body.ResetType]
	}
	w.WriteHeader(http.StatusNoContent)
}

// echo is an error page that repeats the request, credentials and all.
func echo(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, given, _ := r.BasicAuth()
		http.Error(w, fmt.Sprint(r.URL, given, r.Header.Get("Authorization")), status)
	}
}

func (m *machine) wantCalls(t *testing.T, want ...string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Equal(m.calls, want) {
		t.Errorf("the machine got %q, want %q", m.calls, want)
	}
}

func (m *machine) redfish(system string) *apis.NodeDrivers {
	target := &apis.Redfish{Endpoint: m.endpoint, System: system}
	return &apis.NodeDrivers{PowerOff: apis.PowerOff{Redfish: target}, PowerOn: apis.PowerOn{Redfish: target}}
}

func (m *machine) hook(name string) *apis.Webhook {
	hook := &apis.Webhook{Endpoint: m.endpoint}
	hook.URL += "/hook/" + name + "?token=" + password
	return hook
}

func (m *machine) webhook() *apis.NodeDrivers {
	return &apis.NodeDrivers{PowerOff: apis.PowerOff{Webhook: m.hook("off")}, PowerOn: apis.PowerOn{Webhook: m.hook("on")}}
}

func (m *machine) plug() *apis.NodeDrivers {
	return &apis.NodeDrivers{PowerOff: apis.PowerOff{Plug: m.hook("cut")}, PowerOn: apis.PowerOn{Webhook: m.hook("on")}}
}

func nodeWith(uuid string) *v1.Node {
	return &v1.Node{Status: v1.NodeStatus{NodeInfo: v1.NodeSystemInfo{SystemUUID: uuid}}}
}
