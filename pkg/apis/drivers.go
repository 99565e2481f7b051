package apis

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The agent's DaemonSet, and the Secret whose keys drivers name.
const (
	AgentNamespace  = "wattpack-agent"
	AgentName       = "wattpack-agent"
	PowerSecretName = "wattpack-power"
)

// AgentReportKey is the annotation, on a Lease in AgentNamespace, through which an agent answers the controller.
const AgentReportKey = "wattpack.io/agent-report"

// NodeDrivers say how one node is switched. YAML would read keys named off and on as booleans.
type NodeDrivers struct {
	// Name is the Node's name.
	Name string `json:"name"`
	// PowerOff is how the machine is shut down. Give one driver.
	PowerOff PowerOff `json:"powerOff"`
	// PowerOn is how it is started. Give one driver.
	PowerOn PowerOn `json:"powerOn"`
}

// Digest is the same for drivers that make the same calls. It gives away no address or token.
func (d *NodeDrivers) Digest() string {
	encoded, _ := json.Marshal(d) // nothing in it can fail to encode
	return fmt.Sprintf("%.6x", sha256.Sum256(encoded))
}

// PowerOff has exactly one driver set.
type PowerOff struct {
	// Redfish asks the server's management controller for a clean shutdown, over Redfish.
	Redfish *Redfish `json:"redfish,omitempty"`
	// IPMI asks the management controller for a clean shutdown, over IPMI.
	IPMI *IPMI `json:"ipmi,omitempty"`
	// Agent has Wattpack's agent on the node ask systemd to power off. Write `agent: {}`.
	Agent *struct{} `json:"agent,omitempty"`
	// Webhook is an HTTP call that shuts the machine down cleanly, as a hypervisor can.
	Webhook *Webhook `json:"webhook,omitempty"`
	// Plug is an HTTP call that cuts a smart plug's power, made only after the agent has shut the node down.
	Plug *Webhook `json:"plug,omitempty"`
}

// UsesAgent reports whether the node's own agent shuts it down.
func (o PowerOff) UsesAgent() bool { return o.Agent != nil || o.Plug != nil }

// PowerOn has exactly one driver set.
type PowerOn struct {
	// Redfish asks the management controller to power on, over Redfish.
	Redfish *Redfish `json:"redfish,omitempty"`
	// IPMI asks the management controller to power on, over IPMI.
	IPMI *IPMI `json:"ipmi,omitempty"`
	// WakeOnLAN has the agents on awake nodes send a magic packet.
	WakeOnLAN *WakeOnLAN `json:"wakeOnLAN,omitempty"`
	// Webhook is an HTTP call that starts the machine or switches its plug on. It is repeated, so it must not be a toggle.
	Webhook *Webhook `json:"webhook,omitempty"`
}

// Endpoint is an HTTP server. Fields that end in Key name a key of the Secret wattpack-power.
type Endpoint struct {
	// URL is the address to call.
	URL string `json:"url"`
	// Username is the account to log in with.
	Username string `json:"username,omitempty"`
	// PasswordKey names the key of the Secret `wattpack-power` that holds the password.
	PasswordKey string `json:"passwordKey,omitempty"`
	// CAKey names the key of that Secret with a certificate to trust in place of the system's: an authority's, or the
	// server's own.
	CAKey string `json:"caKey,omitempty"`
	// InsecureSkipVerify accepts any certificate.
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
	// AllowRSAKeyExchange also offers the ciphers without forward secrecy, which are all that some old controllers have.
	AllowRSAKeyExchange bool `json:"allowRSAKeyExchange,omitempty"`
}

// Redfish is a management controller.
type Redfish struct {
	Endpoint `json:",inline"`
	// System is the Id of the node's system, needed where a controller has several.
	System string `json:"system,omitempty"`
}

// Webhook is one HTTP call, sent as written.
type Webhook struct {
	Endpoint `json:",inline"`
	// Method is the HTTP method, or `POST` if empty.
	Method string `json:"method,omitempty"`
	// Headers are sent with the call.
	Headers map[string]string `json:"headers,omitempty"`
	// Body is sent with the call.
	Body string `json:"body,omitempty"`
	// AuthorizationKey names the key of the Secret `wattpack-power` that holds the whole value of the Authorization header.
	AuthorizationKey string `json:"authorizationKey,omitempty"`
	// Digest proves the password by digest authentication, so that it is never sent.
	Digest bool `json:"digest,omitempty"`
	// ReadBack finds out whether the call had its effect, since some servers answer 200 for a wrong target.
	ReadBack *ReadBack `json:"readBack,omitempty"`
}

// ReadBack is a GET that reads whether a webhook's target is on. It has that webhook's server, headers and credentials.
type ReadBack struct {
	// Path is where the same server tells the state. It may have a query.
	Path string `json:"path"`
	// Field is where a JSON answer has the state, such as `data.status`. Without it, the whole answer is the state.
	Field string `json:"field,omitempty"`
}

// URL returns the address to read, given the webhook's.
func (r *ReadBack) URL(webhook string) string {
	u, err := url.Parse(webhook)
	if err != nil {
		return webhook // no request can be made of it either
	}
	return u.Scheme + "://" + u.Host + r.Path
}

// WakeOnLAN is a network card that an agent on the same subnet can wake.
type WakeOnLAN struct {
	// MAC is the address of the machine's network card.
	MAC string `json:"mac"`
	// Subnet is an IPv4 prefix such as `192.168.1.0/24`. Packets go to its broadcast address.
	Subnet string `json:"subnet"`
	// Port is the UDP port, or 9 if unset.
	Port uint16 `json:"port,omitempty"`
}

// Reaches reports whether a node is on the card's subnet, so that its broadcasts arrive.
func (w *WakeOnLAN) Reaches(node *v1.Node) bool {
	subnet, _ := netip.ParsePrefix(w.Subnet) // one that is not valid contains nothing
	return slices.ContainsFunc(node.Status.Addresses, func(a v1.NodeAddress) bool {
		address, _ := netip.ParseAddr(a.Address)
		return subnet.Contains(address)
	})
}

// Timeouts pace the switching of nodes.
type Timeouts struct {
	// Stop is how long a request to shut down stays valid.
	Stop Duration `json:"stop"`
	// Wake is how long a woken node has to come back before it counts as failed.
	Wake Duration `json:"wake"`
	// Silence is how long a node's Lease must go without renewal before the node counts as off.
	Silence Duration `json:"silence"`
	// Grace is the extra time allowed for a shutdown that began just as its request expired. A plug is cut after a silence
	// of `silence`, `stop` and `grace` together.
	Grace Duration `json:"grace"`
}

func (t *Timeouts) validate(path *field.Path) field.ErrorList {
	return slices.Concat(
		t.Stop.Within(path.Child("stop"), time.Second, time.Hour), t.Wake.Within(path.Child("wake"), time.Second, time.Hour),
		t.Silence.Within(path.Child("silence"), time.Second, time.Hour), t.Grace.Within(path.Child("grace"), time.Second, time.Hour))
}

// DriversOf returns a node's drivers, or nil.
func (p *Power) DriversOf(node string) *NodeDrivers {
	if i := slices.IndexFunc(p.Nodes, func(d NodeDrivers) bool { return d.Name == node }); i >= 0 {
		return &p.Nodes[i]
	}
	return nil
}
