package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const loopback = "127.0.0.1"

// Plan tells a [Backend] how to run its two servers.
type Plan struct {
	// Dir holds data, credentials and logs. It is removed when the cluster stops.
	Dir            string
	EtcdClientURL  string
	EtcdPeerURL    string
	APIServerFlags []string
}

func (p Plan) certFile() string    { return filepath.Join(p.Dir, "serving.crt") }
func (p Plan) keyFile() string     { return filepath.Join(p.Dir, "serving.key") }
func (p Plan) signingFile() string { return filepath.Join(p.Dir, "service-account.key") }
func (p Plan) tokenFile() string   { return filepath.Join(p.Dir, "tokens.csv") }

// newPlan writes fresh credentials to dir, and returns the plan with an administrator's connection.
func newPlan(dir string, extraFlags []string) (Plan, *rest.Config, error) {
	ports, err := FreePorts(3)
	if err != nil {
		return Plan{}, nil, err
	}
	plan := Plan{Dir: dir, EtcdClientURL: loopbackURL("http", ports[0]), EtcdPeerURL: loopbackURL("http", ports[1])}
	plan.APIServerFlags = append(plan.apiServerFlags(ports[2]), extraFlags...)

	token := rand.Text()
	config := &rest.Config{
		Host:            loopbackURL("https", ports[2]),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAFile: plan.certFile()},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	return plan, config, plan.writeCredentials(token)
}

func (p Plan) apiServerFlags(port int) []string {
	return []string{
		"--etcd-servers=" + p.EtcdClientURL,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		fmt.Sprintf("--secure-port=%d", port),
		// An Endpoints object may not hold a loopback address.
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.152.183.0/24",
		"--tls-cert-file=" + p.certFile(),
		"--tls-private-key-file=" + p.keyFile(),
		"--token-auth-file=" + p.tokenFile(),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + p.signingFile(),
		"--service-account-signing-key-file=" + p.signingFile(),
		// No controller manager runs to create default ServiceAccounts or lift the not-ready taint.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		"--allow-privileged=true",
		// Without this, one open watch holds up shutdown for a minute.
		"--shutdown-send-retry-after=true",
	}
}

func (p Plan) writeCredentials(adminToken string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(p.certFile(), certificate, 0o600),
		os.WriteFile(p.keyFile(), key, 0o600),
		os.WriteFile(p.signingFile(), signingKey, 0o600),
		os.WriteFile(p.tokenFile(), []byte(adminToken+",admin,admin,system:masters\n"), 0o600),
	)
}

// FreePorts returns n different loopback ports that nothing listens on now.
func FreePorts(n int) ([]int, error) {
	if n == 0 {
		return nil, nil
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, err
	}
	// Each port stays taken until the rest are chosen.
	ports, err := FreePorts(n - 1)
	return append(ports, listener.Addr().(*net.TCPAddr).Port), errors.Join(err, listener.Close())
}

func loopbackURL(scheme string, port int) string {
	return fmt.Sprintf("%s://%s:%d", scheme, loopback, port)
}
