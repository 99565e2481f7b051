package driver

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Credentials reads every key of the Secret that a node's drivers name. It returns a digest, which
// changes when a password is mended, or the first key that cannot be read.
func Credentials(entry *apis.NodeDrivers, secrets Secrets) (digest string, err error) {
	var keys []string
	for _, target := range []*apis.Redfish{entry.PowerOn.Redfish, entry.PowerOff.Redfish} {
		if target != nil {
			keys = append(keys, target.PasswordKey, target.CAKey)
		}
	}
	for _, target := range []*apis.IPMI{entry.PowerOn.IPMI, entry.PowerOff.IPMI} {
		if target != nil {
			keys = append(keys, target.PasswordKey)
		}
	}
	for _, hook := range []*apis.Webhook{entry.PowerOn.Webhook, entry.PowerOff.Webhook, entry.PowerOff.Plug} {
		if hook != nil {
			keys = append(keys, hook.PasswordKey, hook.CAKey, hook.AuthorizationKey)
		}
	}
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i], err = secrets.text(key)
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(values, "\x00")))), nil
}

// text returns a key's value without the newline that editors add, or "" for no key.
func (s Secrets) text(key string) (string, error) {
	if key == "" {
		return "", nil
	}
	value, err := s(key)
	return strings.TrimRight(string(value), "\r\n"), err
}
