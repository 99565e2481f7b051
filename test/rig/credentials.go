package rig

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"net"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/wattpack/wattpack/test/cluster"
)

// apiServerClusterIP is the first address of serviceCIDR.
const apiServerClusterIP = "10.152.183.1"

// writeCredentials gives each component the identity that Kubernetes' built-in roles expect.
func (r *Rig) writeCredentials(context.Context) error {
	var tokens strings.Builder
	connect := func(user, group string) *rest.Config {
		token := rand.Text()
		fmt.Fprintf(&tokens, "%s,%s,%[2]s,%s\n", token, user, group)
		return &rest.Config{
			Host: "https://" + BridgeAddress + ":16443", BearerToken: token,
			TLSClientConfig: rest.TLSClientConfig{CAFile: r.path("serving.crt")},
			QPS:             -1, WarningHandler: rest.NoWarnings{},
		}
	}
	errs := []error{r.writeServingKeys(), r.writeClientKeys()}
	for _, name := range []string{"kube-controller-manager", "kube-scheduler", "kube-proxy"} {
		errs = append(errs, cluster.WriteKubeconfig(r.path(name+".kubeconfig"), connect("system:"+name, "system:authenticated")))
	}
	for _, node := range r.Nodes {
		errs = append(errs, cluster.WriteKubeconfig(r.path(node.Name+".kubeconfig"), connect("system:node:"+node.Name, "system:nodes")))
	}
	var err error
	r.Cluster, err = cluster.Attach(r.Dir, connect("admin", "system:masters"))
	return errors.Join(append(errs, err, write(r.path("tokens.csv"), tokens.String()))...)
}

func (r *Rig) writeServingKeys() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(BridgeAddress,
		[]net.IP{net.ParseIP(apiServerClusterIP)}, []string{"kubernetes.default.svc", "kubernetes.default.svc.cluster.local"})
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	return errors.Join(err,
		cert.WriteCert(r.path("serving.crt"), certificate),
		keyutil.WriteKey(r.path("serving.key"), key),
		keyutil.WriteKey(r.path("service-account.key"), signingKey),
	)
}

// writeClientKeys makes the certificate that the API server shows to kubelets. It is its own authority.
func (r *Rig) writeClientKeys() error {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "kube-apiserver", Organization: []string{"system:masters"}}, key)
	if err != nil {
		return err
	}
	certificatePEM, certificateErr := cert.EncodeCertificates(certificate)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return errors.Join(certificateErr, keyErr,
		cert.WriteCert(r.path("client.crt"), certificatePEM), keyutil.WriteKey(r.path("client.key"), keyPEM))
}
