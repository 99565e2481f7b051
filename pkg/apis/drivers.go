package apis

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The agent's DaemonSet, and the Secret whose keys drivers name.
const (
	AgentNamespace  = "wattpack-agent"
	AgentName       = "wattpack-agent"
	PowerSecretName = "wattpack-power"
)

// NodeDrivers say how one node is switched. YAML would read keys named off and on as booleans.
type NodeDrivers struct {
	Name     string   `json:"name"`
	PowerOff PowerOff `json:"powerOff"`
	PowerOn  PowerOn  `json:"powerOn"`
}

// PowerOff has exactly one driver set.
type PowerOff struct {
	Redfish *Redfish  `json:"redfish,omitempty"`
	Agent   *struct{} `json:"agent,omitempty"`
	// Webhook asks something, such as a hypervisor, for a clean shutdown.
	Webhook *Webhook `json:"webhook,omitempty"`
	// Plug cuts the power, after the agent has shut the node down.
	Plug *Webhook `json:"plug,omitempty"`
}

// UsesAgent reports whether the node's own agent shuts it down.
func (o PowerOff) UsesAgent() bool { return o.Agent != nil || o.Plug != nil }

// PowerOn has exactly one driver set.
type PowerOn struct {
	Redfish   *Redfish   `json:"redfish,omitempty"`
	WakeOnLAN *WakeOnLAN `json:"wakeOnLAN,omitempty"`
	Webhook   *Webhook   `json:"webhook,omitempty"`
}

// Endpoint is an HTTP server. Fields that end in Key name a key of the Secret wattpack-power.
type Endpoint struct {
	URL         string `json:"url"`
	Username    string `json:"username,omitempty"`
	PasswordKey string `json:"passwordKey,omitempty"`
	// CAKey holds the certificate to trust in place of the system's.
	CAKey              string `json:"caKey,omitempty"`
	InsecureSkipVerify bool   `json:"insecureSkipVerify,omitempty"`
}

// Redfish is a management controller.
type Redfish struct {
	Endpoint `json:",inline"`
	// System is the Id of the node's system, needed where there are several.
	System string `json:"system,omitempty"`
}

// Webhook is one HTTP call, sent as written.
type Webhook struct {
	Endpoint `json:",inline"`
	// Method is POST by default.
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	// AuthorizationKey holds the whole value of the Authorization header.
	AuthorizationKey string `json:"authorizationKey,omitempty"`
}

// WakeOnLAN is a network card that an agent on the same subnet can wake.
type WakeOnLAN struct {
	MAC string `json:"mac"`
	// Subnet is an IPv4 prefix such as 192.168.1.0/24. Packets go to its broadcast address.
	Subnet string `json:"subnet"`
	// Port is 9 by default.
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
	// Stop is how long a stop request lasts, and Wake how long a node has to come back.
	Stop Duration `json:"stop"`
	Wake Duration `json:"wake"`
	// Silence is how long a node must leave its Lease alone to count as off.
	Silence Duration `json:"silence"`
	// Grace is how long a shutdown may go on unseen: after silence before a plug is cut, and
	// after a request has expired before a node that still runs gets pods again.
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

// targets refuses a target that two nodes share: stopping one would stop the other.
type targets struct {
	owners map[string]string
	errs   field.ErrorList
}

func validateDrivers(path *field.Path, nodes []NodeDrivers) field.ErrorList {
	t := &targets{owners: map[string]string{}}
	names := map[string]bool{}
	for i, n := range nodes {
		at := path.Index(i)
		if len(validation.IsDNS1123Subdomain(n.Name)) > 0 || names[n.Name] {
			t.errs = append(t.errs, field.Invalid(at.Child("name"), n.Name, "must be the name of a node, listed once"))
		}
		names[n.Name] = true
		off, on := at.Child("powerOff"), at.Child("powerOn")
		t.one(off, "redfish, agent (as `agent: {}`), webhook or plug", t.redfish(off, n.Name, n.PowerOff.Redfish), n.PowerOff.Agent != nil,
			t.webhook(off.Child("webhook"), n.Name, n.PowerOff.Webhook), t.webhook(off.Child("plug"), n.Name, n.PowerOff.Plug))
		t.one(on, "redfish, wakeOnLAN or webhook", t.redfish(on, n.Name, n.PowerOn.Redfish),
			t.wakeOnLAN(on.Child("wakeOnLAN"), n.Name, n.PowerOn.WakeOnLAN), t.webhook(on.Child("webhook"), n.Name, n.PowerOn.Webhook))
		if n.PowerOff.Plug != nil && n.PowerOn.Webhook == nil {
			t.errs = append(t.errs, field.Required(on.Child("webhook"), "nothing else can wake a node whose plug is off"))
		}
	}
	return t.errs
}

func (t *targets) one(path *field.Path, choices string, set ...bool) {
	if len(slices.DeleteFunc(set, func(is bool) bool { return !is })) != 1 {
		t.errs = append(t.errs, field.Required(path, "set exactly one of "+choices))
	}
}

func (t *targets) claim(path *field.Path, node string, target ...string) {
	key := strings.Join(target, "\x00")
	if owner, taken := t.owners[key]; taken && owner != node {
		t.errs = append(t.errs, field.Forbidden(path, "node "+owner+" has the same target"))
	}
	t.owners[key] = node
}

func (t *targets) endpoint(path *field.Path, e Endpoint, authorizationKey string) {
	t.errs = append(t.errs, checkURL(path.Child("url"), e.URL)...)
	for _, key := range [][2]string{{"passwordKey", e.PasswordKey}, {"caKey", e.CAKey}, {"authorizationKey", authorizationKey}} {
		if key[1] != "" && len(validation.IsConfigMapKey(key[1])) > 0 {
			t.errs = append(t.errs, field.Invalid(path.Child(key[0]), field.OmitValueType{}, "must be the name of a key in the Secret "+PowerSecretName))
		}
	}
}

func (t *targets) redfish(path *field.Path, node string, r *Redfish) bool {
	if r != nil {
		t.endpoint(path.Child("redfish"), r.Endpoint, "")
		t.claim(path.Child("redfish"), node, strings.ToLower(strings.TrimRight(r.URL, "/")), r.System)
	}
	return r != nil
}

func (t *targets) webhook(path *field.Path, node string, w *Webhook) bool {
	if w == nil {
		return false
	}
	t.endpoint(path, w.Endpoint, w.AuthorizationKey)
	t.errs = append(t.errs, OneOf(path.Child("method"), w.Method, "", "GET", "POST", "PUT", "PATCH", "DELETE")...)
	t.claim(path, node, "webhook", w.URL, w.Body)
	return true
}

func (t *targets) wakeOnLAN(path *field.Path, node string, w *WakeOnLAN) bool {
	if w == nil {
		return false
	}
	if mac, err := net.ParseMAC(w.MAC); err != nil || len(mac) != 6 {
		t.errs = append(t.errs, field.Invalid(path.Child("mac"), w.MAC, "must be six bytes, such as 02:00:00:ab:cd:ef"))
	} else {
		t.claim(path.Child("mac"), node, mac.String())
	}
	if subnet, err := netip.ParsePrefix(w.Subnet); err != nil || !subnet.Addr().Is4() {
		t.errs = append(t.errs, field.Invalid(path.Child("subnet"), w.Subnet, "must be the node's IPv4 subnet, such as 192.168.1.0/24"))
	}
	return true
}
