package driver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	// A request that only reads is sent once more after ipmiReadTimeout, since UDP may lose it.
	ipmiReadTimeout    = 12 * time.Second
	ipmiCommandTimeout = 15 * time.Second
	ipmiLogoutTimeout  = time.Second
	// longestIPMIPassword is the protocol's limit, in bytes.
	longestIPMIPassword = 20
)

// ipmiCipherSuites are those that both authenticate and encrypt, the best first. Left to itself,
// the library would fall back to weaker ones, and try a wrong password with each.
var ipmiCipherSuites = []types.CipherSuiteID{types.CipherSuiteID17, types.CipherSuiteID3}

var errNoCipherSuite = errors.New("it opens no session with cipher suite 17 or 3")

// withSession logs in for one call, and out after it: controllers have only a few sessions.
func (d ipmiDriver) withSession(ctx context.Context, do func(*client.Client) error) error {
	password, err := d.secrets.text(d.target.PasswordKey)
	if err != nil {
		return refused(err)
	}
	if len(password) > longestIPMIPassword {
		return refused(fmt.Errorf("key %s holds more than the %d bytes that an IPMI password can have", d.target.PasswordKey, longestIPMIPassword))
	}
	for _, suite := range ipmiCipherSuites {
		err = d.withSuite(ctx, suite, password, do)
		if !errors.Is(err, errNoCipherSuite) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("ipmi at %s: %w", d.target.Address(), err)
	}
	return nil
}

func (d ipmiDriver) withSuite(ctx context.Context, suite types.CipherSuiteID, password string, do func(*client.Client) error) error {
	// The library's own dial knows neither IPv6 nor a context.
	conn, err := (&net.Dialer{}).DialContext(ctx, "udp", d.target.Address())
	if err != nil {
		return refused(err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()

	bmc, err := client.NewClient(d.target.Host, int(d.target.Port), d.target.Username, password)
	if err != nil {
		return refused(err)
	}
	bmc.WithUDPProxy(dialed{conn}).WithCipherSuiteID(suite).WithMaxPrivilegeLevel(types.PrivilegeLevelOperator).
		WithTimeout(ipmiReadTimeout).WithRetry(1)

	err = bmc.Connect(ctx)
	// The last step of a login raises the privilege of a session that is open already.
	if err == nil || strings.HasPrefix(err.Error(), "SetSessionPrivilegeLevel") {
		defer logOut(ctx, bmc)
	}
	if err != nil {
		return judgeLogin(err)
	}
	return do(bmc)
}

// logOut is tried even when the call's time is up. If it fails, the controller expires the session.
func logOut(ctx context.Context, bmc *client.Client) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ipmiLogoutTimeout)
	defer cancel()
	_ = bmc.Close(ctx)
}

// judgeLogin names the cause of a failed login. The library passes most causes on as text alone.
func judgeLogin(err error) error {
	text := strings.Join(strings.Fields(err.Error()), " ")
	says := func(status types.RmcpStatusCode) bool {
		return strings.Contains(text, types.NewRmcpStatusError(status).Error())
	}
	// These are Set Session Privilege Level's answers to a level that the user or the channel lacks.
	const levelUnavailable, levelOverLimit = 0x80, 0x81
	switch {
	case strings.Contains(text, "RAKP2 authentication code mismatch"), says(types.RmcpStatusCodeUnauthorizedName):
		return verdict{error: errors.New("the username or the password is wrong"), denied: true}
	case says(types.RmcpStatusCodeUnauthorizedRoleOfPriLevel), hasCode(err, levelUnavailable, levelOverLimit, types.CodeInsufficientPrivilege):
		return verdict{error: errors.New("the user lacks the privilege Operator"), denied: true}
	case strings.Contains(text, "Open Session failed"):
		return refused(fmt.Errorf("%w: %.300s", errNoCipherSuite, text))
	case strings.Contains(text, "Get Channel Authentication Capabilities failed"):
		return refused(fmt.Errorf("it does not answer; check the host, and that IPMI over LAN is enabled (%.250s)", text))
	}
	return refused(fmt.Errorf("logging in: %.300s", text))
}

// dialed hands the library a connection that is made already.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(string, string) (net.Conn, error) { return d.conn, nil }
