package apis

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// targets validates the drivers of all nodes, and collects the errors. It remembers what each driver switches, to
// refuse a target that two nodes share: stopping one would stop the other.
type targets struct {
	owners map[string][]claim
	errs   field.ErrorList
}

// A claim is a node's hold on one system of a target, or with no system on all of it.
type claim struct{ node, system string }

// ValidateDrivers checks a list of drivers that was read from somewhere other than wattpack.yaml.
func ValidateDrivers(nodes []NodeDrivers) error {
	return Join(validateDrivers(field.NewPath("nodes"), nodes))
}

func validateDrivers(path *field.Path, nodes []NodeDrivers) field.ErrorList {
	t := &targets{owners: map[string][]claim{}}
	names := map[string]bool{}
	for i, n := range nodes {
		at := path.Index(i)
		if len(validation.IsDNS1123Subdomain(n.Name)) > 0 || names[n.Name] {
			t.errs = append(t.errs, field.Invalid(at.Child("name"), n.Name, "must be the name of a node, listed once"))
		}
		names[n.Name] = true
		off := at.Child("powerOff")
		on := at.Child("powerOn")
		t.exactlyOne(off, "redfish, ipmi, agent (as `agent: {}`), webhook or plug",
			t.redfish(off, n.Name, n.PowerOff.Redfish),
			t.ipmi(off, n.Name, n.PowerOff.IPMI),
			n.PowerOff.Agent != nil,
			t.webhook(off.Child("webhook"), n.Name, n.PowerOff.Webhook),
			t.webhook(off.Child("plug"), n.Name, n.PowerOff.Plug))
		t.exactlyOne(on, "redfish, ipmi, wakeOnLAN or webhook",
			t.redfish(on, n.Name, n.PowerOn.Redfish),
			t.ipmi(on, n.Name, n.PowerOn.IPMI),
			t.wakeOnLAN(on.Child("wakeOnLAN"), n.Name, n.PowerOn.WakeOnLAN),
			t.webhook(on.Child("webhook"), n.Name, n.PowerOn.Webhook))
		if n.PowerOff.Plug != nil && n.PowerOn.Webhook == nil {
			t.errs = append(t.errs, field.Required(on.Child("webhook"), "nothing else can wake a node whose plug is off"))
		}
		t.readBack(off.Child("webhook"), n.PowerOff.Webhook, n.PowerOn.Webhook)
		t.readBack(off.Child("plug"), n.PowerOff.Plug, n.PowerOn.Webhook)
		t.readBack(on.Child("webhook"), n.PowerOn.Webhook, cmp.Or(n.PowerOff.Plug, n.PowerOff.Webhook))
		if sameCall(cmp.Or(n.PowerOff.Plug, n.PowerOff.Webhook), n.PowerOn.Webhook) {
			t.errs = append(t.errs, field.Forbidden(on.Child("webhook"), "must differ from the call that powers off: calls are repeated, so a toggle would cut a running node"))
		}
	}
	return t.errs
}

func sameCall(a, b *Webhook) bool {
	return a != nil && b != nil && canonicalURL(a.URL) == canonicalURL(b.URL) && a.Body == b.Body &&
		cmp.Or(a.Method, "POST") == cmp.Or(b.Method, "POST") && maps.Equal(a.Headers, b.Headers)
}

// canonicalURL is the same for the spellings of one address. A device that serves both http
// and https is still one device.
func canonicalURL(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return text
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if port := u.Port(); port != "" && port != "80" && port != "443" {
		host = net.JoinHostPort(host, port)
	}
	query := strings.Split(u.RawQuery, "&")
	slices.Sort(query)
	return strings.TrimSuffix(host+strings.TrimRight(u.Path, "/")+"?"+strings.Join(query, "&"), "?")
}

// exactlyOne refuses a choice of no driver, or of several. Each driver's own check reports whether it is set.
func (t *targets) exactlyOne(path *field.Path, choices string, set ...bool) {
	if len(slices.DeleteFunc(set, func(is bool) bool { return !is })) != 1 {
		t.errs = append(t.errs, field.Required(path, "set exactly one of "+choices))
	}
}

// conflictsWith reports whether two claims on one target would have two nodes switch the same system.
func (c claim) conflictsWith(other claim) bool {
	overlap := c.system == other.system || c.system == "" || other.system == ""
	return overlap && c.node != other.node
}

// claim records that a node switches a target, and refuses that if another node does too.
func (t *targets) claim(path *field.Path, c claim, target ...string) {
	key := strings.Join(target, "\x00")
	if i := slices.IndexFunc(t.owners[key], c.conflictsWith); i >= 0 {
		t.errs = append(t.errs, field.Forbidden(path, "node "+t.owners[key][i].node+" has the same target"))
	}
	t.owners[key] = append(t.owners[key], c)
}

func (t *targets) endpoint(path *field.Path, e Endpoint, authorizationKey string) {
	t.errs = append(t.errs, checkURL(path.Child("url"), e.URL)...)
	if e.CAKey != "" && e.InsecureSkipVerify {
		t.errs = append(t.errs, field.Forbidden(path.Child("insecureSkipVerify"), "would leave caKey unused; set one of them"))
	}
	for _, key := range [][2]string{{"passwordKey", e.PasswordKey}, {"caKey", e.CAKey}, {"authorizationKey", authorizationKey}} {
		if key[1] != "" && len(validation.IsConfigMapKey(key[1])) > 0 {
			t.errs = append(t.errs, field.Invalid(path.Child(key[0]), field.OmitValueType{}, "must be the name of a key in the Secret "+PowerSecretName))
		}
	}
}

func (t *targets) redfish(path *field.Path, node string, r *Redfish) bool {
	if r == nil {
		return false
	}
	path = path.Child("redfish")
	t.endpoint(path, r.Endpoint, "")
	if r.PasswordKey != "" && r.Username == "" {
		t.errs = append(t.errs, field.Required(path.Child("username"), "a password is not sent without one"))
	}
	controller := strings.TrimSuffix(canonicalURL(r.URL), "/redfish/v1")
	if strings.Contains(controller, "/redfish/v1/") || strings.Contains(controller, "?") {
		t.errs = append(t.errs, field.Invalid(path.Child("url"), field.OmitValueType{}, "must be the controller's address alone; name a system under system"))
	}
	t.claim(path, claim{node, r.System}, "redfish", controller)
	return true
}

func (t *targets) webhook(path *field.Path, node string, w *Webhook) bool {
	if w == nil {
		return false
	}
	t.endpoint(path, w.Endpoint, w.AuthorizationKey)
	t.errs = append(t.errs, OneOf(path.Child("method"), w.Method, "", "GET", "POST", "PUT", "PATCH", "DELETE")...)
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		at := path.Child("headers").Key(name)
		if strings.EqualFold(name, "Authorization") {
			t.errs = append(t.errs, field.Forbidden(at, "must not hold credentials; use authorizationKey"))
		} else if len(validation.IsHTTPHeaderName(strings.ReplaceAll(name, "_", "-"))) > 0 || strings.ContainsAny(w.Headers[name], "\r\n") {
			t.errs = append(t.errs, field.Invalid(at, field.OmitValueType{}, "must be a header's name, with a value of one line"))
		}
	}
	usesPassword := w.Username != "" && w.PasswordKey != "" && w.AuthorizationKey == ""
	if w.Digest && !usesPassword {
		t.errs = append(t.errs, field.Invalid(path.Child("digest"), true, "needs username and passwordKey, and no authorizationKey"))
	}
	t.claim(path, claim{node: node}, "webhook", canonicalURL(w.URL), w.Body)
	return true
}

// readBack validates a webhook's read-back path. It refuses one that is either of the node's switching calls,
// since the read is made while pods run there.
func (t *targets) readBack(path *field.Path, w, opposite *Webhook) {
	if w == nil || w.ReadBack == nil {
		return
	}
	path = path.Child("readBack", "path")
	if _, err := url.ParseRequestURI(w.ReadBack.Path); err != nil || !strings.HasPrefix(w.ReadBack.Path, "/") {
		t.errs = append(t.errs, field.Invalid(path, field.OmitValueType{}, "must be a path on the webhook's server, such as /status"))
		return
	}
	read := canonicalURL(w.ReadBack.URL(w.URL))
	for _, call := range []*Webhook{w, opposite} {
		if call == nil {
			continue
		}
		// Plugs act on the URL alone, whatever the method. Only a body can tell a call from a read.
		hasNoBody := call.Method == "GET" || call.Body == ""
		if hasNoBody && canonicalURL(call.URL) == read {
			t.errs = append(t.errs, field.Forbidden(path, "must only read, but is a call that switches the node"))
		}
	}
}

func (t *targets) wakeOnLAN(path *field.Path, node string, w *WakeOnLAN) bool {
	if w == nil {
		return false
	}
	if mac, err := net.ParseMAC(w.MAC); err != nil || len(mac) != 6 {
		t.errs = append(t.errs, field.Invalid(path.Child("mac"), w.MAC, "must be six bytes, such as 02:00:00:ab:cd:ef"))
	} else if mac[0]&1 == 1 || slices.Max(mac) == 0 {
		t.errs = append(t.errs, field.Invalid(path.Child("mac"), w.MAC, "must be one card's address, not a group's or all zeros"))
	} else {
		t.claim(path.Child("mac"), claim{node: node}, mac.String())
	}
	if subnet, err := netip.ParsePrefix(w.Subnet); err != nil || !subnet.Addr().Is4() {
		t.errs = append(t.errs, field.Invalid(path.Child("subnet"), w.Subnet, "must be the node's IPv4 subnet, such as 192.168.1.0/24"))
	}
	return true
}
