package apis

import (
	"cmp"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	defaultIPMIPort = 623
	// longestIPMIUsername is the protocol's limit, in bytes.
	longestIPMIUsername = 16
)

// IPMI is a management controller that speaks IPMI 2.0 over the network, which ipmitool calls lanplus.
type IPMI struct {
	// Host is the management controller's name or IP address.
	Host string `json:"host"`
	// Port is the UDP port, or 623 if unset.
	Port uint16 `json:"port,omitempty"`
	// Username is the account to log in with.
	Username string `json:"username"`
	// PasswordKey names the key of the Secret `wattpack-power` that holds the password.
	PasswordKey string `json:"passwordKey"`
	// GUID is the system GUID that the controller must report, for a board where that is not the Node's UUID.
	GUID string `json:"guid,omitempty"`
}

// Address returns the host and the port, the same for all spellings of them.
func (i *IPMI) Address() string {
	host := strings.TrimSuffix(strings.ToLower(i.Host), ".")
	if ip, err := netip.ParseAddr(i.Host); err == nil {
		host = ip.Unmap().String()
	}
	return net.JoinHostPort(host, strconv.Itoa(int(cmp.Or(i.Port, defaultIPMIPort))))
}

func (t *targets) ipmi(path *field.Path, node string, i *IPMI) bool {
	if i == nil {
		return false
	}
	path = path.Child("ipmi")
	_, notIP := netip.ParseAddr(i.Host)
	if notIP != nil && len(validation.IsDNS1123Subdomain(strings.TrimSuffix(strings.ToLower(i.Host), "."))) > 0 {
		// The value is left out, as a pasted URL may hold a password.
		t.errs = append(t.errs, field.Invalid(path.Child("host"), field.OmitValueType{}, "must be a host name or an IP address alone; give a port under port"))
	}
	if i.Username == "" || len(i.Username) > longestIPMIUsername {
		t.errs = append(t.errs, field.Invalid(path.Child("username"), i.Username, "must be the name of a user, of 1 to 16 bytes"))
	}
	if len(validation.IsConfigMapKey(i.PasswordKey)) > 0 {
		t.errs = append(t.errs, field.Invalid(path.Child("passwordKey"), field.OmitValueType{}, "must be the name of a key in the Secret "+PowerSecretName))
	}
	if i.GUID != "" && uuid.Validate(i.GUID) != nil {
		t.errs = append(t.errs, field.Invalid(path.Child("guid"), i.GUID, "must be a UUID, as 'wattpack power test' prints it"))
	}
	t.claim(path, claim{node: node}, "ipmi", i.Address())
	return true
}
